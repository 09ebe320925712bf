import { existsSync, readdirSync, rmSync } from 'node:fs';
import { hasCode, ignoreMissingFile, LessonsError, toLessonsError } from '../format/errors.ts';
import { editConfig, removeSubscription, saveSubscription } from '../home/edit-config.ts';
import { writeHeldChanges } from '../home/held.ts';
import { getInstallRecordFile } from '../home/installed.ts';
import { type LockedRegistries, writeLock } from '../home/lock.ts';
import {
  getMirrorDirectory,
  getRegistriesDirectory,
  getRegistryStateDirectory,
  type Home,
  type Workspace,
} from '../home/paths.ts';
import { getRevokedItemsFile } from '../home/revoked-items.ts';
import { createLockEntry } from '../library/registries/lock-entries.ts';
import type { Registry } from '../library/registries/registry.ts';
import type { Selection } from '../library/registries/select.ts';
import { writeInstallRecord } from '../store/install-record.ts';
import { commitVerifiedMirror } from '../store/verified-mirror.ts';
import { applySync } from './apply.ts';
import { assertConfined } from './confine.ts';
import { describeDiscovery, explainChanges } from './discovery-report.ts';
import { updateGitignore } from './gitignore.ts';
import { SkillLinks } from './links.ts';
import type { Change, HomeReport, RegistryState } from './report.ts';
import { type HomeSyncOptions, type SyncState, withSyncState } from './resolve-sync-state.ts';
import { collectHeldChanges, planReviewedSync } from './reviewed-plan.ts';
import { describeStep, hasLocalChanges, isWrite, type Step } from './steps.ts';
import { openSyncMemo, type SyncMemo } from './sync-memo.ts';
import { appendToUpdateLog } from './update-log.ts';
import { resolveRequestedPolicy } from './update-policy.ts';

/** Syncs one home. The caller holds its mutex. */
export async function syncHome(workspace: Workspace, home: Home, options: HomeSyncOptions): Promise<HomeReport> {
  try {
    const memo = openSyncMemo(home, options);
    const report = await withSyncState(
      workspace,
      home,
      options,
      (state) => executeSync(workspace, home, state, options, memo),
      (registries) => memo?.findReport(registries),
    );
    if (options.isStatus && home.scope === 'project' && !options.offline && !options.noFetch)
      await (await import('./lock-changes.ts')).markOutdatedLocks(workspace, home, report, options);
    return report;
  } catch (error) {
    if (options.rebuild || !hasCode(error, 'damaged-cache')) throw error;
    return syncHome(workspace, home, { ...options, rebuild: true });
  }
}

