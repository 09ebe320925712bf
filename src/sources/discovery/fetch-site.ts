// A site that publishes skills in `.well-known/agent-skills/index.json`. The store has one `state` record and the
// skills' files, which are named by their hashes.
import { join } from 'node:path';
import pLimit from 'p-limit';
import { computeSha256 } from '../../format/digest.ts';
import { hasCode, LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import type { SnapshotFile } from '../../format/snapshot.ts';
import { checkByteLimit, checkFileCount, createOfflineError, getReadableFile } from '../errors.ts';
import type { HttpClient } from '../http/client.ts';
import type { FetchOptions, FetchResult } from '../source.ts';
import { createConditionalHeaders } from '../static/fetch-static.ts';
import { pruneDirectory, readRecord, removeOtherCaches, tryReadFile, writeRecord, writeStoreFile } from '../store.ts';
import type { ArchiveFile } from './extract-archive.ts';
import { type Artifact, parseDiscoveryIndex } from './parse-index.ts';

/** The files of an artifact, or the reason why it cannot be installed. */
type Listing = { files: ListedFile[] } | { error: string };

interface ListedFile extends Omit<ArchiveFile, 'data'> {
  path: string;
  sha256: string;
  size: number;
}

interface State {
  indexText: string;
  /** The URL of the index after redirects, against which artifact URLs are resolved. */
  indexUrl: string;
  /** The headers that make the next request for the index conditional. */
  conditions: Record<string, string>;
  /** By `getListingKey`. */
  listings: Record<string, Listing>;
}

interface SiteFile extends SnapshotFile {
  read(): Promise<Uint8Array>;
}

const INDEX_PATH = '.well-known/agent-skills/index.json';
const STATE_FILE = 'state';
const MAX_CONCURRENT_DOWNLOADS = 4;

const getListingKey = ({ type, sha256 }: Artifact): string => `${type} ${sha256}`;

/** If `client` is undefined (offline), reads only the store. */
export async function fetchSite(
  baseUrl: string,
  client: HttpClient | undefined,
  { store, known }: FetchOptions,
): Promise<FetchResult> {
  const directory = join(store, 'discovery');
  const stored = readRecord<State>(join(directory, STATE_FILE), baseUrl);
  const state = await fetchIndex(baseUrl, client, stored);
  const revision = computeSha256(state.indexText);
  if (revision === known) {
    if (state !== stored) writeRecord(join(directory, STATE_FILE), baseUrl, state);
    return 'unchanged';
  }
  const entries = parseDiscoveryIndex(state.indexText, new URL(state.indexUrl));
  const download = createDownloader(directory, client);
  const files = new Map<string, SiteFile>();
  const listings: State['listings'] = {};
  let totalBytes = 0;

  const addError = (name: string, message: string): void => {
    const read = (): Promise<never> =>
      Promise.reject(new LessonsError('bad-file', message, { hint: "Ask the site's owner to correct it." }));
    files.set(`registry/skills/${name}/SKILL.md`, {
      kind: 'file',
      executable: false,
      version: computeSha256(message),
      read,
    });
  };
  const addSkill = async (name: string, artifact: Artifact): Promise<void> => {
    const listing = state.listings[getListingKey(artifact)] ?? (await download(artifact));
    listings[getListingKey(artifact)] = listing;
    if ('error' in listing) return addError(name, listing.error);
    for (const { path, kind = 'file' as const, executable, sha256, size } of listing.files) {
      const readStored = (): Buffer | undefined => {
        const bytes = tryReadFile(join(directory, sha256));
        return bytes && computeSha256(bytes) === sha256 ? bytes : undefined;
      };
      const read = async (): Promise<Uint8Array> =>
        readStored() ?? (await download(artifact).then(readStored)) ?? Promise.reject(createDigestError(artifact));
      checkFileCount(files.set(`registry/skills/${name}/${path}`, { kind, executable, version: sha256, read }).size);
      totalBytes = checkByteLimit(totalBytes + size, limits.registryBytes, `${baseUrl} contains`);
    }
  };
  const limit = pLimit(MAX_CONCURRENT_DOWNLOADS);
  await Promise.all(
    entries.map((entry) => ('error' in entry ? addError(entry.name, entry.error) : limit(addSkill, entry.name, entry))),
  ).finally(limit.clearQueue);

  if (client) {
    writeRecord(join(directory, STATE_FILE), baseUrl, { ...state, listings } satisfies State);
    pruneDirectory(directory, [STATE_FILE, ...[...files.values()].map((file) => file.version)]);
    removeOtherCaches(store, 'site');
  }
  return {
    revision,
    snapshot: { commit: null, location: 'site', files, read: async (path) => getReadableFile(files, path).read() },
    prebuilt: async () => async () => undefined,
    close() {},
  };
}

/** Returns `stored` itself if the server reports no change. */
async function fetchIndex(baseUrl: string, client: HttpClient | undefined, stored: State | undefined): Promise<State> {
  if (!client) return stored ?? Promise.reject(createOfflineError(baseUrl));
  const { status, url, headers, body } = await client.request(`${baseUrl}/${INDEX_PATH}`, {
    headers: { 'cache-control': 'max-age=0', ...stored?.conditions },
    maxBytes: limits.manifestBytes,
  });
  if (stored && status === 304) return stored;
  const indexText = new TextDecoder().decode(body);
  return {
    indexText,
    indexUrl: url.href,
    conditions: createConditionalHeaders(headers),
    listings: stored?.listings ?? {},
  };
}

/** Returns a function that downloads and verifies an artifact at most once, and writes its files to `directory`. */
function createDownloader(directory: string, client: HttpClient | undefined): (artifact: Artifact) => Promise<Listing> {
  const downloads = new Map<string, Promise<Listing>>();
  let receivedBytes = 0;
  const download = async (artifact: Artifact): Promise<Listing> => {
    if (!client) throw createOfflineError(artifact.url);
    const isArchive = artifact.type === 'archive';
    // Some servers label a tar.gz with `Content-Encoding: gzip`, but its digest is of the compressed bytes.
    const headers: Record<string, string> = isArchive ? { 'accept-encoding': 'identity' } : {};
    const { body } = await client
      .request(artifact.url, { headers, maxBytes: isArchive ? limits.itemBytes : limits.fileBytes })
      .catch((cause) => {
        // These codes would make the caller conclude that the source is not a site.
        if (!hasCode(cause, 'not-found', 'forbidden', 'refused')) throw cause;
        throw new LessonsError('bad-manifest', `The index lists an unavailable file: ${cause.message}`, { cause });
      });
    receivedBytes = checkByteLimit(receivedBytes + body.length, limits.downloadBytes, 'The site sends');
    if (computeSha256(body) !== artifact.sha256) throw createDigestError(artifact);
    try {
      const files: Map<string, ArchiveFile> = isArchive
        ? await (await import('./extract-archive.ts')).extractArchive(body)
        : new Map([['SKILL.md', { executable: false, data: body }]]);
      return {
        files: [...files].map(([path, { data, ...attributes }]) => ({
          path,
          ...attributes,
          sha256: saveContent(directory, data),
          size: data.length,
        })),
      };
    } catch (error) {
      if (hasCode(error, 'bad-file', 'too-large')) return { error: (error as Error).message };
      throw error;
    }
  };
  return (artifact) => {
    const pending = downloads.get(getListingKey(artifact)) ?? download(artifact);
    downloads.set(getListingKey(artifact), pending);
    return pending;
  };
}

function saveContent(directory: string, data: Uint8Array): string {
  const sha256 = computeSha256(data);
  writeStoreFile(join(directory, sha256), data);
  return sha256;
}

function createDigestError({ url }: Artifact): LessonsError {
  return new LessonsError('digest-mismatch', `${url.replace(/[?#].*/, '')} does not match its digest in the index`, {
    hint: "Try again later, or ask the site's owner to update the index.",
  });
}
