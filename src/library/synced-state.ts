// The part of a view that depends only on what sync installed: which mirrored items are on disk, and which files
// differ from them. It is cached separately, so that a change to a local item does not read the install records.

import { readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Diagnostic } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import { getItemKey, type IncludeOrigin, type ItemRef } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import { createRevocationLookup, parseRevokedId, type Revocation } from '../format/revocation.ts';
import { createArchivedPredicate, type Subscription } from '../home/config.ts';
import { getHeldFile, type HeldChange, readHeldChanges } from '../home/held.ts';
import { getInstalledFilePath, type InstalledFile, type InstalledItem } from '../home/installed.ts';
import { getCacheDirectory, getMirrorDirectory, type Home, type Workspace } from '../home/paths.ts';
import { getStatSignature, tryStat } from '../home/read-file.ts';
import { readRescanToken } from '../home/stamp.ts';
import { type BucketLayout, type StoredItem, withBucketReader } from '../store/bucket-file.ts';
import { getMirrorFile, type Mirror, readMirror, readOutdatedMirror } from '../store/mirror.ts';
import { readVerifiedMirror } from '../store/verified-mirror.ts';
import type { SummaryLoader } from './bucket-summary.ts';
import { readCheckedCache, writeCheckedCache } from './checked-cache.ts';
import {
  groupByDirectory,
  type InstalledDirectories,
  type InstalledDirectory,
  inspectDirectory,
} from './installed-directories.ts';
import type { SourceState } from './loaded-source.ts';
import { loadHomeStates } from './project-sources.ts';
import { hashSubscription } from './registries/registry-hash.ts';
import { readKnownRevocations } from './revocations/known-lists.ts';
import type { RevokedFile } from './revocations/locked-items.ts';
import { createScanContext, DependencyTracker } from './roots.ts';
import { areDependenciesFresh, getViewFormat, type LockStatus, type Origin, type View } from './view.ts';

export interface SyncedRegistry {
  name: string;
  mirrored?: SourceState;
  /** The installed files that are read in place: edits, and versions that sync could not replace. */
  editedFiles: (ItemRef & { file: string; isHeld: boolean; includedFrom?: IncludeOrigin; sourcePath?: string })[];
  editedOrigin: Origin;
}

export interface SyncedState {
  format: string;
  /** In order of precedence. */
  homes: { home: Home; level: number; registries: SyncedRegistry[] }[];
  directories: InstalledDirectories;
  locks: LockStatus[];
  /** The files of revoked items that are still in a project. No root may load them. */
  revokedFiles: RevokedFile[];
  problems: Diagnostic[];
  /** The view depends on these too. */
  dependencies: View['dependencies'];
  /** Validated only when a view is rebuilt, because there can be one for each item. */
  fileDependencies: View['dependencies'];
}

interface StateBuilder {
  summaryLoader: SummaryLoader;
  tracker: DependencyTracker;
  fileTracker: DependencyTracker;
  isArchived(item: ItemRef, registry: string): boolean;
  previous: SyncedState | undefined;
}

type RecordGroup = { items: InstalledItem[]; directory: InstalledDirectory };

export const getSyncedStateFile = (workspace: Workspace): string => join(getCacheDirectory(workspace), 'synced.state');

export const getHomeOrigin = ({ scope }: Home, level: number): Pick<Origin, 'home' | 'level'> => ({
  home: scope,
  ...(level > 0 && { level }),
});

export function loadSyncedState(workspace: Workspace, summaryLoader: SummaryLoader): SyncedState {
  const file = getSyncedStateFile(workspace);
  const format = `3 ${getViewFormat(workspace)} ${readRescanToken(workspace.user)}`;
  const cached: SyncedState | null = JSON.parse(readCheckedCache(file)?.toString() ?? 'null');
  const previous = cached?.format === format ? cached : undefined;
  if (previous && [previous.dependencies, previous.fileDependencies].every(areDependenciesFresh)) return previous;
  const state = { format, ...buildSyncedState(workspace, summaryLoader, previous) };
  if (Object.keys(state.directories).length > 0) writeCheckedCache(file, Buffer.from(JSON.stringify(state)));
  return state;
}

