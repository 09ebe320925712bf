// Resolves the source of an include, and fetches its pinned commit.

import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { computeSha256 } from '../../format/digest.ts';
import { ignoreMissingFile, LessonsError } from '../../format/errors.ts';
import type { IncludeOrigin } from '../../format/item.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import { tryStat } from '../../home/read-file.ts';
import { isInsideRepository } from '../../sources/directory/directory-snapshot.ts';
import { type FetchedSource, type FetchOptions, fetchSource } from '../../sources/fetch.ts';
import { isLocalSource } from '../../sources/registry-identity.ts';
import { parseSource, type Source } from '../../sources/source.ts';
import { removeRecursively } from '../../sources/store.ts';

export interface IncludeFetchOptions extends Pick<FetchOptions, 'offline' | 'unattended'> {
  /** Holds one git store per source and commit. The caller holds a mutex that covers it. */
  storesDirectory: string;
  /** The source that the user typed. The credentials in its URL also go to includes on the same origin. */
  typedSource?: Source;
}

// A project's lock, or the base of a pull request, may still need an earlier pin.
const UNUSED_STORE_TTL_MS = 30 * 24 * 60 * 60_000;
// No directory exists below this path, so `OWNER/REPO` in a remote registry cannot resolve to a local one.
const NO_DIRECTORY = process.execPath;

/** Throws if `includer` is remote and the include is a local path. A relative path starts at a local `includer`. */
export function parseIncludeSource({ source, path }: Omit<IncludeOrigin, 'commit'>, includer: Source): Source {
  const base = isLocalSource(includer) ? join(includer.address, includer.path ?? '') : NO_DIRECTORY;
  const parsed = parseSource(source, { base, path });
  if (isLocalSource(includer) || !isLocalSource(parsed)) return parsed;
  throw new LessonsError('bad-include', `${includer.text} is a remote registry, and cannot include a local path`, {
    hint: 'Its maintainer must include the repository by its URL.',
  });
}

/** Fetches `commit`, or else the tip of the source's ref. A commit that was fetched before needs no request. */
export async function fetchInclude(
  source: Source,
  commit: string | undefined,
  { storesDirectory, typedSource, offline, unattended }: IncludeFetchOptions,
): Promise<Snapshot> {
  if (source.kind === 'directory' && existsSync(source.address) && !isInsideRepository(source.address))
    throw createNotRepositoryError(source);
  const store = join(storesDirectory, computeSha256(`${source.address} ${commit}`).slice(0, 32));
  const credentials = source.credentials ?? (hasSameOrigin(source, typedSource) ? typedSource?.credentials : undefined);
  // With a ref, a directory is read from git instead of from its working tree.
  const ref = commit ?? source.ref ?? (source.kind === 'directory' ? 'HEAD' : undefined);
  // Not closed, because a read from a corrupt store downloads the commit again. Idle sockets keep no process alive.
  const fetched = await fetchSource({ ...source, ref, credentials }, { store, offline, unattended });
  const { snapshot, revision } = fetched as FetchedSource;
  if (existsSync(store)) utimesSync(store, new Date(), new Date());
  if (revision === snapshot.commit && revision === (commit ?? revision)) return snapshot;
  throw createNotRepositoryError(source);
}

function createNotRepositoryError(source: Source): LessonsError {
  return new LessonsError('bad-include', `${source.text} is not a git repository, so it cannot be pinned to a commit`, {
    hint: 'Include the git repository that contains its items.',
  });
}

function hasSameOrigin(source: Source, other: Source | undefined): boolean {
  const isHttp = source.kind === 'http' && other?.kind === 'http';
  return isHttp && new URL(source.address).origin === new URL(other.address).origin;
}

export function removeUnusedStores(storesDirectory: string): void {
  for (const name of ignoreMissingFile(() => readdirSync(storesDirectory)) ?? []) {
    const store = join(storesDirectory, name);
    if (Date.now() - (tryStat(store)?.mtimeMs ?? 0) > UNUSED_STORE_TTL_MS) removeRecursively(store);
  }
}
