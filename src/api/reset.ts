import { LessonsError } from '../format/errors.ts';
import { getInstallPath } from '../home/installed.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { createGuardCheck, planInstall } from '../library/guards/agent-check.ts';
import type { SyncedRef } from '../sync/report.ts';
import { createApplyOptions, resetItem } from '../sync/reset-item.ts';
import { type SyncedItemOptions, withSyncedItem } from '../sync/synced-item.ts';
import { findUnreviewedReason } from '../sync/unreviewed.ts';

type ResetResult = SyncedRef & { backup: string | null };

/** Backs up the local changes to a synced item, and then discards them. */
export async function resetSyncedItem(id: string, options: SyncedItemOptions = {}): Promise<ResetResult> {
  const workspace = resolveWorkspace(options);
  const checkGuards = await createGuardCheck(workspace);
  return withSyncedItem(id, options, async ({ home, item, expected, state }) => {
    const holdReason = findUnreviewedReason(home, state, getInstallPath(item));
    if (holdReason) {
      const hint = 'Read it with `lessons diff ID`, and accept it with `lessons sync`. Nothing was changed.';
      throw new LessonsError('held', `The registry's version of ${item.id} is held: ${holdReason}`, { hint });
    }
    checkGuards?.(planInstall(home, [item], expected ? [expected] : []));
    const applyOptions = createApplyOptions(home, item, workspace);
    const backup = await resetItem(home, expected, state.installed, item, applyOptions);
    if (expected) applyOptions.links.ensure([expected]);
    return { backup };
  });
}