function buildSyncedState(
  workspace: Workspace,
  summaryLoader: SummaryLoader,
  previous: SyncedState | undefined,
): Omit<SyncedState, 'format'> {
  const context = createScanContext(workspace);
  const { tracker, problems } = context;
  const fileTracker = new DependencyTracker();
  const { homes: homeStates, locks, revokedFiles } = loadHomeStates(context, fileTracker);
  const isArchived = createArchivedPredicate(workspace.user);
  const builder = { summaryLoader, tracker, fileTracker, isArchived, previous };
  const directories: InstalledDirectories = {};
  const homes = homeStates.map(({ home, level, registries, installed }) => {
    const groups = groupByDirectory(home, installed).map(([path, items]) => {
      const directory = inspectDirectory(path, items, previous?.directories[path], tracker);
      directories[path] = directory;
      return { items, directory };
    });
    const loadRegistry = (subscription: Subscription): SyncedRegistry => {
      const { name: registry, source: location } = subscription;
      const registryHash = hashSubscription(home, subscription);
      const origin = { ...getHomeOrigin(home, level), registry, location, registryHash };
      const revoked = readKnownRevocations(workspace.user, home, subscription);
      return compareWithMirror(home, origin, groups, revoked, builder);
    };
    return { home, level, registries: registries.map(loadRegistry) };
  });
  const [dependencies, fileDependencies] = [tracker.listDependencies(), fileTracker.listDependencies()];
  return { homes, directories, locks, revokedFiles, problems, dependencies, fileDependencies };
}

function compareWithMirror(
  home: Home,
  registryOrigin: Omit<Origin, 'commit'> & { registry: string },
  groups: readonly RecordGroup[],
  revoked: readonly Revocation[],
  { summaryLoader, tracker, fileTracker, isArchived, previous }: StateBuilder,
): SyncedRegistry {
  const name = registryOrigin.registry;
  const dir = getMirrorDirectory(home, name);
  tracker.track(getMirrorFile(dir));
  const currentMirror = readCurrentMirror(dir, previous);
  // Between an upgrade and the next sync, the outdated mirror supplies only the items that are not installed.
  const mirror = currentMirror ?? readOutdatedMirror(dir);
  const origin: Origin = { ...registryOrigin, commit: mirror?.commit ?? null };
  const layouts = mirror?.buckets ?? [];
  for (const layout of layouts) fileTracker.trackSignature(join(dir, layout.name));
  const summaries = summaryLoader.load({ dir, buckets: layouts });
  // The loop over the records removes each item that is installed.
  const uninstalledHashes = new Map<string, string>();
  const guardKeys = new Set<string | undefined>();
  for (const { keys, hashes, guardChecksums } of summaries) {
    for (let ordinal = 0; ordinal < keys.length; ordinal++)
      uninstalledHashes.set(keys[ordinal] as string, hashes[ordinal] as string);
    for (const ordinal in guardChecksums) guardKeys.add(keys[Number(ordinal)]);
  }

  const findRevocation = createRevocationLookup(revoked);
  tracker.track(getHeldFile(home));
  const isHeld = (change: HeldChange): boolean =>
    change.registry === name && !change.isBlocked && !isArchived(change, name);
  const heldKeys = new Set([...readHeldChanges(home).values()].filter(isHeld).map(getItemKey));
  const editedFiles: SyncedRegistry['editedFiles'] = [];
  const getFile = (item: InstalledItem): string => getInstalledFilePath(home.dir, item, getMainFile(item).path);
  /** Returns true if the file of `item` has the mirror's version. */
  const compareItem = (item: InstalledItem, isVerified: boolean): boolean => {
    const key = getItemKey(item);
    const recorded = getMainFile(item);
    // A skill is a directory of its own, and an adopted item can be a symlink. A guard is worth the extra check.
    const isTrackedByFile = item.type === 'skill' || item.adopted || guardKeys.has(key);
    if (isTrackedByFile) fileTracker.trackSignature(getFile(item));
    // An archived or revoked item may still be on disk in a project that has not been synced since.
    const isExcluded = isArchived(item, name) || findRevocation(item) !== undefined;
    const isCurrent =
      !isExcluded &&
      currentMirror !== undefined &&
      uninstalledHashes.get(key) === recorded.sha256 &&
      ((isVerified && !isTrackedByFile) || hasRecordedContent(getFile(item), recorded));
    if (isCurrent) uninstalledHashes.delete(key);
    else if (tracker.track(getFile(item))?.isFile() && !isExcluded)
      editedFiles.push({
        type: item.type,
        id: item.id,
        file: getFile(item),
        isHeld: heldKeys.has(key),
        includedFrom: item.includedFrom,
      });
    return isCurrent;
  };
  for (const { items, directory } of groups) {
    const isVerified = directory.isVerified === true;
    const results = items.filter(({ registry }) => registry === name).map((item) => compareItem(item, isVerified));
    if (results.length > 0) directory.isVerified = !results.includes(false);
  }

  const editedByKey = new Map(editedFiles.map((item) => [getItemKey(item), item]));
  const buckets = layouts.map((layout, index) => {
    const keys = summaries[index]?.keys ?? [];
    const uninstalled = [...keys.keys()].filter((ordinal) => uninstalledHashes.has(keys[ordinal] as string));
    const hidden = uninstalled.filter((ordinal) => editedByKey.has(keys[ordinal] as string));
    for (const ordinal of hidden) {
      const { includedFrom, main } = withBucketReader(dir, layout, (reader) => reader.readItem(ordinal));
      const edited = editedByKey.get(keys[ordinal] as string);
      Object.assign(edited ?? {}, { sourcePath: main }, !edited?.isHeld && { includedFrom });
    }
    const archived = uninstalled.filter((ordinal) => isArchived(parseItemKey(keys[ordinal] as string), name));
    const revokedOrdinals = findRevokedOrdinals(dir, layout, uninstalled, keys, revoked);
    // Nobody has reviewed a held version, so no search may give it to an agent.
    const heldOrdinals = uninstalled.filter((ordinal) => heldKeys.has(keys[ordinal] as string));
    return { ...layout, hidden: [...new Set([...hidden, ...revokedOrdinals, ...heldOrdinals])], archived, uninstalled };
  });
  return {
    name,
    mirrored: mirror && { origin: { ...origin, installedIn: home.dir }, dir, buckets },
    editedFiles,
    editedOrigin: currentMirror ? { ...origin, edited: true } : origin,
  };
}

