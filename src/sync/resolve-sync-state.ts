import { type Failure, LessonsError, toLessonsError } from '../format/errors.ts';
import { isRunByAgent } from '../home/agent.ts';
import { createArchivedPredicate, readConfig, type Subscription } from '../home/config.ts';
import type { InstallRecord } from '../home/installed.ts';
import { type LockedRegistries, readLock } from '../home/lock.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { fetchRegistry } from '../library/registries/fetch-registry.ts';
import { assertLockIsCurrent, findLockEntry, hasSameSelection, isLocked } from '../library/registries/lock-entries.ts';
import type { Progress, Registry } from '../library/registries/registry.ts';
import { assertEachMatches, listUnmatchedPatterns, type Selection, selectItems } from '../library/registries/select.ts';
import { fetchRevocations } from '../library/revocations/fetch-revocations.ts';
import type { FetchOptions } from '../sources/fetch.ts';
import { recoverInstallRecord } from './apply.ts';
import { offerSkillChoice, type SkillChooser } from './choose-skills.ts';
import type { Step } from './steps.ts';
import { type ResolvedRequest, resolveSubscriptionRequest, type SubscriptionRequest } from './subscribe.ts';
import { computeTargetState, type TargetState } from './target-state.ts';
import { recordVendoredItems } from './vendor.ts';

export type UpdatePolicy = NonNullable<Subscription['updates']>;

/** What a manual sync asks about before it installs code. */
export interface CodeConfirmation {
  /** The markdown summary of the whole sync. */
  summary: string;
  /** `REGISTRY:ID` of each item that can run code or grant a permission. */
  ids: string[];
  /** The registries that are no longer at the commit which `diff` showed. Absent if there are none. */
  movedRegistries?: string[];
}

export interface HomeSyncOptions extends Pick<FetchOptions, 'advertisements'> {
  /** Subscribes, or changes a subscription. Only that registry is then fetched. */
  request?: SubscriptionRequest;
  /** The name of a subscription to end. */
  unsubscribe?: string;
  /** Changes whether a project commits its synced items. */
  vendor?: boolean;
  update?: boolean;
  frozen?: boolean;
  offline?: boolean;
  dryRun?: boolean;
  /** Fetches only the registries that have no mirror. */
  cached?: boolean;
  /** The target state may then omit every other item, so it must not be used to plan their steps. */
  lessonId?: string;
  /** Reads no source, because the user has not trusted this home. */
  noFetch?: boolean;
  /** Skips each subscription that differs from its lock entry, and does not write the lock. */
  lockedOnly?: boolean;
  /** Rebuilds the mirrors. */
  rebuild?: boolean;
  /** Holds every change that its subscription's policy does not allow unattended. */
  holdExecutables?: boolean;
  /** With `dryRun`: reports the held changes as held, and whether a project's lock is behind. */
  isStatus?: boolean;
  /** Never prompts for credentials. */
  unattended?: boolean;
  /** Called before anything is written. It throws to reject the plan. */
  checkPlan?: (steps: readonly Step[], syncState: SyncState) => void;
  /** Called for a new subscription to many skills. */
  chooseSkills?: SkillChooser;
  /** Called for a new subscription of the user's that has no policy. */
  chooseUpdates?: (registry: string) => Promise<UpdatePolicy>;
  /** Called before code, or another commit than `diff` showed, is installed. If it returns false, the sync is cancelled or continues as an unattended one. */
  confirmCode?: (confirmation: CodeConfirmation) => Promise<boolean>;
  onProgress?: (progress: Progress) => void;
}

/** A home's target state and recorded state. */
export interface SyncState {
  lock: LockedRegistries;
  requested: ResolvedRequest | undefined;
  installed: InstallRecord;
  isVendored: boolean;
  selections: Selection[];
  target: TargetState;
}

const NOT_SYNCED: Failure = {
  code: 'not-synced',
  message: 'Nothing is fetched for a project until you sync in it',
  hint: 'Run `lessons sync`.',
};

const NOT_LOCKED: Failure = {
  code: 'lock-outdated',
  message: 'lessons.lock does not match this subscription in lessons.json',
  hint: 'Run `lessons sync`, and commit the lock.',
};

/**
 * Fetches the registries of `home` and calls `callback` with its sync state, unless `findMemoized` has the result for
 * the fetched registries. Changes no installed item.
 */
