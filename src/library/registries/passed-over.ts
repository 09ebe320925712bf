// Adds to a source's published items the passed-over items that a subscription's patterns or its lock ask for.
import { FileLoader } from '../../build/load-files.ts';
import type { Discovery } from '../../format/discovery/discover.ts';
import { getConflictKeys, listItemFiles } from '../../format/discovery/find-items.ts';
import { getBaseName } from '../../format/discovery/paths.ts';
import type { ItemLocation, PassedOverItem } from '../../format/discovery/types.ts';
import { compareItems, getItemKey, type ItemRef } from '../../format/item.ts';
import type { FoundItem } from '../../format/layout.ts';
import { compileExactPath, compilePattern } from './patterns.ts';

/**
 * Returns the published items and the passed-over items that `patterns` reach, with one item per name. A later
 * pattern takes precedence. A pattern that matches a published item, such as `*`, reaches no fixture and no copy.
 */
export function applyPatterns(discovery: Discovery, patterns: readonly string[]): FoundItem[] {
  const { published, passedOver, found } = discovery;
  if (passedOver.length === 0 || patterns.length === 0) return found;
  const owners = new Map<string, ItemLocation>();
  const reserveName = (item: ItemLocation): void => {
    const keys = getConflictKeys(item);
    if (!keys.some((key) => owners.has(key))) for (const key of keys) owners.set(key, item);
  };
  for (const pattern of patterns.toReversed()) {
    const isExactPath = compileExactPath(pattern);
    const matches = compilePattern(pattern, published);
    const matchedPaths = new Set(published.filter(matches).map(({ path }) => path));
    const isReached = (item: PassedOverItem): boolean =>
      matchedPaths.size === 0 ||
      (pattern.includes('/') && isExactPath(item)) ||
      (item.reason === 'duplicate' && !matchedPaths.has(item.preferredPath as string));
    for (const item of published.filter(isExactPath)) reserveName(item);
    for (const item of passedOver.filter(matches).filter(isReached)) reserveName(item);
  }
  const reserved = new Set(owners.values());
  const isKept = (item: ItemLocation): boolean =>
    reserved.has(item) || !getConflictKeys(item).some((key) => owners.has(key));
  const foundByMain = new Map(found.map((item) => [item.main, item]));
  return [...published.filter(isKept), ...passedOver.filter((item) => reserved.has(item))]
    .map((item) => foundByMain.get(item.main) ?? listItemFiles(discovery, item))
    .sort(compareItems);
}

/**
 * Returns `found` with each entry of `missing` replaced by the source's item that has its id and digest, if any.
 * In a lock from an earlier release, a skill's id is always its directory name, and a root skill has every file.
 */
export async function restoreLockedItems(
  discovery: Discovery,
  found: readonly FoundItem[],
  missing: readonly (ItemRef & { digest: string })[],
): Promise<FoundItem[]> {
  const digests = new Map(missing.map((item) => [getItemKey(item), item.digest]));
  const candidates = [...discovery.published, ...discovery.passedOver]
    .flatMap((item) => {
      const directoryName = item.type === 'skill' && item.path !== '.' ? getBaseName(item.path) : item.id;
      return directoryName === item.id ? [item] : [item, { ...item, id: directoryName }];
    })
    .filter((item) => digests.has(getItemKey(item)))
    .flatMap((item) =>
      (item.path === '.' ? [false, true] : [false]).map((isVerbatim): [FoundItem] => [
        listItemFiles(discovery, item, { isVerbatim }),
      ]),
    );
  const restored = new Map<string, FoundItem>();
  for await (const [loaded] of new FileLoader(discovery.snapshot).load(candidates)) {
    const key = loaded && getItemKey(loaded.found);
    if (key && loaded.digest === digests.get(key) && !restored.has(key)) restored.set(key, loaded.found);
  }
  return [...found.filter((item) => !restored.has(getItemKey(item))), ...restored.values()].sort(compareItems);
}