/** Reads only the records whose id is revoked, for their digests. */
function findRevokedOrdinals(
  dir: string,
  layout: BucketLayout,
  ordinals: number[],
  keys: string[],
  revoked: readonly Revocation[],
): number[] {
  const ids = new Set(revoked.map(({ id }) => parseRevokedId(id).id));
  const named = ids.size > 0 ? ordinals.filter((ordinal) => ids.has(parseItemKey(keys[ordinal] as string).id)) : [];
  if (named.length === 0) return [];
  const findRevocation = createRevocationLookup(revoked);
  const items = withBucketReader(dir, layout, (reader) => reader.readItemsAt(named));
  return named.filter((_, index) => findRevocation(items[index] as StoredItem));
}

/** Skips the checksum if `previous` used the mirror, and none of its files has changed since. */
function readCurrentMirror(dir: string, previous: SyncedState | undefined): Mirror | undefined {
  const registries = previous?.homes.flatMap((home) => home.registries) ?? [];
  const wasUsed = registries.some(({ mirrored }) => mirrored?.dir === dir);
  const files = [previous?.dependencies ?? [], previous?.fileDependencies ?? []].flat();
  const isUnchanged = wasUsed && areDependenciesFresh(files.filter(([path]) => path.startsWith(dir + sep)));
  return isUnchanged ? readMirror(dir) : readVerifiedMirror(dir);
}

function parseItemKey(key: string): ItemRef {
  const separatorIndex = key.indexOf(':');
  return { type: key.slice(0, separatorIndex) as ItemRef['type'], id: key.slice(separatorIndex + 1) };
}

/** Hashes `file` only if its stat signature has changed, as it does after `touch` or a copy of the home. */
function hasRecordedContent(file: string, recorded: InstalledFile): boolean {
  try {
    const stats = tryStat(file);
    if (!stats?.isFile() || stats.size !== recorded.size) return false;
    return getStatSignature(stats) === recorded.signature || computeSha256(readFileSync(file)) === recorded.sha256;
  } catch {
    // The file is then read as an edit, which reports the error.
    return false;
  }
}
