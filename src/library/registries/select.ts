// Applies a subscription's `only`, `except` and `include` patterns to a registry's items.
import { LessonsError } from '../../format/errors.ts';
import { hasSameSelection, isLocked } from './lock-entries.ts';
import { compilePattern, type ItemPredicate } from './patterns.ts';
import { listUnreadableItems, type Registry, type RegistryItem } from './registry.ts';

export interface Selection {
  registry: Registry;
  items: Set<RegistryItem>;
  /** Tests an item against the subscription's patterns. */
  includes: ItemPredicate;
  excludes: ItemPredicate;
  warnings?: string[];
}

export function selectItems(registry: Registry): Selection {
  const { subscription, items, pin } = registry;
  const compilePatterns = (patterns: string[] = []): ItemPredicate => {
    const tests = patterns.filter(Boolean).map((pattern) => compilePattern(pattern, items));
    return (item) => tests.some((test) => test(item));
  };
  const only = subscription.only?.some(Boolean) ? compilePatterns(subscription.only) : () => true;
  const [except, include] = [compilePatterns(subscription.except), compilePatterns(subscription.include)];
  const excludes: ItemPredicate = (item) => except(item) && !include(item);
  const includes: ItemPredicate = (item) => include(item) || (only(item) && !except(item));
  // A source with no commits may have gained items since it was locked.
  const lockEntry = pin && hasSameSelection(subscription, pin) ? pin : undefined;
  const selected = items.filter((item) => includes(item) && (!lockEntry || isLocked(item, lockEntry)));
  return { registry, items: new Set(selected), includes, excludes };
}

/** Throws if a pattern matches no item. A typo in `--only` would otherwise uninstall everything. */
export function assertEachMatches(patterns: readonly string[], registry: Registry): void {
  const [unmatched] = listUnmatchedPatterns(patterns, registry);
  if (unmatched === undefined) return;
  const hint = 'Give an id, a skill\'s name, a path in the repository, a glob such as "git/*", or tag:NAME.';
  throw new LessonsError('no-match', `Nothing in ${registry.subscription.name} matches "${unmatched}"`, { hint });
}

export function listUnmatchedPatterns(patterns: readonly string[], registry: Registry): string[] {
  const { items, mirror } = registry;
  const allItems = [...items, ...listUnreadableItems(registry), ...(mirror?.discovery?.passedOver ?? [])];
  return patterns.filter((pattern) => pattern && !allItems.some(compilePattern(pattern, items)));
}