async function executeSync(
  workspace: Workspace,
  home: Home,
  syncState: SyncState,
  options: HomeSyncOptions,
  memo: SyncMemo | undefined,
): Promise<HomeReport> {
  const { requested, installed, selections, target } = syncState;
  const { dryRun, frozen, onProgress } = options;
  const registries = selections.map(({ registry }) => registry);
  const links = new SkillLinks(home, workspace.user);
  if (home.scope === 'project')
    assertConfined(home, [...target.items.values(), ...installed.items.values()], links.dir);

  const revocationChanges = await revokeItems(workspace, home, syncState, options);
  await resolveRequestedPolicy(home, syncState, options);
  const plan = await planReviewedSync(home, syncState, options);
  const { planOptions, previouslyHeld, summary } = plan;
  let { steps } = plan;
  const held = dryRun ? previouslyHeld : await collectHeldChanges(home, syncState, options, plan);
  if (frozen) assertRestorable(steps, registries);
  if (!dryRun) {
    options.checkPlan?.(steps, syncState);
    if (requested && !frozen) saveSubscription(home, requested.subscription);
    if (options.vendor !== undefined) editConfig(home, [[['vendor'], options.vendor || undefined]]);
    if (options.unsubscribe) removeSubscription(home, options.unsubscribe);
    // Written before the mirrors change: `loadInstallRecord` treats a mirror without installed.json as a lost record.
    if (installed.isRebuilt || (registries.some(({ isFresh }) => isFresh) && !existsSync(getInstallRecordFile(home))))
      writeInstallRecord(home, installed);
    // Also written first, so that no interruption leaves an unreviewed version in a mirror without a record of it.
    await writeHeldChanges(home, held);
    for (const { subscription, mirror, isFresh } of registries)
      if (mirror && isFresh) commitVerifiedMirror(getMirrorDirectory(home, subscription.name), mirror);
    steps = await applySync(home, steps, installed, { ...planOptions, links, onProgress });
  }

  const linkChanges = links.ensure(installed.items.values(), { dryRun });
  if (!dryRun) {
    if (!frozen && !options.lockedOnly) saveLock(home, syncState);
    if (home.scope === 'project') updateGitignore(home, syncState, new Set(linkChanges.map(({ id }) => id)));
    deleteUnsubscribedState(home, planOptions.subscribed);
  }
  const changes = [
    ...revocationChanges,
    ...steps.flatMap((step) => describeStep(step) ?? []),
    ...target.changes,
    ...linkChanges,
  ];
  const isProject = home.scope === 'project';
  const states = selections.map((selection) => ({
    ...getRegistryState(selection),
    ...describeDiscovery(selection, isProject),
  }));
  const report = {
    scope: home.scope,
    dir: home.dir,
    registries: states,
    changes: explainChanges(changes, selections, isProject),
    ...(summary && { summary }),
  };
  const unattended = options.unattended === true;
  if (!dryRun) appendToUpdateLog(home, syncState, { report, held, previouslyHeld, unattended });
  // After any other step, the next plan or target state can differ from this one.
  const isSettled =
    steps.every((step) => isWrite(step) || step.action === 'record') &&
    revocationChanges.length + linkChanges.length + held.size === 0;
  if (!dryRun && isSettled)
    memo?.saveReport(syncState, { scope: home.scope, dir: home.dir, registries: states, changes: target.changes });
  return report;
}

async function revokeItems(
  workspace: Workspace,
  home: Home,
  syncState: SyncState,
  options: HomeSyncOptions,
): Promise<Change[]> {
  const hasRevocations = syncState.selections.some(({ registry }) => registry.revoked?.length);
  if (!hasRevocations && !existsSync(getRevokedItemsFile(home))) return [];
  const { applyRevocations, assertNoneRevoked } = await import('./revoke.ts');
  const changes = applyRevocations(workspace, home, syncState, options);
  if (options.frozen) assertNoneRevoked(home, syncState);
  return changes;
}

function assertRestorable(steps: Step[], registries: Registry[]): void {
  const failure = registries.find(({ error }) => error)?.error;
  if (failure) throw toLessonsError(failure);
  const blocked = steps.filter((step) => hasLocalChanges(step) || step.action === 'failed');
  const names = blocked
    .flatMap((step) => describeStep(step) ?? [])
    .map(({ registry, id, action }) => `${registry}:${id} (${action})`);
  if (names.length === 0) return;
  const hint = 'Nothing was changed. See `lessons diff ID`, or restore the locked version with `lessons reset ID`.';
  throw new LessonsError('not-frozen', `These differ from the lock: ${names.slice(0, 20).join(', ')}`, { hint });
}

function saveLock(home: Home, { lock, selections }: SyncState): void {
  const entries: LockedRegistries = new Map();
  for (const { registry, items } of selections) {
    const { name } = registry.subscription;
    const entry = registry.mirror ? createLockEntry(registry, items) : lock.get(name);
    if (entry) entries.set(name, entry);
  }
  if (entries.size > 0 || existsSync(home.lock)) writeLock(home, entries);
}

function deleteUnsubscribedState(home: Home, subscribed: ReadonlySet<string>): void {
  for (const name of ignoreMissingFile(() => readdirSync(getRegistriesDirectory(home))) ?? []) {
    if (!subscribed.has(name)) rmSync(getRegistryStateDirectory(home, name), { recursive: true, force: true });
  }
}

export function getRegistryState({ registry, items }: Selection): RegistryState {
  const { subscription, mirror, pin, error } = registry;
  const { name, source } = subscription;
  const commit = pin?.commit ?? mirror?.commit ?? null;
  return { name, source, commit, items: registry.items.length, selected: items.size, ...(error && { error }) };
}
