import { existsSync } from 'node:fs';
import { LessonsError } from '../format/errors.ts';
import { readConfig } from '../home/config.ts';
import { hasSubscriptions, pruneUnusedCaches, requireProject } from '../home/homes.ts';
import { withMutex } from '../home/mutex.ts';
import { type Home, listHomes, resolveWorkspace, type Workspace, type WorkspaceOptions } from '../home/paths.ts';
import { replaceStamp } from '../home/stamp.ts';
import { isTrusted, trustProject } from '../home/trust.ts';
import type { Progress } from '../library/registries/registry.ts';
import { STARTER } from '../library/registries/subscription.ts';
import { reconcileProposals, sendQueuedProposals } from '../propose/after-sync.ts';
import type { QueueResult } from '../propose/queue.ts';
import type { SkillChooser } from '../sync/choose-skills.ts';
import { createSyncPlanCheck } from '../sync/guard-check.ts';
import { withCacheInvalidation } from '../sync/invalidate-caches.ts';
import { migrateMovedProject } from '../sync/moved-project.ts';
import type { HomeReport } from '../sync/report.ts';
import type { HomeSyncOptions } from '../sync/resolve-sync-state.ts';
import { revokeInOtherHomes } from '../sync/revoke-elsewhere.ts';
import { copyMainMirrors } from '../sync/shared-downloads.ts';
import type { SubscriptionRequest } from '../sync/subscribe.ts';
import { syncHome } from '../sync/sync-home.ts';
import { assertVendorChangeAllowed } from '../sync/vendor.ts';

export interface SyncOptions
  extends WorkspaceOptions,
    SubscriptionRequest,
    Pick<HomeSyncOptions, 'chooseUpdates' | 'confirmCode'> {
  /** Syncs only the project's home. */
  project?: boolean;
  /** Whether the project commits its synced items instead of ignoring them. Needs `project`, and is remembered. */
  vendor?: boolean;
  /** Updates a project's lock to the latest commits. */
  update?: boolean;
  /** Installs exactly the locked content, or fails. */
  frozen?: boolean;
  offline?: boolean;
  dryRun?: boolean;
  /** Syncs only the user's existing subscriptions or, with `project`, a trusted project's lock. Holds what the update policy does not allow. */
  unattended?: boolean;
  /** Called on the first sync of a source with over 50 skills, unless the request has patterns. */
  chooseSkills?: SkillChooser;
  onProgress?: (progress: Progress) => void;
}

export interface SyncReport {
  dryRun: boolean;
  homes: HomeReport[];
  /** The results of sending the proposals that were queued while offline. Absent if there were none. */
  proposals?: QueueResult[];
}

/**
 * Installs the subscribed registries, after subscribing to `source` if there is one. A registry that cannot be
 * fetched has an `error` in the report; a requested registry that has no mirror throws.
 */
export function syncRegistries(options: SyncOptions = {}): Promise<SyncReport> {
  return syncHomes(options, { isStatus: false });
}

