import { readConfig, type Subscription } from '../home/config.ts';
import { requireProject, withHomeWriteLock } from '../home/homes.ts';
import { readLock } from '../home/lock.ts';
import { type Home, listHomes, resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { isTrusted } from '../home/trust.ts';
import { createUnknownRegistryError } from '../library/registries/subscription.ts';
import { loadInstallRecord } from '../store/install-record.ts';
import { createSyncPlanCheck } from '../sync/guard-check.ts';
import { syncHome } from '../sync/sync-home.ts';
import type { SyncReport } from './sync.ts';

export interface RegistryListing extends Subscription {
  home: Home['scope'];
  commit: string | null;
  /** The number of installed items. */
  installed: number;
}

/** Returns the subscriptions, in order of precedence. */
export async function listRegistries(options: WorkspaceOptions = {}): Promise<RegistryListing[]> {
  return listHomes(resolveWorkspace(options)).flatMap((home) => {
    const lock = readLock(home);
    const items = [...loadInstallRecord(home).items.values()];
    return (readConfig(home).registries ?? []).map((subscription) => ({
      ...subscription,
      home: home.scope,
      commit: lock.get(subscription.name)?.commit ?? null,
      installed: items.filter(({ registry }) => registry === subscription.name).length,
    }));
  });
}

/** Unsubscribes, and uninstalls the registry's items. Edited items, the user's contributions and the source stay. */
export async function removeRegistry(
  name: string,
  options: WorkspaceOptions & { project?: boolean } = {},
): Promise<SyncReport> {
  const workspace = resolveWorkspace(options);
  const candidates = options.project ? [requireProject(workspace)] : listHomes(workspace).reverse();
  const home = candidates.find((candidate) => readConfig(candidate).registries?.some((other) => other.name === name));
  if (!home) throw createUnknownRegistryError(name);
  const checkPlan = await createSyncPlanCheck(workspace, home);
  const report = await withHomeWriteLock(workspace, home, () =>
    syncHome(workspace, home, { unsubscribe: name, cached: true, offline: true, noFetch: !isTrusted(home), checkPlan }),
  );
  const changes = report.changes.filter(
    ({ registry, action }) => registry === name || ['added', 'updated', 'held', 'failed'].includes(action),
  );
  const registries = report.registries.filter((other) => changes.some(({ registry }) => registry === other.name));
  return { dryRun: false, homes: [{ ...report, registries, changes }] };
}
