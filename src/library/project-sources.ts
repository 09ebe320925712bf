// Decides which home supplies each registry of a project, and compares the result with the project's lock.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError, toFailure } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import { getMainFile, SKILL_FILE } from '../format/layout.ts';
import { createArchivedPredicate, readConfig, type Subscription } from '../home/config.ts';
import {
  getInstalledFilePath,
  getInstallRecordFile,
  type InstalledItem,
  type InstallRecord,
} from '../home/installed.ts';
import { type LockedRegistries, readLock } from '../home/lock.ts';
import { type Home, isInside, resolveRealPath } from '../home/paths.ts';
import { listProjects, type Project } from '../home/projects.ts';
import { readStatSignature } from '../home/read-file.ts';
import { getTrustFile, isTrusted } from '../home/trust.ts';
import { hasLockedContent, listLockedItems, loadInstallRecord } from '../store/install-record.ts';
import { listRevokedFiles, listRevokedLockEntries, type RevokedFile } from './revocations/locked-items.ts';
import type { DependencyTracker, ScanContext } from './roots.ts';
import type { LockStatus, UninstalledItem } from './view.ts';

export interface HomeState {
  home: Home;
  /** 0 for the nearest project and its main checkout, 1 for the project that encloses it, and so on. */
  level: number;
  installed: InstallRecord['items'];
  /** The registries whose installed items apply in this workspace. */
  registries: Subscription[];
}

/**
 * Returns the homes of the workspace in order of precedence, and the status of each lock that is not satisfied.
 * `fileTracker` receives the paths that the result depends on and that the install records do not imply.
 */
export function loadHomeStates(
  context: ScanContext,
  fileTracker: DependencyTracker,
): { homes: HomeState[]; locks: LockStatus[]; revokedFiles: RevokedFile[] } {
  const projects = listProjects(context.workspace).map((project, level) =>
    loadProject(project, level, context, fileTracker),
  );
  return {
    homes: [...projects.flatMap(({ homes }) => homes), readHomeState(context.workspace.user, 0, context)],
    locks: projects.flatMap(({ status }) => status ?? []),
    revokedFiles: projects.flatMap(({ revokedFiles = [] }) => revokedFiles),
  };
}

function loadProject(
  project: Project,
  level: number,
  context: ScanContext,
  fileTracker: DependencyTracker,
): { homes: HomeState[]; status?: LockStatus; revokedFiles?: RevokedFile[] } {
  const { root } = project.home;
  const own = readHomeState(project.home, level, context);
  const main = project.main && readHomeState(project.main, level, context);
  const homes = main ? [own, main] : [own];
  const inheritedNames = new Set<string>();
  const hasOwnFiles = (registry: string): boolean => hasInstalledFiles(own, registry, fileTracker);
  const inheritRegistries = (isSelected: (name: string) => boolean): void => {
    if (!main) return;
    main.registries = main.registries.filter(({ name }) => isSelected(name) && !hasOwnFiles(name));
    for (const { name } of main.registries) inheritedNames.add(name);
    own.registries = own.registries.filter(({ name }) => !inheritedNames.has(name));
  };
  // A worktree has no lock if the main checkout's is not committed, or is newer than the branch.
  const lockOwner = main && !existsSync(own.home.lock) ? main : own;
  let lock: LockedRegistries;
  try {
    for (const { home } of homes) context.tracker.track(home.lock);
    lock = readProjectLock(lockOwner.home);
  } catch (error) {
    inheritRegistries(() => true);
    const { message } = toFailure(error);
    return { homes, status: { root, items: [], needsSync: false, isInherited: false, error: message } };
  }
  inheritRegistries((name) => lockOwner === main || lock.has(name));

  const isArchived = createArchivedPredicate(context.workspace.user);
  const revokedEntries = listRevokedLockEntries(context.workspace.user, lockOwner.home, lock);
  const revokedKeys = new Set(revokedEntries.map(({ registry, type, id }) => `${registry}:${type}:${id}`));
  const revokedFiles = homes.flatMap(({ home }) =>
    revokedEntries.flatMap((entry) => listRevokedFiles(home, entry, fileTracker)),
  );
  const items = [...lock].flatMap(([registry, locked]) => {
    // An untrusted main checkout lists no registries, but its vendored files are read in place.
    const isInherited = inheritedNames.has(registry) || (main && !isTrusted(main.home) && !hasOwnFiles(registry));
    const supplier = main && isInherited ? main : own;
    const records = new Map(listRecords(supplier, registry).map((item) => [`${item.type}:${item.id}`, item]));
    return listLockedItems(locked).flatMap(({ type, id, digest }): UninstalledItem[] => {
      const item = { registry, type, id, digest };
      if (isArchived(item, registry) || revokedKeys.has(`${registry}:${type}:${id}`)) return [];
      const reason = findUninstalledReason(supplier.home, item, records.get(`${type}:${id}`), fileTracker);
      return reason ? [{ ...item, reason }] : [];
    });
  });
  const isUnlocked = ({ registry, type, id }: InstalledItem): boolean =>
    !Object.hasOwn(lock.get(registry)?.[`${type}s`] ?? {}, id);
  const hasUnlockedItems = homes.some((state) =>
    state.registries.some(({ name }) => listRecords(state, name).some(isUnlocked)),
  );
  const hasRevokedItems =
    revokedFiles.some((file) => file.root === root && file.isTrusted) ||
    (revokedKeys.size > 0 &&
      [...own.installed.values()].some(({ registry, type, id }) => revokedKeys.has(`${registry}:${type}:${id}`)));
  const needsSync = items.length > 0 || hasRevokedItems || (hasUnlockedItems && existsSync(lockOwner.home.lock));
  const isInherited = lockOwner === own && inheritedNames.size > 0;
  if (!needsSync && !isInherited) return { homes, revokedFiles };
  return { homes, revokedFiles, status: { root: lockOwner.home.root, items, needsSync, isInherited } };
}

