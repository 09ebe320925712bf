// Archiving applies to the whole machine, so it uninstalls and reinstalls an item in every synced home.
import { existsSync } from 'node:fs';
import { LessonsError } from '../format/errors.ts';
import { getHeldKey, readHeldChanges, writeHeldChanges } from '../home/held.ts';
import { listSyncedProjects, withHomeWriteLock } from '../home/homes.ts';
import { getInstallPath, type InstalledItem } from '../home/installed.ts';
import { getMirrorDirectory, type Home, type Workspace } from '../home/paths.ts';
import { applySync, recoverInstallRecord } from './apply.ts';
import type { SyncedRef } from './report.ts';
import { createApplyOptions, resetItem } from './reset-item.ts';
import { type SyncState, withSyncState } from './resolve-sync-state.ts';
import { describeStep, planStep } from './steps.ts';

/** Returns the paths of the backups of edited copies. */
export async function uninstallFromAllHomes(workspace: Workspace, ref: SyncedRef): Promise<string[]> {
  const backups: string[] = [];
  await updateHomes(workspace, ref.registry, async (home) => {
    const installed = recoverInstallRecord(home);
    const item = [...installed.items.values()].find((other) => isSameItem(other, ref));
    if (!item) return;
    // An adopted copy would be released and would still fire. Marked as edited, it is moved to a backup.
    if (item.adopted) installed.items.set(getInstallPath(item), markEdited(item));
    const backup = await resetItem(home, undefined, installed, item, createApplyOptions(home, item, workspace));
    if (backup) backups.push(backup);
  });
  return backups;
}

/** Returns true if a home holds the registry's version, and so does not install it. */
export async function reinstallInAllHomes(workspace: Workspace, ref: SyncedRef): Promise<boolean> {
  let isHeld = false;
  const reinstall = async (home: Home, state: SyncState): Promise<void> => {
    const { target, installed } = state;
    const [installPath, expected] = [...target.items].find(([, item]) => isSameItem(item, ref)) ?? [];
    if (!installPath || !expected) return;
    const { findUnreviewedReason } = await import('./unreviewed.ts');
    const reason = findUnreviewedReason(home, state, installPath, { wasArchived: true });
    if (reason) {
      isHeld = true;
      const held = readHeldChanges(home);
      const change = held.get(getHeldKey(ref));
      if (change) await writeHeldChanges(home, held.set(getHeldKey(ref), { ...change, isBlocked: undefined }));
      return;
    }
    const options = createApplyOptions(home, expected, workspace);
    const step = planStep(home, { installPath, expected, recorded: installed.items.get(installPath) }, options);
    const [result] = await applySync(home, [step], installed, options);
    if (result?.action === 'failed' || result?.action === 'clash')
      throw new LessonsError('restore-failed', `${installPath}: ${describeStep(result)?.detail}`);
    options.links.ensure([expected]);
  };
  // Unlike a skill, a lesson has no name that another item can take, and is no dependency.
  const lessonId = ref.type === 'lesson' ? ref.id : undefined;
  await updateHomes(workspace, ref.registry, (home) =>
    withSyncState(workspace, home, { cached: true, offline: true, lessonId }, (state) => reinstall(home, state)),
  );
  return isHeld;
}

export const isSameItem = (a: SyncedRef, b: SyncedRef): boolean =>
  a.registry === b.registry && a.type === b.type && a.id === b.id;

function markEdited({ adopted: _, files, ...item }: InstalledItem): InstalledItem {
  return { ...item, files: files.map(({ signature: __, ...file }) => ({ ...file, sha256: '' })) };
}

/** Calls `update`, under the write lock, for each home that has a mirror of `registry`. */
async function updateHomes(
  workspace: Workspace,
  registry: string,
  update: (home: Home) => Promise<void>,
): Promise<void> {
  for (const home of [workspace.user, ...listSyncedProjects(workspace.user)]) {
    if (existsSync(home.config) && existsSync(getMirrorDirectory(home, registry)))
      await withHomeWriteLock(workspace, home, () => update(home));
  }
}