export async function withSyncState<T>(
  workspace: Workspace,
  home: Home,
  options: HomeSyncOptions,
  callback: (syncState: SyncState) => Promise<T>,
  findMemoized?: (registries: readonly Registry[]) => T | undefined,
): Promise<T> {
  const { request, frozen, offline, rebuild, unattended, onProgress } = options;
  const subscriptions = readConfig(home).registries?.filter(({ name }) => name !== options.unsubscribe) ?? [];
  const lock = readLock(home);
  const requested = request && resolveSubscriptionRequest(request, subscriptions, home, workspace.cwd);
  if (requested) {
    const index = subscriptions.findIndex(({ name }) => name === requested.subscription.name);
    subscriptions[index === -1 ? subscriptions.length : index] = requested.subscription;
  }
  if (frozen) assertLockIsCurrent(subscriptions, lock, home);

  const registries = await Promise.all(
    subscriptions.map(async (subscription): Promise<Registry> => {
      if (options.noFetch) return { subscription, items: [], error: NOT_SYNCED };
      const { source, isNew } = subscription === requested?.subscription ? requested : {};
      const isCurrent = options.cached || (requested !== undefined && subscription !== requested.subscription);
      const isPinned = frozen || (home.scope === 'project' && (isCurrent || !options.update));
      const locked = findLockEntry(subscription, lock);
      if (options.lockedOnly && !(locked && hasSameSelection(subscription, locked)))
        return { subscription, items: [], error: NOT_LOCKED };
      const pin = isPinned ? locked : undefined;
      return fetchRegistry(home, subscription, {
        source,
        isNew,
        pin,
        locked,
        isCurrent,
        lessonId: options.lessonId,
        offline,
        rebuild,
        unattended,
        advertisements: options.advertisements,
        onProgress,
      });
    }),
  );
  const registry = registries.find(({ subscription }) => subscription === requested?.subscription);
  if (registry?.error && !registry.mirror) throw toLessonsError(registry.error);
  if (registry)
    assertEachMatches([...(request?.only ?? []), ...(request?.include ?? []), ...(requested?.skills ?? [])], registry);
  if (registry && requested?.isNew && options.chooseSkills) await offerSkillChoice(registry, options.chooseSkills);
  await addRevocations(workspace, home, registries, requested, options);
  const memoized = findMemoized?.(registries);
  if (memoized) return memoized;

  const installed = recoverInstallRecord(home, { readOnly: options.dryRun });
  const wasVendored = home.scope === 'project' && Boolean(readConfig(home).vendor);
  if (wasVendored) recordVendoredItems(home, lock, installed);
  const isVendored = options.vendor ?? wasVendored;
  if (options.holdExecutables && home.scope === 'user') assertStillSubscribed(home, subscriptions, installed);
  try {
    const selections = registries.map(selectItems);
    for (const selection of selections.filter((other) => other.registry === registry)) {
      const unmatched = listUnmatchedPatterns(request?.except ?? [], selection.registry);
      selection.warnings = unmatched.map((pattern) => `--except "${pattern}" matches nothing`);
    }
    if (registries.some(({ mirror }) => !mirror)) keepLockedSkills(selections, lock);
    // One user's archive must not delete a committed file.
    const isArchived = frozen || isVendored ? () => false : createArchivedPredicate(workspace.user);
    // Only a manual sync of a registry removes an installed item that discovery now passes over.
    // The item may be a guard, so an agent's sync counts only if `checkPlan` or the lock decides the removal.
    const isUncheckedAgent = isRunByAgent() && !request && !frozen;
    const isManual = !options.holdExecutables && !options.cached && !options.unsubscribe && !isUncheckedAgent;
    const removesDropped = (name: string): boolean => isManual && (requested?.subscription.name ?? name) === name;
    const target = await computeTargetState(home, selections, installed, { isArchived, frozen, removesDropped });
    return await callback({ lock, requested, installed, isVendored, selections, target });
  } finally {
    for (const { items } of registries) for (const { bucket } of items) bucket.close();
  }
}

/** Sets the revocations of each of `registries`. A command for one registry reads only that registry's tip. */
async function addRevocations(
  { user }: Workspace,
  home: Home,
  registries: readonly Registry[],
  requested: ResolvedRequest | undefined,
  { offline, unattended, dryRun, advertisements, ...options }: HomeSyncOptions,
): Promise<void> {
  const addToRegistry = async (registry: Registry): Promise<void> => {
    const isRequested = registry.subscription === requested?.subscription;
    const cached = options.cached || options.noFetch || (requested && !isRequested) || registry.error === NOT_LOCKED;
    const request = {
      source: isRequested ? requested.source : undefined,
      cached,
      offline,
      unattended,
      dryRun,
      advertisements,
    };
    const { revoked, warnings } = await fetchRevocations(user, home, registry, request);
    Object.assign(registry, { revoked, revocationWarnings: warnings });
  };
  await Promise.all(registries.map(addToRegistry));
}

/** An emptied or truncated lessons.json is valid, and an unattended sync would uninstall every guard because of it. */
function assertStillSubscribed(home: Home, subscriptions: readonly Subscription[], { items }: InstallRecord): void {
  const names = new Set(subscriptions.map(({ name }) => name));
  const registry = [...items.values()].find((item) => !names.has(item.registry))?.registry;
  if (registry === undefined) return;
  const message = `${home.config} no longer lists "${registry}", and an unattended sync ends no subscription`;
  throw new LessonsError('bad-config', message, {
    hint: 'Restore the entry, or run `lessons sync` to uninstall its items.',
  });
}

/** Keeps every locked skill selected, because a registry that has no mirror may depend on it. */
function keepLockedSkills(selections: readonly Selection[], lock: LockedRegistries): void {
  for (const { registry, items } of selections) {
    const locked = findLockEntry(registry.subscription, lock);
    if (!locked || !hasSameSelection(registry.subscription, locked)) continue;
    for (const item of registry.items) if (item.type === 'skill' && isLocked(item, locked)) items.add(item);
  }
}
