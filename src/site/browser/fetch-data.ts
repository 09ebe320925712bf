import { DATA_SUFFIX } from '../shared/data.ts';

export const LOAD_FAILURE = 'Part of the catalogue did not load. Check your connection, and reload the page.';
export const LOAD_PENDING = 'Waiting for the server…';
/** After this time, a page replaces the results of the previous input with `LOAD_PENDING`. */
export const PENDING_DELAY_MS = 1000;
const REQUEST_TIMEOUT_MS = 30_000;

const requests = new Map<string, Promise<unknown>>();

/** Fetches a data file and caches the result. A failed request is not cached. */
function fetchOnce<Value>(
  directory: string,
  name: string,
  parseResponse: (response: Response) => Promise<Value>,
): Promise<Value> {
  const download = async (): Promise<Value> => {
    const response = await fetch(directory + name + DATA_SUFFIX, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
    return parseResponse(new Response(response.body?.pipeThrough(new DecompressionStream('gzip'))));
  };
  if (!requests.has(name)) {
    const pending = download();
    pending.catch(() => requests.delete(name));
    requests.set(name, pending);
  }
  return requests.get(name) as Promise<Value>;
}

export function fetchBytes(directory: string, name: string): Promise<Uint8Array> {
  return fetchOnce(directory, name, async (response) => new Uint8Array(await response.arrayBuffer()));
}

export function fetchJson<Value>(directory: string, name: string): Promise<Value> {
  return fetchOnce(directory, name, (response) => response.json());
}
