import { posix } from 'node:path';
import { formatExactPattern } from '../format/ids.ts';
import { listParentPaths } from '../format/safe-path.ts';
import type { SiteItem } from './read-items.ts';

/**
 * Maps each item to a pattern for `sync --only` that selects no other item. It is the id, unless the id is also that of
 * another item, a prefix of other ids, or a skill's directory.
 */
export function buildInstallPatterns(items: readonly SiteItem[]): Map<SiteItem, string> {
  const matchCounts = new Map<string, number>();
  for (const { item, main } of items) {
    const directories = item.type === 'skill' && main.includes('/') ? [posix.dirname(main)] : [];
    for (const pattern of new Set([item.id, ...listParentPaths(item.id), ...directories]))
      matchCounts.set(pattern, (matchCounts.get(pattern) ?? 0) + 1);
  }
  const getPattern = ({ item }: SiteItem): string =>
    matchCounts.get(item.id) === 1 ? item.id : formatExactPattern(item);
  return new Map(items.map((entry) => [entry, getPattern(entry)]));
}
