// Decides which steps of a plan a command may not accept on the user's behalf. docs/updates.md states the rules.
import { LessonsError } from '../format/errors.ts';
import { getItemKey } from '../format/item.ts';
import { isRunByAgent } from '../home/agent.ts';
import { readConfig, type Subscription } from '../home/config.ts';
import { getHeldKey, type HeldChanges } from '../home/held.ts';
import type { ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { findLockEntry, hasSameSelection, isLocked } from '../library/registries/lock-entries.ts';
import { selectItems } from '../library/registries/select.ts';
import { STARTER } from '../library/registries/subscription.ts';
import type { HomeSyncOptions, SyncState, UpdatePolicy } from './resolve-sync-state.ts';
import type { Step } from './steps.ts';

export type StepVersions = Pick<Step, 'expected' | 'recorded' | 'actual'>;

/** Returns true if the policy applies to a step, because no person is reviewing it. */
export type HoldScope = (step: StepVersions) => boolean;

export const getStepItem = ({ expected, recorded }: StepVersions): ItemVersion => (expected ?? recorded) as ItemVersion;

/** A project's lock is reviewed in a pull request, so only its code is held. */
export function getUpdatePolicy(home: Home, { updates, source }: Subscription): UpdatePolicy {
  if (home.scope === 'project') return 'auto';
  return updates ?? (source === STARTER.source ? 'auto' : 'review');
}

/** Sets `updates` of the requested subscription, by asking if it is new. Throws if an agent would end its review. */
export async function resolveRequestedPolicy(
  home: Home,
  { requested, selections }: SyncState,
  { request, chooseUpdates }: HomeSyncOptions,
): Promise<void> {
  if (!requested) return;
  const { subscription, isNew } = requested;
  const saved = readConfig(home).registries?.find(({ name }) => name === subscription.name);
  if (home.scope === 'project') {
    const selection = selections.find(({ registry }) => registry.subscription.name === subscription.name);
    const warning = '--updates is not saved for a project, whose lock moves only with --update';
    if (request?.updates && selection) selection.warnings = [...(selection.warnings ?? []), warning];
  } else if (request?.updates) {
    if (request.updates === 'auto' && saved && getUpdatePolicy(home, saved) === 'review' && isRunByAgent())
      throw new LessonsError('needs-person', `Only a person can end the review of updates from ${subscription.name}`, {
        hint: 'Nothing was changed. Ask the user to run this command in a terminal of their own.',
      });
    subscription.updates = request.updates;
  } else if (!isNew && saved?.updates) subscription.updates = saved.updates;
  else if (isNew && chooseUpdates && subscription.source !== STARTER.source)
    subscription.updates = await chooseUpdates(subscription.name);
}

export function createHoldScope(home: Home, state: SyncState, options: HomeSyncOptions, held: HeldChanges): HoldScope {
  if (options.holdExecutables) return () => true;
  const isAgent = isRunByAgent();
  const name = state.requested?.subscription.name ?? options.unsubscribe;
  // An unattended sync moves a user's lock, so `frozen` does not imply that anyone has reviewed it.
  const keepsHeld = options.isStatus || isAgent || (options.frozen && home.scope === 'user');
  const isUpdateByAgent = isAgent && !options.frozen && !state.isVendored ? createUpdatePredicate(state) : undefined;
  return (step) => {
    const item = getStepItem(step);
    const isOtherRegistry = name !== undefined && item.registry !== name;
    if (held.has(getHeldKey(item)) && (keepsHeld || isOtherRegistry)) return true;
    if (isOtherRegistry && home.scope === 'user') return !isCausedByRegistry(step, name, state);
    return isUpdateByAgent?.(item) ?? false;
  };
}

/** Returns true if the step installs a new dependency, or replaces a skill of the registry `name`. */
function isCausedByRegistry(
  { expected, recorded }: StepVersions,
  name: string,
  { lock, selections }: SyncState,
): boolean {
  if (!expected) return false;
  const selection = selections.find(({ registry }) => registry.subscription.name === expected.registry);
  const [itemLock, requestedLock] = [lock.get(expected.registry), lock.get(name)];
  const isNewDependency = itemLock !== undefined && !isLocked(expected, itemLock) && !selection?.includes(expected);
  return (
    isNewDependency || (recorded?.registry === name && requestedLock !== undefined && isLocked(recorded, requestedLock))
  );
}

/** The predicate is false for the items of a first install, and for those that only new patterns select. */
function createUpdatePredicate({ selections, installed, lock }: SyncState): (item: ItemVersion) => boolean {
  const installedNames = new Set([...installed.items.values()].map(({ registry }) => registry));
  const predicates = new Map<string, (item: ItemVersion) => boolean>();
  for (const { registry } of selections) {
    const { subscription } = registry;
    const locked = findLockEntry(subscription, lock);
    if (!locked || !installedNames.has(subscription.name)) continue;
    if (hasSameSelection(subscription, locked)) {
      predicates.set(subscription.name, () => true);
      continue;
    }
    const { only, except, include } = locked;
    const { items } = selectItems({ ...registry, subscription: { ...subscription, only, except, include } });
    const selectedKeys = new Set([...items].map(getItemKey));
    predicates.set(subscription.name, (item) => isLocked(item, locked) || selectedKeys.has(getItemKey(item)));
  }
  return (item) => predicates.get(item.registry)?.(item) ?? false;
}
