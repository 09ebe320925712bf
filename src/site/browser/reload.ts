// Only `lessons preview` adds this to a page.
const POLL_INTERVAL_MS = 400;

const scriptUrl = new URL(import.meta.url);

setInterval(async () => {
  const response = await fetch(new URL('version', scriptUrl)).catch(() => undefined);
  if (response?.ok && (await response.text()) !== scriptUrl.searchParams.get('version')) location.reload();
}, POLL_INTERVAL_MS);
