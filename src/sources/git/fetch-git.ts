import { join } from 'node:path';
import { INDEX_BRANCH } from '../../format/manifest.ts';
import type { SegmentLookup, Snapshot } from '../../format/snapshot.ts';
import { createOfflineError } from '../errors.ts';
import { type FetchOptions, type FetchResult, joinPath, type Source } from '../source.ts';
import { removeOtherCaches } from '../store.ts';
import type { GitRemote, GitServer } from './refs.ts';
import { getSnapshotLocation, resolveTarget, saveTarget } from './target.ts';

/** Fetches a remote repository with isomorphic-git. If `remote` is undefined (offline), reads only the store. */
export async function fetchGit(
  source: Source,
  remote: GitRemote | undefined,
  options: FetchOptions,
): Promise<FetchResult> {
  const { address } = source;
  const server = createGitServer(address, remote);
  // A download still requests its own advertisement, which follows a redirect and logs in.
  const getSharedAdvertisement: GitServer['getAdvertisement'] = async () => {
    const shared = await options.advertisements?.get(address)?.catch(() => undefined);
    if (shared) return shared;
    options.advertisements?.set(address, server.getAdvertisement());
    return server.getAdvertisement();
  };
  const target = await resolveTarget(source, options, getSharedAdvertisement);
  const { commit: requestedCommit, folder } = target;
  if (requestedCommit === options.known) return 'unchanged';

  const { GitStore } = await import('./git-store.ts');
  const fetchIndexBranch = async (): Promise<Snapshot | undefined> => {
    const index = new GitStore(join(options.store, 'index'), server);
    const refs = remote && (await server.getAdvertisement()).refs;
    const tip = refs ? refs.get(`refs/heads/${INDEX_BRANCH}`)?.commit : index.latestCommit;
    return tip === undefined ? undefined : index.createSnapshot(await index.fetchCommit(tip), '');
  };
  const fetchPrebuilt = async (): Promise<SegmentLookup> =>
    (await import('../published-index.ts')).loadPublishedSegments(fetchIndexBranch);
  const prefetchedIndex = options.expectsPrebuilt && remote ? fetchPrebuilt() : undefined;

  const store = new GitStore(join(options.store, 'git'), server);
  const commit = await store.fetchCommit(requestedCommit);
  if (commit === options.known) return 'unchanged';
  const path = joinPath(folder, source.path);
  const snapshot = await store.createSnapshot(commit, path);
  if (remote) {
    saveTarget(source, options.store, { commit, folder });
    removeOtherCaches(options.store, 'git');
  }
  return {
    revision: commit,
    snapshot: { ...snapshot, location: getSnapshotLocation(address, path) },
    prebuilt: () => prefetchedIndex ?? fetchPrebuilt(),
    close() {},
  };
}

/** Requests the ref advertisement lazily and caches it. Every request throws `offline` if `remote` is undefined. */
function createGitServer(address: string, remote: GitRemote | undefined): GitServer {
  let advertisement: ReturnType<GitServer['getAdvertisement']> | undefined;
  const requireRemote = (): GitRemote => {
    if (remote) return remote;
    throw createOfflineError(`The requested content of ${address}`);
  };
  return {
    address,
    getAdvertisement: () => (advertisement ??= requireRemote().fetchAdvertisement()),
    uploadPack: (request) => requireRemote().uploadPack(request),
  };
}
