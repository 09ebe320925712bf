import { LessonsError } from '../format/errors.ts';
import { getHeldKey, type HeldChange, type HeldChanges, isHeldListComplete, readHeldChanges } from '../home/held.ts';
import type { Home } from '../home/paths.ts';
import { getLockedDigest } from '../library/registries/lock-entries.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import type { HomeSyncOptions, SyncState } from './resolve-sync-state.ts';
import { isWrite, type PlanOptions, planSync, type Step } from './steps.ts';
import { createHoldScope, getStepItem, type HoldScope } from './update-policy.ts';

export interface ReviewedPlan {
  steps: Step[];
  planOptions: PlanOptions;
  /** The held changes before this sync. */
  previouslyHeld: HeldChanges;
  /** Markdown. Absent if nothing arrives, and in an unattended sync. */
  summary?: string;
}

export async function planReviewedSync(home: Home, state: SyncState, options: HomeSyncOptions): Promise<ReviewedPlan> {
  const previouslyHeld = readHeldChanges(home);
  const subscribed = new Set(state.selections.map(({ registry }) => registry.subscription.name));
  const baseOptions = { subscribed, verifyContent: options.frozen };
  const steps = planSync(home, state.target, state.installed, baseOptions);
  // The policy check and the summary need the YAML parser, so they are loaded only if an item changes.
  const changingSteps = steps.filter(({ action }) => !['record', 'adopt', 'edited', 'failed'].includes(action));
  const applyPolicy = async (isInScope: HoldScope): Promise<ReviewedPlan> => {
    if (!changingSteps.some(isInScope)) return { steps, planOptions: baseOptions, previouslyHeld };
    const checkPolicy = (await import('./hold.ts')).createPolicyCheck(home, state, previouslyHeld);
    const getHoldReason = (step: Step): string | undefined => (isInScope(step) ? checkPolicy(step) : undefined);
    const planOptions = { ...baseOptions, getHoldReason };
    return { steps: planSync(home, state.target, state.installed, planOptions), planOptions, previouslyHeld };
  };
  const plan = await applyPolicy(createHoldScope(home, state, options, previouslyHeld));
  if (options.holdExecutables || options.unsubscribe) return plan;

  const isHeldListUnknown = !isHeldListComplete(home);
  const isUnreviewed = (step: Step): boolean => {
    const item = getStepItem(step);
    const lockedDigest = getLockedDigest(state.lock, item);
    return isHeldListUnknown || previouslyHeld.has(getHeldKey(item)) || lockedDigest !== step.expected?.digest;
  };
  // Once it has been shown, `reset` may install a change that a local edit blocks.
  const isShown = (step: Step): boolean =>
    isWrite(step) || step.action === 'remove'
      ? step.expected?.digest !== step.recorded?.digest
      : ['conflict', 'clash'].includes(step.action) && !step.holdReason && isUnreviewed(step);
  const shownSteps = plan.steps.filter(isShown);
  const movesLock = home.scope === 'project' && options.update === true;
  if (shownSteps.length === 0 && !movesLock) return plan;
  const { getRegistryCommit, summarizeSteps, summarizeLockUpdate } = await import('./incoming-summary.ts');
  const incoming = await summarizeSteps(home, state, shownSteps);
  const summary = movesLock ? await summarizeLockUpdate(home, state, options) : incoming.summary;
  const { confirmCode } = options;
  if (options.dryRun) return { ...plan, summary };
  const { clearDiffedCommit, hasMovedSinceDiff } = await import('./diffed-commit.ts');
  const shownNames = new Set(shownSteps.map((step) => getStepItem(step).registry));
  const movedRegistries = state.selections.flatMap(({ registry }) => {
    const { name } = registry.subscription;
    return shownNames.has(name) && hasMovedSinceDiff(home, name, getRegistryCommit(registry)) ? name : [];
  });
  const confirmation = { summary: summary ?? '', ids: incoming.ids, ...(movedRegistries[0] && { movedRegistries }) };
  if (!confirmCode || incoming.ids.length + movedRegistries.length === 0 || (await confirmCode(confirmation))) {
    for (const name of shownNames) clearDiffedCommit(home, name);
    return { ...plan, summary };
  }
  if (movesLock || options.frozen || state.requested?.isNew)
    throw new LessonsError('cancelled', `Cancelled; nothing was installed in ${home.dir}`);
  return { ...(await applyPolicy(() => true)), summary };
}

/** Returns the changes that are held after `steps` were executed. */
export async function collectHeldChanges(
  home: Home,
  state: SyncState,
  options: HomeSyncOptions,
  { steps, previouslyHeld }: Pick<ReviewedPlan, 'steps' | 'previouslyHeld'>,
): Promise<HeldChanges> {
  const { selections, target } = state;
  const changes: HeldChange[] = [];
  for (const step of steps.filter(({ holdReason }) => holdReason)) {
    const { registry, type, id } = getStepItem(step);
    const [digest, reason] = [step.expected?.digest ?? null, step.holdReason as string];
    const isBlocked = step.action !== 'held' || undefined;
    changes.push({ registry, type, id, digest, reason, isBlocked, installed: step.recorded });
  }
  for (const { action, registry, type, id, detail = '' } of target.changes)
    if (action === 'held') changes.push({ registry, type, id, digest: null, reason: detail });
  // Without a mirror, nothing was planned for the registry.
  for (const { subscription } of selections.map(({ registry }) => registry).filter(({ mirror }) => !mirror))
    changes.push(...[...previouslyHeld.values()].filter(({ registry }) => registry === subscription.name));
  changes.push(...(await listArchivedChanges(home, state, options, previouslyHeld)));
  return new Map(changes.map((change) => [getHeldKey(change), change]));
}

/** An archived item has no step, yet `restore` would install its newest version. */
async function listArchivedChanges(
  home: Home,
  state: SyncState,
  options: HomeSyncOptions,
  previouslyHeld: HeldChanges,
): Promise<HeldChange[]> {
  if (state.target.archived.length === 0) return [];
  const isInScope = createHoldScope(home, state, options, previouslyHeld);
  const isUnreviewed = (item: RegistryItem): boolean =>
    previouslyHeld.has(getHeldKey(item)) ||
    (getLockedDigest(state.lock, item) !== item.digest && isInScope({ expected: item }));
  const items = state.target.archived.filter(isUnreviewed);
  if (items.length === 0) return [];
  const checkPolicy = (await import('./hold.ts')).createPolicyCheck(home, state, previouslyHeld);
  return items.flatMap((item): HeldChange[] => {
    const { registry, type, id, digest } = item;
    const reason = previouslyHeld.get(getHeldKey(item))?.reason ?? checkPolicy({ expected: item });
    return reason ? [{ registry, type, id, digest, reason, isBlocked: true }] : [];
  });
}
