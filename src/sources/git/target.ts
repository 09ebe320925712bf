import { join } from 'node:path';
import { createEmptyRepositoryError, createUnknownRefError } from '../errors.ts';
import { type FetchOptions, joinPath, type Source, stripGitSuffix } from '../source.ts';
import { readRecord, writeRecord } from '../store.ts';
import { type Advertisement, findRef, isAbbreviatedId, isCommitId, splitTreePath } from './refs.ts';

/** What a source resolves to. The result of the last fetch is stored as a record. */
export interface Target {
  commit: string;
  /** The directory part of a tree URL. The key is stored, so it keeps its name. */
  folder: string;
}

const TARGET_FILE = 'target';

export function getPinnedCommit({ ref }: Source, { commit }: FetchOptions): string | undefined {
  return commit ?? (ref && isCommitId(ref) ? ref : undefined);
}

/** Calls `getAdvertisement` only if the store cannot answer. The returned `commit` may be an abbreviated id. */
export async function resolveTarget(
  source: Source,
  options: FetchOptions,
  getAdvertisement: () => Promise<Advertisement>,
): Promise<Target> {
  const { ref, tree } = source;
  const lastTarget = readRecord<Target>(join(options.store, TARGET_FILE), source.text);
  const pinnedCommit = getPinnedCommit(source, options);
  if (pinnedCommit && (lastTarget || !tree)) return { commit: pinnedCommit, folder: lastTarget?.folder ?? '' };
  if (options.offline && lastTarget) return lastTarget;
  const advertisement = await getAdvertisement();
  const treeParts = tree ? splitTreePath(advertisement, tree) : undefined;
  const name = ref ?? treeParts?.ref;
  const found = pinnedCommit ?? findRef(advertisement, name)?.commit;
  const commit = found ?? (name && isAbbreviatedId(name) ? name.toLowerCase() : undefined);
  if (commit) return { commit, folder: treeParts?.folder ?? '' };
  throw name ? createUnknownRefError(name, source.address) : createEmptyRepositoryError(source.address);
}

export function saveTarget({ text }: Source, store: string, target: Target): void {
  writeRecord(join(store, TARGET_FILE), text, target);
}

/** Returns the repository's name followed by `subdirectory`. */
export function getSnapshotLocation(address: string, subdirectory: string): string {
  return joinPath(stripGitSuffix(address).replace(/^.*[/:]/, ''), subdirectory);
}
