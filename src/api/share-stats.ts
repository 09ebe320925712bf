import { type Failure, toFailure } from '../format/errors.ts';
import type { Workspace, WorkspaceOptions } from '../home/paths.ts';
import { readSettings } from '../home/settings.ts';
import { type SharedStats, shareUsage } from '../hook/stats/share.ts';
import { isSharedName, readShareRecords } from '../hook/stats/share-record.ts';
import { findUsageRegistry } from '../hook/stats/usage-registry.ts';
import { WEEK_MS } from '../hook/stats/weeks.ts';
import { withLibrary } from '../library/open-library.ts';
import { getRegistryIdentity } from '../sources/registry-identity.ts';

export type { SharedStats };

export interface ShareStatsOptions extends WorkspaceOptions {
  /** Defaults to the only subscription other than the starter. */
  registry?: string;
  /** Return what would be pushed, without using the network. */
  dryRun?: boolean;
}

/** Pushes this machine's weekly counts for a registry's items to its branch `lessons-usage`. */
export function shareStats({ registry, dryRun = false, ...options }: ShareStatsOptions = {}): Promise<SharedStats> {
  return withLibrary(options, (library) => shareUsage(library, findUsageRegistry(library.workspace, registry), dryRun));
}

/**
 * Shares with each registry of the setting `shareStatsWeekly` whose last share is a week old, and returns the failures.
 * A project chooses the names of its subscriptions, so one of those must first have been shared with by hand.
 */
export async function shareDueStats(workspace: Workspace): Promise<(Failure & { registry: string })[]> {
  const failures = [];
  for (const registry of readSettings(workspace).shareStatsWeekly) {
    try {
      const { home, source } = findUsageRegistry(workspace, registry);
      const sharedAt = readShareRecords(workspace.user)[getRegistryIdentity(source)]?.sharedAt;
      const isDue = sharedAt === undefined ? home.scope === 'user' : Math.abs(Date.now() - sharedAt) >= WEEK_MS;
      if (isDue) await shareStats({ cwd: workspace.cwd, userFolder: workspace.user.root, registry });
    } catch (error) {
      const failure = toFailure(error);
      // The name may be that of another project's subscription.
      if (failure.code !== 'unknown-registry' || !isSharedName(readShareRecords(workspace.user), registry))
        failures.push({ ...failure, registry });
    }
  }
  return failures;
}
