// The guard check for changing or removing a subscription. An update that a registry publishes is its maintainers'
// decision, so an agent may install it.
import { isDeepStrictEqual } from 'node:util';
import { getItemKey } from '../format/item.ts';
import { isRunByAgent } from '../home/agent.ts';
import { readConfig } from '../home/config.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { listReachingPatterns } from '../library/registries/patterns.ts';
import type { HomeSyncOptions, SyncState } from './resolve-sync-state.ts';
import { isWrite, type Step } from './steps.ts';

/** Returns the `checkPlan` option of `syncHome`, or undefined if a person runs this process. */
export async function createSyncPlanCheck(workspace: Workspace, home: Home): Promise<HomeSyncOptions['checkPlan']> {
  if (!isRunByAgent()) return undefined;
  // Loaded lazily, because a person's sync needs neither the library nor the YAML parser.
  const { createGuardCheck, planInstall } = await import('../library/guards/agent-check.ts');
  const check = await createGuardCheck(workspace);
  return (steps, syncState) => {
    const requested = excludeUpstreamChanges(home, steps, syncState);
    const removed = requested.filter(({ action }) => action === 'remove').flatMap(({ recorded }) => recorded ?? []);
    const installed = requested.filter(isWrite).flatMap(({ expected }) => expected ?? []);
    check?.(planInstall(home, removed, installed));
  };
}

/**
 * A step is an upstream change if the subscription keeps its source, and the registry changed or deleted the item.
 * Among the items that share an id, the subscription's patterns choose, so new patterns account for a replacement.
 */
function excludeUpstreamChanges(home: Home, steps: readonly Step[], { selections }: SyncState): Step[] {
  const savedSubscriptions = readConfig(home).registries ?? [];
  const predicates = new Map<string, (step: Step, key: string) => boolean>();
  for (const { registry } of selections) {
    const { subscription, items, mirror } = registry;
    const saved = savedSubscriptions.find(({ name }) => name === subscription.name);
    if (saved?.source !== subscription.source || saved.path !== subscription.path) continue;
    const mirroredKeys = new Set(items.map(getItemKey));
    const passedOverKeys = new Set(mirror?.discovery?.passedOver.map(getItemKey));
    const hasNewPatterns = !isDeepStrictEqual(listReachingPatterns(saved), listReachingPatterns(subscription));
    predicates.set(subscription.name, ({ expected }, key) =>
      expected ? !(hasNewPatterns && passedOverKeys.has(key)) : !mirroredKeys.has(key) && !passedOverKeys.has(key),
    );
  }
  return steps.filter((step) => {
    const { recorded } = step;
    return !recorded || !predicates.get(recorded.registry)?.(step, getItemKey(recorded));
  });
}
