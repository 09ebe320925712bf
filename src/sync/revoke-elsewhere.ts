// Applies revocations to the homes that a command did not sync, such as a locked project in another directory.
import { existsSync } from 'node:fs';
import { toFailure } from '../format/errors.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import { readValidConfig, type Subscription } from '../home/config.ts';
import { listSyncedProjects, withHomeWriteLock } from '../home/homes.ts';
import type { InstalledItem } from '../home/installed.ts';
import { withMutex } from '../home/mutex.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { getMirrorDirectory } from '../home/paths.ts';
import { fetchRevocations, type RevocationRequest } from '../library/revocations/fetch-revocations.ts';
import { listSubscriptionTips, readKnownRevocations } from '../library/revocations/known-lists.ts';
import { loadInstallRecord } from '../store/install-record.ts';
import { readMirror } from '../store/mirror.ts';
import { createChange, type HomeReport } from './report.ts';
import { withSyncState } from './resolve-sync-state.ts';
import { getRegistryState } from './sync-home.ts';

interface SweepOptions extends Pick<RevocationRequest, 'advertisements' | 'unattended'> {
  /** Also reads the tips that only the other homes subscribe to. */
  fetchesLists: boolean;
}

const listSubscriptions = (home: Home): Subscription[] => readValidConfig(home).registries ?? [];

/** Returns a report for each home outside `syncedHomes` that had a revoked item. Changes nothing else in it. */
export async function revokeInOtherHomes(
  workspace: Workspace,
  syncedHomes: readonly Home[],
  options: SweepOptions,
): Promise<HomeReport[]> {
  const { user } = workspace;
  const homes = [user, ...listSyncedProjects(user)].filter(
    (home) => !syncedHomes.some(({ dir }) => dir === home.dir) && existsSync(home.config),
  );
  if (options.fetchesLists) await fetchOtherLists(user, syncedHomes, homes, options);
  const reports: HomeReport[] = [];
  for (const home of homes) {
    // The sync of a home whose install record cannot be read reports that.
    const report = await revokeInHome(workspace, home, options).catch(() => undefined);
    if (report) reports.push(report);
  }
  return reports;
}

/** Reads each tip once, and only for a subscription that a sync has fetched before. */
async function fetchOtherLists(
  user: Home,
  syncedHomes: readonly Home[],
  homes: readonly Home[],
  { advertisements }: SweepOptions,
): Promise<void> {
  const listKeys = (home: Home, subscription: Subscription): string[] =>
    listSubscriptionTips(home, subscription).map(({ key }) => key);
  const readKeys = new Set(
    syncedHomes.flatMap((home) => listSubscriptions(home).flatMap((entry) => listKeys(home, entry))),
  );
  const fetches = homes.flatMap((home) =>
    listSubscriptions(home).flatMap((subscription) => {
      const keys = listKeys(home, subscription);
      if (keys.every((key) => readKeys.has(key))) return [];
      if (!readMirror(getMirrorDirectory(home, subscription.name))?.source.startsWith(`${subscription.source}\n`))
        return [];
      for (const key of keys) readKeys.add(key);
      const request = { isStale: true, unattended: true, advertisements };
      return withMutex(home, () => fetchRevocations(user, home, { subscription, items: [] }, request));
    }),
  );
  await Promise.allSettled(fetches);
}

async function revokeInHome(
  workspace: Workspace,
  home: Home,
  { unattended }: SweepOptions,
): Promise<HomeReport | undefined> {
  const revokedItems = listInstalledRevokedItems(workspace.user, home);
  if (revokedItems.length === 0) return undefined;
  const isAffected = ({ name }: { name: string }): boolean => revokedItems.some(({ registry }) => registry === name);
  const { scope, dir } = home;
  try {
    const { applyRevocations } = await import('./revoke.ts');
    return await withHomeWriteLock(workspace, home, () =>
      withSyncState(workspace, home, { cached: true, offline: true }, async (syncState) => {
        const changes = applyRevocations(workspace, home, syncState, { unattended });
        const states = syncState.selections.map(getRegistryState).filter(isAffected);
        return { scope, dir, registries: states.map(({ error: _, ...state }) => state), changes };
      }),
    );
  } catch (error) {
    const detail = `revoked, but not removed: ${toFailure(error).message}`;
    const registries = listSubscriptions(home)
      .filter(isAffected)
      .map(({ name, source }) => ({ name, source, commit: null, items: 0, selected: 0 }));
    return { scope, dir, registries, changes: revokedItems.map((item) => createChange('failed', item, detail)) };
  }
}

function listInstalledRevokedItems(user: Home, home: Home): InstalledItem[] {
  return listSubscriptions(home).flatMap((subscription) => {
    const revoked = readKnownRevocations(user, home, subscription);
    const findRevocation = createRevocationLookup(revoked);
    const items = revoked.length > 0 ? [...loadInstallRecord(home).items.values()] : [];
    return items.filter((item) => item.registry === subscription.name && findRevocation(item));
  });
}
