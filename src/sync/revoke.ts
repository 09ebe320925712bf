// Uninstalls revoked items. This precedes the plan of a sync, so no lock, hold, edit or prompt can prevent it.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { getItemKey, type Item } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import { readItem } from '../format/read-item.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import {
  getInstalledFilePath,
  getInstallPath,
  getInstallRecordFile,
  type InstalledItem,
  type ItemVersion,
} from '../home/installed.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { readMarkdownFile } from '../home/read-file.ts';
import {
  getRevokedItemsFile,
  getUnreportedMarkerFile,
  REVOKED_ITEMS_FORMAT,
  type RevokedItem,
} from '../home/revoked-items.ts';
import { writeAtomic } from '../home/write-file.ts';
import { isGuard } from '../library/guards/coverage.ts';
import { findLockEntry } from '../library/registries/lock-entries.ts';
import type { Registry } from '../library/registries/registry.ts';
import { readRevokedItems } from '../library/revocations/revoked-items.ts';
import { identifyVersion, listLockedItems, writeInstallRecord } from '../store/install-record.ts';
import { backUpItem } from './backup.ts';
import { inspectInstallPath, matchesVersion } from './inspect.ts';
import { type Change, createChange } from './report.ts';
import { createApplyOptions } from './reset-item.ts';
import type { HomeSyncOptions, SyncState } from './resolve-sync-state.ts';
import { Staging } from './staging.ts';
import { appendRevocationsToLog } from './update-log.ts';
import { stageItem } from './write-item.ts';

interface Candidate {
  version: ItemVersion;
  reason: string;
  /** Undefined if the item is selected, but not on disk. */
  installed?: InstalledItem;
  /** The registry's version, which may be another than `version`. */
  mirrored?: Item;
}

/**
 * Removes the revoked items of `home` from the disk and from `syncState.installed`. Returns a change for each, and for
 * each selected item that is withheld for the first time.
 */
export function applyRevocations(
  workspace: Workspace,
  home: Home,
  syncState: SyncState,
  { dryRun, unattended = false }: Pick<HomeSyncOptions, 'dryRun' | 'unattended'>,
): Change[] {
  const registries = syncState.selections.map(({ registry }) => registry);
  const lookups = new Map(
    registries.map(({ subscription, revoked }) => [subscription.name, createRevocationLookup(revoked)]),
  );
  // One record per revocation, so that another version of a revoked item is not reported again.
  const getKey = (item: Omit<ItemVersion, 'files'>): string =>
    `${item.registry}:${item.type}:${lookups.get(item.registry)?.(item)?.digest}:${item.id}`;
  const previous = readRevokedItems(home);
  const records = new Map(
    previous.filter((item) => lookups.get(item.registry)?.(item)).map((item) => [getKey(item), item]),
  );
  const candidates = registries
    .flatMap((registry) => listCandidates(home, registry, syncState))
    .filter(({ version, installed }) => installed || !records.has(getKey(version)));
  const revokedAt = Date.now();
  const entries = candidates.map((candidate) => {
    const { registry, type, id, digest } = candidate.version;
    const action = findGuardAction(home, candidate);
    const record: RevokedItem = { registry, type, id, digest, revokedAt, action, wasInstalled: !!candidate.installed };
    records.set(getKey(record), record);
    return { ...candidate, record };
  });
  // Written first too, so that a crash cannot remove a guard without a report.
  if (!dryRun && (entries.length > 0 || records.size < previous.length)) writeRevokedItems(home, records);
  if (!dryRun && entries.length > 0) markUnreported(home, revokedAt);

  const changes = entries.map(({ version, installed, reason, record }) => {
    try {
      const needsBackup = installed !== undefined && isUsersVersion(home, installed);
      if (needsBackup && !dryRun) record.backup = backUpItem(home, getInstallPath(installed));
      if (installed && !dryRun) uninstallItem(workspace, home, installed, needsBackup);
      // In a dry run the files remain, and without their record they would clash with the version that replaces them.
      const isReplacement = dryRun && syncState.target.items.has(getInstallPath(version));
      if (installed && !isReplacement) syncState.installed.items.delete(getInstallPath(installed));
      const notes = [
        record.action && 'this guard no longer denies calls',
        needsBackup && `your version ${dryRun ? 'moves to the backups' : `is kept at ${record.backup}`}`,
        installed && syncState.isVendored && 'commit its removal',
      ].filter(Boolean);
      return createChange('revoked', version, notes.length > 0 ? `${reason} (${notes.join('; ')})` : reason);
    } catch (error) {
      return createChange('failed', version, `revoked (${reason}), but not removed: ${toFailure(error).message}`);
    }
  });
  const removed = entries.filter(({ installed }, index) => installed && changes[index]?.action === 'revoked');
  if (dryRun || removed.length === 0) return changes;
  writeInstallRecord(home, syncState.installed);
  if (removed.some(({ record }) => record.backup)) writeRevokedItems(home, records);
  for (const name of new Set(removed.map(({ record }) => record.registry))) {
    const items = removed.flatMap(({ record, reason }) => (record.registry === name ? [{ ...record, reason }] : []));
    appendRevocationsToLog(home, name, items, unattended);
  }
  return changes;
}

