// The catalogue of the real skills in Chromium, from an nginx that compresses nothing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveWithNginx } from '../real/site-servers.ts';
import { launchBrowser } from '../real/support/browser.ts';
import { createTempDirectory } from '../support/files.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { formatMs, formatTable, getMedian, runOrThrow, timeInterleaved } from './measure.ts';

const QUERIES = {
  'One word': 'pdf',
  'Two words': 'react testing',
  'A typo': 'kubernets deploy',
  'A typo in the first letter': 'erraform',
  'Three words': 'postgres index tuning',
  'A sentence': 'how do I write a landing page that converts',
};
const KEYSTROKE_GAP_MS = 120;
const NETWORKS = {
  Loopback: undefined,
  '40 ms and 20 Mbit/s': { offline: false, latency: 40, downloadThroughput: 2.5e6, uploadThroughput: 2.5e6 },
};

const TRANSFERRED = 'performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)';

// Times each keystroke from keydown until the frame with its results is drawn.
const TIME_KEYSTROKES = `window.answers = [];
  addEventListener('keydown', (event) => { window.pressed = event.timeStamp; }, true);
  const answered = () => {
    const { pressed } = window;
    const filled = performance.now();
    requestAnimationFrame(() => setTimeout(() => answers.push([performance.now() - pressed, pressed, filled, window.waited])));
  };
  const results = document.getElementById('results');
  addEventListener('input', () => { window.waited = results?.ariaBusy === 'true'; });
  if (results) new MutationObserver(answered).observe(results, { childList: true });
  else addEventListener('input', answered);`;

// Counts the sequential fetches that completed between a keydown and its results.
const createRoundTripScript = (pressed, filled) => `performance.getEntriesByType('resource')
  .filter(({ responseEnd }) => responseEnd > ${pressed} && responseEnd <= ${filled})
  .reduce(([trips, end], entry) => (entry.startTime >= end ? [trips + 1, entry.responseEnd] : [trips, end]), [0, 0])[0]`;

export async function measureSite(dataDirectory: string): Promise<string> {
  const out = createTempDirectory();
  const { env } = createUser();
  const build = (...flags) => ({
    run: () =>
      runOrThrow(process.execPath, [LESSONS, 'build', join(dataDirectory, 'skills'), '--out', ...flags], { env }),
  });
  const builds = await timeInterleaved({ plain: build(createTempDirectory()), site: build(out, '--site') }, 1);
  const [browser, nginx] = await Promise.all([launchBrowser(), serveWithNginx(out)]);
  try {
    const rows = [];
    const all = [];
    const baselineTimes = [];
    for (const [label, query] of Object.entries(QUERIES)) {
      const linked = await openPage(browser, `${nginx.url}?${new URLSearchParams({ q: query })}`);
      await linked.waitForSelector('#results mark');
      const linkedBytes = await linked.evaluate(TRANSFERRED);
      await linked.close();
      const keystrokes = await typeQuery(await openPage(browser, nginx.url), query);
      const firstResultIndex = keystrokes.findIndex(({ bytes }) => bytes);
      const later = keystrokes.slice(firstResultIndex + 1).map(({ time }) => time);
      all.push(...later);
      baselineTimes.push(
        ...(await typeQuery(await openPage(browser, `${nginx.url}try.html`), query)).map(({ time }) => time),
      );
      rows.push([
        `${label}: \`${query}\``,
        formatKilobytes(keystrokes[firstResultIndex].bytes),
        formatKilobytes(linkedBytes),
        formatMs(getMedian(later)),
        formatMs(Math.max(...later)),
      ]);
    }
    return [
      `Building the real skills takes ${formatMs(builds.plain)}, or ${formatMs(builds.site)} with \`--site\`. Each visit below starts with an empty cache, and transfer counts the page, its scripts and all headers. A keystroke is timed until its results are drawn.`,
      formatTable(
        ['Query', 'Transfer to the first result, typed', 'Opened as a link', 'Later keystrokes, median', 'Slowest'],
        rows,
      ),
      `Later keystrokes: ${formatDistribution(all)}. The same keys in a field that does nothing: ${formatDistribution(baselineTimes)}.`,
      await measureOtherQueries(browser, nginx.url, dataDirectory),
    ].join('\n\n');
  } finally {
    await Promise.all([browser.close(), nginx.stop()]);
  }
}