async function syncHomes(options: SyncOptions, { isStatus }: { isStatus: boolean }): Promise<SyncReport> {
  const { update, frozen, offline, dryRun = false, unattended, chooseSkills, onProgress } = options;
  const workspace = resolveWorkspace(options);
  const request = getSubscriptionRequest(options);
  const hasRequest = request !== undefined;
  if (frozen && update) throw new LessonsError('usage', '--frozen and --update contradict each other');
  await assertVendorChangeAllowed(workspace, options);
  const hint = 'Run `lessons sync` without --frozen.';
  if (frozen && !listHomes(workspace).some((home) => existsSync(home.lock)))
    throw new LessonsError('lock-outdated', 'There is no lessons.lock here', { hint });

  const lockedOnly = unattended && options.project;
  if (lockedOnly && update) throw new LessonsError('usage', "--unattended never updates a project's lock");
  const commonSettings = {
    vendor: options.vendor,
    lockedOnly,
    update,
    frozen,
    offline,
    dryRun,
    unattended,
    holdExecutables: unattended,
    isStatus,
    advertisements: new Map(),
    chooseSkills,
    chooseUpdates: options.chooseUpdates,
    confirmCode: options.confirmCode,
    onProgress,
  };
  const homes: HomeReport[] = [];
  const syncedHomes = listHomesToSync(workspace, options, hasRequest);
  for (const home of syncedHomes) {
    const checkPlan = hasRequest && !dryRun ? await createSyncPlanCheck(workspace, home) : undefined;
    const runSync = async (): Promise<HomeReport> => {
      const starter = !request && needsStarter(home, homes, options) ? { source: STARTER.source } : undefined;
      const isUntrusted = !isTrusted(home);
      if (home.scope === 'project' && !dryRun && !isUntrusted) {
        migrateMovedProject(home, workspace.user);
        copyMainMirrors(home);
      }
      const settings = { ...commonSettings, noFetch: isUntrusted && !request, request: request ?? starter, checkPlan };
      return reconcileProposals(workspace, home, await syncHome(workspace, home, settings), settings);
    };
    const onWait = (): void => onProgress?.({ phase: 'waiting' });
    if (home.scope === 'project' && !dryRun && !unattended) grantTrust(workspace, home);
    if (dryRun) homes.push(await withMutex(home, runSync, onWait));
    else homes.push(await withMutex(home, () => withCacheInvalidation(workspace.user, home, runSync), onWait));
  }
  if (workspace.project && !hasRequest && !dryRun && !unattended) grantTrust(workspace, workspace.project);
  const fetchesLists = !hasRequest && !options.project && !offline && !frozen;
  const { advertisements } = commonSettings;
  if (!dryRun)
    homes.push(...(await revokeInOtherHomes(workspace, syncedHomes, { fetchesLists, unattended, advertisements })));
  if (!dryRun) pruneUnusedCaches(workspace.user);
  const proposals = dryRun || unattended || offline || frozen ? [] : await sendQueuedProposals(workspace);
  return { dryRun, homes, ...(proposals.length > 0 && { proposals }) };
}

function grantTrust({ user }: Workspace, project: Home): void {
  const wasTrusted = isTrusted(project);
  trustProject(project);
  if (!wasTrusted) replaceStamp(user);
}

/** Returns the plan that `sync` would execute, with held changes as `held`. Nothing is fetched for a project in which it has never run. */
export async function getSyncStatus(
  options: WorkspaceOptions & Pick<SyncOptions, 'project' | 'offline' | 'onProgress'> = {},
): Promise<SyncReport> {
  return syncHomes({ ...options, dryRun: true }, { isStatus: true });
}

function getSubscriptionRequest(options: SyncOptions): SubscriptionRequest | undefined {
  const { source, name, path, only, except, include, skill, updates, unattended } = options;
  if (path !== undefined && source === undefined) throw new LessonsError('usage', '--path needs a source');
  if ([source, name, only, except, include, skill, updates].every((value) => value === undefined)) return undefined;
  if (unattended) throw new LessonsError('usage', '--unattended never subscribes, or changes a subscription');
  return { source, name, path, only, except, include, skill, updates };
}

function listHomesToSync(workspace: Workspace, { project, unattended }: SyncOptions, hasRequest: boolean): Home[] {
  if (project && unattended && !isTrusted(requireProject(workspace))) {
    const hint = 'Run `lessons sync` in it once.';
    throw new LessonsError('not-synced', '--unattended installs only for a project that you have synced', { hint });
  }
  if (project) return [requireProject(workspace)];
  if (unattended) return [workspace.user];
  return !hasRequest && workspace.project && hasSubscriptions(workspace.project)
    ? [workspace.project, workspace.user]
    : [workspace.user];
}

/** Returns true for the first sync of a user who has no subscription in any home. */
function needsStarter(home: Home, reports: HomeReport[], { frozen, unattended }: SyncOptions): boolean {
  const hasOthers = reports.some(({ registries }) => registries.length > 0);
  return home.scope === 'user' && !frozen && !unattended && !hasOthers && readConfig(home).registries === undefined;
}
