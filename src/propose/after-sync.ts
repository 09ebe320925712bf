// The proposal steps of sync. Without proposals, each lists one directory and loads no further code.

import { listProposalFiles, listSyncedHomes } from '../home/homes.ts';
import type { Home, Workspace } from '../home/paths.ts';
import type { HomeReport } from '../sync/report.ts';
import type { HomeSyncOptions } from '../sync/resolve-sync-state.ts';
import type { QueueResult } from './queue.ts';

/** Sends the proposals that `share` queued. Only a manual sync may call it. */
export async function sendQueuedProposals(workspace: Workspace): Promise<QueueResult[]> {
  const results: QueueResult[] = [];
  for (const home of listSyncedHomes(workspace)) {
    if (listProposalFiles(home).length > 0)
      results.push(...(await (await import('./queue.ts')).sendQueue(workspace, home)));
  }
  return results;
}

/** Leaves one copy of each contribution that a sync has just found merged. The caller holds the home's mutex. */
export async function reconcileProposals(
  workspace: Workspace,
  home: Home,
  report: HomeReport,
  options: HomeSyncOptions,
): Promise<HomeReport> {
  if (options.frozen || options.noFetch || listProposalFiles(home).length === 0) return report;
  return (await import('./reconcile-merged.ts')).reconcileMerged(workspace, home, report, options);
}