/** The long words of public queries, a third of them with a letter left out. */
function loadOtherQueries(dataDirectory) {
  const read = (name) =>
    readFileSync(join(dataDirectory, 'queries', `${name}.jsonl`), 'utf8')
      .trim()
      .split('\n');
  const lines = ['marketingskills', 'dotnet', 'apm', 'lessons-learned'].flatMap(read);
  return lines
    .filter((_, index) => index % 22 === 0)
    .map((line, index) => {
      const words = JSON.parse(line)
        .query.toLowerCase()
        .match(/[a-z]{5,}/g);
      const query = words.slice(0, 2 + (index % 2)).join(' ');
      const typoIndex = (index / 3) % 3;
      return index % 3 === 0 ? query.slice(0, typoIndex) + query.slice(typoIndex + 1) : query;
    });
}

async function measureOtherQueries(browser, url, dataDirectory) {
  const queries = loadOtherQueries(dataDirectory);
  const rows = [];
  for (const [label, network] of Object.entries(NETWORKS)) {
    const typed = [];
    for (const query of queries) typed.push(await typeQuery(await openPage(browser, url), query, network));
    const later = typed.flatMap((keystrokes) => keystrokes.slice(1));
    const waited = (minRoundTrips) => later.filter(({ trips }) => trips >= minRoundTrips).length;
    rows.push([
      label,
      formatKilobytes(Math.max(...typed.map((keystrokes) => keystrokes.find(({ bytes }) => bytes).bytes))),
      formatDistribution(later.map(({ time }) => time)),
      `${waited(1)} / ${waited(2)}`,
      formatMs(getMedian(later.map(({ cpu }) => cpu))),
    ]);
  }
  const columns = [
    'Most transfer to the first result',
    'Later keystrokes',
    'Waited for a fetch / two in a row',
    'CPU, median',
  ];
  return `${queries.length} other queries. CPU is that of the page's main thread from one key to the next.\n\n${formatTable(['Network', ...columns], rows)}`;
}

function formatDistribution(times) {
  const p95 = times.toSorted((a, b) => a - b)[Math.floor(0.95 * times.length)];
  const slow = times.filter((time) => time > 50).length;
  return `median ${formatMs(getMedian(times))}, 95th percentile ${formatMs(p95)}, ${slow} of ${times.length} over 50 ms`;
}

const formatKilobytes = (bytes) => `${Math.round(bytes / 1000)} KB`;

async function openPage(browser, url) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.waitForSelector('[aria-busy=true]', { state: 'detached' });
  return page;
}

/**
 * Types `query` into the search field. Returns the cost of each keystroke and, once results show, the bytes
 * transferred.
 */
async function typeQuery(page, query, network = undefined) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  if (network)
    await devtools.send('Network.enable').then(() => devtools.send('Network.emulateNetworkConditions', network));
  const getCpuTime = async () =>
    1000 * (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  await page.focus('#q');
  await page.evaluate(TIME_KEYSTROKES);
  const keystrokes = [];
  for (const key of query) {
    const cpuBefore = await getCpuTime();
    await page.keyboard.press(key);
    let answer: [number, number, number, boolean];
    while (answer === undefined) {
      // Polling sooner would slow the work being timed.
      await sleep(KEYSTROKE_GAP_MS);
      answer = await page.evaluate('answers.shift()');
    }
    const cpu = (await getCpuTime()) - cpuBefore;
    const [time, pressed, filled, waited] = answer;
    const [bytes, trips] = await page.evaluate(
      `[document.querySelector('.card') && ${TRANSFERRED}, ${createRoundTripScript(pressed, filled)}]`,
    );
    keystrokes.push({ time, cpu, bytes, trips: waited ? trips : 0 });
  }
  await page.close();
  return keystrokes;
}
