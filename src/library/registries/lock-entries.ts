// Creates lock entries, and compares them with subscriptions and mirrors.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { LessonsError } from '../../format/errors.ts';
import { compareItems, getItemKey, type ItemRef, type ItemType } from '../../format/item.ts';
import { createRevocationLookup } from '../../format/revocation.ts';
import type { Subscription } from '../../home/config.ts';
import type { LockedRegistries, LockedRegistry } from '../../home/lock.ts';
import type { Home } from '../../home/paths.ts';
import type { Registry, RegistryItem } from './registry.ts';

/** Returns the lock entry of `subscription`, or undefined if its source has changed. */
export function findLockEntry(subscription: Subscription, lock: LockedRegistries): LockedRegistry | undefined {
  const locked = lock.get(subscription.name);
  return locked?.source === subscription.source && locked.path === subscription.path ? locked : undefined;
}

export function hasSameSelection(subscription: Subscription, pin: LockedRegistry): boolean {
  return (['only', 'except', 'include'] as const).every((key) =>
    isDeepStrictEqual(subscription[key] ?? [], pin[key] ?? []),
  );
}

export function isLocked({ type, id }: ItemRef, pin: LockedRegistry): boolean {
  return Object.hasOwn(pin[`${type}s`], id);
}

export function getLockedDigest(lock: LockedRegistries, item: ItemRef & { registry: string }): string | undefined {
  return lock.get(item.registry)?.[`${item.type}s`][item.id];
}

/** Returns the items that `pin` locks and that `registry` lacks or has with a different digest. */
export function listLockMismatches(registry: Registry): (ItemRef & { digest: string })[] {
  if (!registry.pin) return [];
  const { subscription, mirror, items, pin } = registry;
  const digests = new Map(items.map((item) => [getItemKey(item), item.digest]));
  // New patterns can select another item with a locked id, or drop a passed-over one.
  const passedOver = hasSameSelection(subscription, pin) ? [] : (mirror?.discovery?.passedOver ?? []);
  const reselectable = new Set(passedOver.map(getItemKey));
  return (['lesson', 'skill'] as const)
    .flatMap((type) => Object.entries(pin[`${type}s`]).map(([id, digest]) => ({ type, id, digest })))
    .filter((item) => digests.get(getItemKey(item)) !== item.digest && !reselectable.has(getItemKey(item)));
}

/** A revoked item stays in a lock until the lock moves, so that withdrawing the revocation restores it. */
export function createLockEntry(
  { subscription, mirror, pin, revoked }: Registry,
  selected: Set<RegistryItem>,
): LockedRegistry {
  const { source, path, only, except, include } = subscription;
  const findRevocation = createRevocationLookup(revoked);
  const sorted = [...selected]
    .filter((item) => !findRevocation(item) || (pin && isLocked(item, pin)))
    .sort(compareItems);
  const digests = (type: ItemType): Record<string, string> =>
    Object.fromEntries(sorted.filter((item) => item.type === type).map(({ id, digest }) => [id, digest]));
  const commit = pin ? pin.commit : (mirror?.commit ?? null);
  return { source, path, only, except, include, commit, lessons: digests('lesson'), skills: digests('skill') };
}

export function assertLockIsCurrent(subscriptions: readonly Subscription[], lock: LockedRegistries, home: Home): void {
  const hint = 'Run `lessons sync` without --frozen, and commit the lock.';
  if (!existsSync(home.lock) && (subscriptions.length > 0 || (home.scope === 'project' && !existsSync(home.config))))
    throw new LessonsError('lock-outdated', `There is no ${home.lock}`, { hint });
  const isCurrent = (subscription: Subscription): boolean => {
    const pin = findLockEntry(subscription, lock);
    return pin !== undefined && hasSameSelection(subscription, pin);
  };
  const stale =
    subscriptions.find((subscription) => !isCurrent(subscription))?.name ??
    [...lock.keys()].find((name) => !subscriptions.some((subscription) => subscription.name === name));
  if (stale === undefined) return;
  throw new LessonsError('lock-outdated', `${home.lock} does not match lessons.json for "${stale}"`, { hint });
}
