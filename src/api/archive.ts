import { LessonsError } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import { createRevokedError } from '../format/revocation.ts';
import { readConfig } from '../home/config.ts';
import { editConfig } from '../home/edit-config.ts';
import { withHomeWriteLock } from '../home/homes.ts';
import { resolveWorkspace, type Workspace, type WorkspaceOptions } from '../home/paths.ts';
import { assertGuardsPreserved, planArchive } from '../library/guards/agent-check.ts';
import type { LibraryEntry } from '../library/library.ts';
import { withLibrary } from '../library/open-library.ts';
import { findRevocationReason } from '../library/revocations/revoked-items.ts';
import { isSameItem, reinstallInAllHomes, uninstallFromAllHomes } from '../sync/archived-items.ts';
import type { SyncedRef } from '../sync/report.ts';

export interface Archived extends ItemRef {
  source: string;
  status: string;
  /** Paths of the backups of edited copies that were uninstalled. */
  backups: string[];
  advice: string[];
}

/** Disables an item. A local file is marked as archived. A synced item is uninstalled from this machine. */
export async function archiveItem(id: string, options: WorkspaceOptions & { reason?: string } = {}): Promise<Archived> {
  const { reason } = options;
  const entry = await withLibrary(options, (library) => library.findEntry(id));
  const { registry } = entry.origin;
  if (registry === null) {
    await (await import('../capture/edit/archive-local.ts')).archiveLocalItem(entry, options);
    const advice =
      entry.item.type === 'skill' ? [`Hosts go on listing your own skill until you move ${entry.path} away.`] : [];
    return { ...toArchiveResult(entry, 'archived'), advice };
  }
  const item = { registry, type: entry.item.type, id: entry.item.id };
  const workspace = resolveWorkspace(options);
  await assertGuardsPreserved(workspace, planArchive(item, registry));
  await withHomeWriteLock(workspace, workspace.user, () => {
    const index = findArchivedIndex(workspace, item);
    if (index === -1 || reason) editConfig(workspace.user, [[['archived', index], { ...item, reason }]]);
  });
  const backups = await uninstallFromAllHomes(workspace, item);
  const advice = backups.map((path) => `Your version is kept at ${path}`);
  return { ...toArchiveResult(entry, 'archived'), backups, advice };
}

/** Undoes `archive`. It needs no network. */
export async function restoreItem(id: string, options: WorkspaceOptions = {}): Promise<Archived> {
  const entry = await withLibrary(options, (library) => library.findEntry(id));
  const { item, source, origin } = entry;
  const workspace = resolveWorkspace(options);
  const ref = origin.registry === null ? undefined : { registry: origin.registry, type: item.type, id: item.id };
  if (ref ? findArchivedIndex(workspace, ref) === -1 : item.status !== 'archived') {
    const hint = 'See `lessons list --status archived`.';
    throw new LessonsError('not-archived', `${source}:${item.id} was not archived here`, { hint });
  }
  const revocationReason = findRevocationReason(workspace, entry);
  if (revocationReason) throw createRevokedError({ ...item, source }, revocationReason);
  if (!ref) {
    await (await import('../capture/edit/archive-local.ts')).restoreLocalItem(entry, options);
    const restored = await withLibrary(options, (library) => library.findEntry(`${item.type}:${source}:${item.id}`));
    return toArchiveResult(entry, restored.item.status);
  }
  await withHomeWriteLock(workspace, workspace.user, () => {
    const index = findArchivedIndex(workspace, ref);
    if (index !== -1) editConfig(workspace.user, [[['archived', index], undefined]]);
  });
  const advice = (await reinstallInAllHomes(workspace, ref))
    ? [
        'Its latest version is held, so it is not installed yet. Read it with `lessons diff`, and run `lessons sync` to install.',
      ]
    : [];
  return { ...toArchiveResult(entry, entry.storedStatus ?? item.status), advice };
}

function toArchiveResult({ item: { type, id }, source }: LibraryEntry, status: string): Archived {
  return { type, id, source, status, backups: [], advice: [] };
}

function findArchivedIndex({ user }: Workspace, ref: SyncedRef): number {
  return readConfig(user).archived?.findIndex((other) => isSameItem(other, ref)) ?? -1;
}
