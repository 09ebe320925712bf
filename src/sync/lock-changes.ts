// Compares a project's lock with the newest commits of its registries.
import { getItemKey, type ItemRef } from '../format/item.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import type { LockedRegistry } from '../home/lock.ts';
import type { Home, Workspace } from '../home/paths.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import type { Selection } from '../library/registries/select.ts';
import { listLockedItems } from '../store/install-record.ts';
import type { HomeReport } from './report.ts';
import { type HomeSyncOptions, withSyncState } from './resolve-sync-state.ts';

interface LockChange extends ItemRef {
  wasLocked: boolean;
  /** Undefined if the item leaves the lock. */
  next?: RegistryItem;
}

export function listLockChanges(locked: LockedRegistry | undefined, { items, registry }: Selection): LockChange[] {
  const lockedItems = new Map((locked ? listLockedItems(locked) : []).map((item) => [getItemKey(item), item]));
  const changes: LockChange[] = [];
  const findRevocation = createRevocationLookup(registry.revoked);
  for (const next of [...items].filter((item) => !findRevocation(item))) {
    const digest = lockedItems.get(getItemKey(next))?.digest;
    lockedItems.delete(getItemKey(next));
    if (digest !== next.digest) changes.push({ type: next.type, id: next.id, wasLocked: digest !== undefined, next });
  }
  return [...changes, ...[...lockedItems.values()].map(({ type, id }) => ({ type, id, wasLocked: true }))];
}

/** Sets `behind` on each registry of `report` whose items `--update` would change. The caller holds the mutex. */
export function markOutdatedLocks(
  workspace: Workspace,
  project: Home,
  report: HomeReport,
  { onProgress, advertisements }: HomeSyncOptions,
): Promise<void> {
  return withSyncState(
    workspace,
    project,
    { update: true, dryRun: true, onProgress, advertisements },
    async ({ selections, lock }) => {
      for (const selection of selections) {
        const { subscription, mirror, error } = selection.registry;
        const state = report.registries.find(({ name }) => name === subscription.name);
        const locked = lock.get(subscription.name);
        if (!state || state.error || !locked) continue;
        if (error) {
          state.warnings = [...(state.warnings ?? []), `cannot tell whether the lock is behind: ${error.message}`];
          continue;
        }
        const changes = listLockChanges(locked, selection).length;
        if (changes > 0) state.behind = { commit: mirror?.commit ?? null, changes };
      }
    },
  );
}