/** Like `readLock`, but throws instead of reading outside an untrusted project. */
export function readProjectLock(home: Home): LockedRegistries {
  if (existsSync(home.lock) && !isTrusted(home) && !isInside(resolveRealPath(home.lock), home.root))
    throw new LessonsError('outside-project', `${home.lock} is a symlink to a file outside the untrusted project`);
  return readLock(home);
}

const listRecords = ({ installed }: HomeState, registry: string): InstalledItem[] =>
  [...installed.values()].filter((item) => item.registry === registry);

function hasInstalledFiles(state: HomeState, registry: string, fileTracker: DependencyTracker): boolean {
  const { dir } = state.home;
  fileTracker.trackSignature(join(dir, 'lessons', registry));
  return (
    existsSync(join(dir, 'lessons', registry)) ||
    listRecords(state, registry).some((item) => existsSync(getInstalledFilePath(dir, item, getMainFile(item).path)))
  );
}

/** A file without a record, such as a committed copy, is read in place. A local edit is reported by `status`. */
function findUninstalledReason(
  home: Home,
  item: ItemRef & { registry: string; digest: string },
  record: InstalledItem | undefined,
  fileTracker: DependencyTracker,
): UninstalledItem['reason'] | undefined {
  const mainFiles = item.type === 'skill' ? [SKILL_FILE] : [`${item.id}.md`, `${item.id}.mdc`];
  const hasFile = (path: string): boolean => {
    const file = getInstalledFilePath(home.dir, item, path);
    if (record?.digest !== item.digest) fileTracker.trackSignature(file);
    return existsSync(file);
  };
  if (!mainFiles.some(hasFile)) return 'missing';
  return !record || record.digest === item.digest || hasLockedContent(home, item) ? undefined : 'outdated';
}

function readHomeState(home: Home, level: number, context: ScanContext): HomeState {
  if (home.scope === 'project') context.tracker.track(getTrustFile(home));
  // A project's `capture` is recorded when the view is built, so even an untrusted project's settings are tracked.
  if (readStatSignature(home.config) || isTrusted(home)) context.tracker.track(home.config);
  if (!isTrusted(home)) return { home, level, installed: new Map(), registries: [] };
  context.tracker.track(getInstallRecordFile(home));
  const { items: installed } = loadInstallRecord(home);
  let subscriptions: Subscription[] = [];
  try {
    subscriptions = readConfig(home).registries ?? [];
  } catch (error) {
    if (home.scope === 'user') throw error;
    context.reportError(home.config, toFailure(error).message);
  }
  // Installed items apply until a sync removes them, even if a damaged lessons.json no longer lists their registry.
  const unlistedNames = new Set([...installed.values()].map(({ registry }) => registry));
  for (const { name } of subscriptions) unlistedNames.delete(name);
  const registries = [...subscriptions, ...[...unlistedNames].map((name) => ({ name, source: '' }))];
  return { home, level, installed, registries };
}
