import type { IncomingHttpHeaders } from 'node:http';
import { join } from 'node:path';
import { computeSha256 } from '../../format/digest.ts';
import { hasCode } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { MANIFEST_FILE } from '../../format/manifest.ts';
import { createOfflineError } from '../errors.ts';
import type { HttpClient } from '../http/client.ts';
import type { HttpResponse } from '../http/request.ts';
import type { FetchOptions, FetchResult } from '../source.ts';
import { pruneDirectory, readRecord, removeOtherCaches, tryReadFile, writeRecord, writeStoreFile } from '../store.ts';
import { getHeadLength, patchManifest } from './manifest-parts.ts';
import { createDigestMismatchError, type ExpectedContent, matchesExpected, openBuild } from './open-build.ts';

type HeaderMap = Record<string, string>;

/** Stored in the same directory as the manifest and the downloaded files, which are named by their hashes. */
interface State {
  revision: string;
  /** The headers that make the next request for the manifest conditional. */
  conditions: HeaderMap;
}

const STATE_FILE = 'state';

/** Fetches a build from a web server. If `client` is undefined (offline), reads only the store. */
export async function fetchStatic(
  baseUrl: string,
  client: HttpClient | undefined,
  { store, known }: FetchOptions,
): Promise<FetchResult> {
  const directory = join(store, 'static');
  const { manifest, conditions } = await fetchManifest(baseUrl, client, directory);
  const read = async (path: string, expected: ExpectedContent): Promise<Uint8Array> => {
    const url = `${baseUrl}/${path}`;
    const file = join(directory, expected.sha256);
    const stored = tryReadFile(file);
    if (stored && matchesExpected(stored, expected)) return stored;
    if (!client) throw createOfflineError(url);
    const { body } = await client.request(url, { maxBytes: expected.size }).catch((error) => {
      throw hasCode(error, 'too-large') ? createDigestMismatchError(url) : error;
    });
    writeStoreFile(file, body);
    return body;
  };
  const onAccepted = (hashes: Set<string>): void => {
    if (!conditions) return;
    pruneDirectory(directory, [STATE_FILE, saveManifest(conditions), ...hashes]);
    removeOtherCaches(store, 'build');
  };
  const saveManifest = (conditions: HeaderMap): string => {
    const revision = computeSha256(manifest);
    writeStoreFile(join(directory, revision), manifest);
    writeRecord(join(directory, STATE_FILE), baseUrl, { revision, conditions } satisfies State);
    return revision;
  };
  const fetched = openBuild({ origin: baseUrl, manifest, read, onAccepted }, known);
  if (fetched === 'unchanged' && conditions) saveManifest(conditions);
  return fetched;
}

/** The result has `conditions` only if the manifest was downloaded. */
async function fetchManifest(
  baseUrl: string,
  client: HttpClient | undefined,
  directory: string,
): Promise<{ manifest: Uint8Array; conditions?: HeaderMap }> {
  const state = readRecord<State>(join(directory, STATE_FILE), baseUrl);
  const bytes = state && tryReadFile(join(directory, state.revision));
  const stored = bytes && computeSha256(bytes) === state?.revision ? { manifest: bytes } : undefined;
  if (!client && stored) return stored;
  if (!client) throw createOfflineError(baseUrl);
  const requestManifest = (headers?: HeaderMap, maxBytes: number = limits.manifestBytes): Promise<HttpResponse> =>
    client.request(`${baseUrl}/${MANIFEST_FILE}`, { headers: { 'cache-control': 'max-age=0', ...headers }, maxBytes });
  const headLength = stored && getHeadLength(stored.manifest);
  const headers = stored && { ...state?.conditions, ...(headLength && createRangeHeaders(0, headLength)) };
  let response = await requestManifest(headers);
  if (stored && response.status === 304) return stored;
  if (stored && response.status === 206) {
    const readRange = async (start: number, end: number): Promise<Uint8Array> =>
      (await requestManifest(createRangeHeaders(start, end), end - start)).body;
    const patched = await patchManifest(stored.manifest, response.body, readRange).catch(() => undefined);
    response = patched ? { ...response, body: patched } : await requestManifest();
  }
  return { manifest: response.body, conditions: createConditionalHeaders(response.headers) };
}

function createRangeHeaders(start: number, end: number): HeaderMap {
  return { range: `bytes=${start}-${end - 1}`, 'accept-encoding': 'identity' };
}

export function createConditionalHeaders({ etag, date, 'last-modified': modified }: IncomingHttpHeaders): HeaderMap {
  // ETag and Last-Modified often have one-second resolution and would miss another change in the current second.
  if (modified && modified === date) return {};
  return etag ? { 'if-none-match': etag } : modified ? { 'if-modified-since': modified } : {};
}