/** Returns the revoked versions of `registry` that `home` has on disk or has selected. */
function listCandidates(home: Home, registry: Registry, { lock, installed, target }: SyncState): Candidate[] {
  const { subscription, items, revoked = [] } = registry;
  if (revoked.length === 0) return [];
  const findRevocation = createRevocationLookup(revoked);
  const mirroredItems = new Map(items.map((item) => [getItemKey(item), item]));
  const candidates = new Map<string, Candidate>();
  const addCandidate = (version: ItemVersion, isInstalled: boolean): void => {
    const reason = version.registry === subscription.name && findRevocation(version)?.reason;
    const mirrored = mirroredItems.get(getItemKey(version));
    if (reason && !candidates.has(getItemKey(version)))
      candidates.set(getItemKey(version), { version, reason, mirrored, ...(isInstalled && { installed: version }) });
  };
  for (const item of installed.items.values()) addCandidate(item, true);
  // A locked file has no record if git restored it, or if the state directory was deleted.
  const mayLackRecords = home.scope === 'project' || !existsSync(getInstallRecordFile(home));
  const locked = mayLackRecords ? findLockEntry(subscription, lock) : undefined;
  for (const item of locked ? listLockedItems(locked).filter(findRevocation) : []) {
    // A skill in the user's home that only resembles the revoked one may be the user's own.
    const isExactOnly = home.scope === 'user' && item.type === 'skill';
    const mirrored = isExactOnly ? undefined : mirroredItems.get(getItemKey(item));
    const version = identifyVersion(home, { ...item, registry: subscription.name }, mirrored);
    if (version && !installed.items.has(getInstallPath(version))) addCandidate(version, true);
  }
  for (const item of target.revoked) addCandidate(item, false);
  return [...candidates.values()];
}

/** The registry's version counts too, because the user's edit may have weakened the file. */
function findGuardAction(home: Home, { version, installed, mirrored }: Candidate): RevokedItem['action'] {
  if (version.type !== 'lesson') return undefined;
  const main = getInstalledFilePath(home.dir, version, getMainFile(version).path);
  let actual: Item | undefined;
  try {
    actual = installed && readItem({ type: 'lesson', id: version.id, main }, readMarkdownFile(main)).item;
  } catch {
    // A file that cannot be read denies nothing.
  }
  return [actual, mirrored].find((item) => item && isGuard(item))?.action;
}

/** Returns true if the install path holds anything that sync did not write. */
function isUsersVersion(home: Home, item: InstalledItem): boolean {
  const actual = inspectInstallPath(home, item);
  if (actual.isBlocked || actual.isLink || actual.extras.length > 0) return true;
  return actual.files.size > 0 && Boolean(item.adopted || item.recovered || !matchesVersion(actual, item));
}

/** With `hasBackup`, the files that the user added to a skill are removed too. */
function uninstallItem(workspace: Workspace, home: Home, item: InstalledItem, hasBackup: boolean): void {
  createApplyOptions(home, item, workspace).links.remove(item);
  if (hasBackup) rmSync(join(home.dir, getInstallPath(item)), { recursive: true, force: true });
  const staging = new Staging(home);
  try {
    stageItem(home, staging, item, undefined, inspectInstallPath(home, item))();
  } finally {
    staging.clear();
  }
}

function writeRevokedItems(home: Home, records: Map<string, RevokedItem>): void {
  const file = getRevokedItemsFile(home);
  if (records.size === 0) rmSync(file, { force: true });
  else writeAtomic(file, JSON.stringify({ format: REVOKED_ITEMS_FORMAT, items: [...records.values()] }));
}

function markUnreported(home: Home, revokedAt: number): void {
  try {
    writeFileSync(getUnreportedMarkerFile(home), String(revokedAt), { flag: 'wx' });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}

/** Throws if the lock lists a revoked item, which `--frozen` may neither install nor omit. */
export function assertNoneRevoked(home: Home, { lock, selections }: SyncState): void {
  const descriptions = selections.flatMap(({ registry: { subscription, revoked } }) => {
    const locked = findLockEntry(subscription, lock);
    const findRevocation = createRevocationLookup(revoked);
    return (locked ? listLockedItems(locked) : []).flatMap((item) => {
      const revocation = findRevocation(item);
      return revocation ? `${subscription.name}:${item.id} (${revocation.reason})` : [];
    });
  });
  if (descriptions.length === 0) return;
  const remedy = home.scope === 'project' ? '`lessons sync --project --update`, and commit the lock' : '`lessons sync`';
  throw new LessonsError('revoked', `${home.lock} lists revoked items: ${descriptions.slice(0, 20).join(', ')}`, {
    hint: `Run ${remedy}.`,
  });
}
