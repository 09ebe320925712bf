import { setTimeout as sleep } from 'node:timers/promises';
import { shareDueStats } from '../api/share-stats.ts';
import { syncRegistries } from '../api/sync.ts';
import { toFailure } from '../format/errors.ts';
import { writeBackgroundSync } from '../home/background-sync.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { withTriggerIndex } from '../library/trigger-index.ts';

/** A view built within the mtime resolution of its files counts as stale, and the next prompt would rebuild it. */
const MTIME_DELAY_MS = 50;

/** Syncs the user's subscriptions, shares usage that is due, and then compiles the triggers here so that no tool call waits for that. */
export async function syncInBackground(): Promise<void> {
  const workspace = resolveWorkspace();
  // A project's git settings must not apply.
  process.chdir(workspace.user.root);
  try {
    const [{ registries = [] } = {}] = (await syncRegistries({ unattended: true })).homes;
    const shareFailures = await shareDueStats(workspace);
    writeBackgroundSync(workspace.user, {
      errors: [
        ...registries.flatMap(({ name, error }) => (error ? [`${name}: ${error.message}`] : [])),
        ...shareFailures.map(({ registry, message }) => `shareStatsWeekly, ${registry}: ${message}`),
      ],
    });
  } catch (error) {
    writeBackgroundSync(workspace.user, { errors: [toFailure(error).message] });
  }
  await sleep(MTIME_DELAY_MS);
  await withTriggerIndex(workspace, 'checked', async () => {});
}
