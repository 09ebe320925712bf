import { resolve } from 'node:path';
import type { Connection } from '../connection.ts';
import { isAbbreviatedId } from '../git/refs.ts';
import { getPinnedCommit, getSnapshotLocation, resolveTarget, saveTarget } from '../git/target.ts';
import { type FetchOptions, type FetchResult, joinPath, type Source } from '../source.ts';
import { removeOtherCaches } from '../store.ts';
import { ProgramStore } from './program-store.ts';

/** Fetches a remote repository with the git executable. */
export async function fetchWithGit(
  source: Source,
  connection: Connection,
  options: FetchOptions,
): Promise<FetchResult> {
  const { address, ref = 'HEAD', tree } = source;
  const store = new ProgramStore(address, connection, { ...options, store: resolve(options.store) });
  // Listing the refs first would cost a second connection, and on ssh a second passphrase prompt.
  const canFetchByName = !options.offline && !tree && !getPinnedCommit(source, options) && !isAbbreviatedId(ref);
  const tip = canFetchByName ? await store.fetchRef(ref) : undefined;
  const target = tip
    ? { commit: tip, folder: '' }
    : await resolveTarget(source, options, () => store.getAdvertisement());
  if (target.commit === options.known) return 'unchanged';
  const commit = await store.fetchCommit(target.commit);
  if (commit === options.known) return 'unchanged';
  const path = joinPath(target.folder, source.path);
  const snapshot = await store.createSnapshot(commit, path);
  if (!options.offline) {
    saveTarget(source, options.store, { ...target, commit });
    removeOtherCaches(options.store, 'gitProgram');
  }
  return {
    revision: commit,
    snapshot: { ...snapshot, location: getSnapshotLocation(address, path) },
    prebuilt: async () => (await import('../published-index.ts')).loadPublishedSegments(() => store.fetchIndexBranch()),
    close() {},
  };
}
