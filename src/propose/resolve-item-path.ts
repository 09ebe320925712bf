// Resolves an item's path in a registry's repository.

import { posix } from 'node:path';
import { listAllItems } from '../format/discovery/discover.ts';
import { findItems } from '../format/discovery/find-items.ts';
import { LessonsError } from '../format/errors.ts';
import { getItemKey, type ItemRef } from '../format/item.ts';
import { type FoundItem, isRootSkill, SKILL_FILE } from '../format/layout.ts';
import { foldPath, getPathError } from '../format/safe-path.ts';
import { applyPatterns } from '../library/registries/passed-over.ts';
import type { Proposal } from './records.ts';
import type { Upstream } from './upstream.ts';

/** Returns the path of the item's file or directory in the repository. */
export function getItemRoot(upstream: Upstream, { type, main }: FoundItem): string {
  return posix.join(upstream.directory, type === 'lesson' ? main : posix.dirname(main));
}

/** Returns the root of the existing item, or else a new one beside the items of its type. `patterns` choose among items with one name. */
export async function resolveItemPath(
  upstream: Upstream,
  item: Proposal,
  isEdit: boolean,
  patterns: readonly string[],
): Promise<string> {
  const discovery = await upstream.discoverTipItems();
  const items = discovery.found;
  const isSameItem = (found: ItemRef): boolean => foldPath(getItemKey(found)) === foldPath(getItemKey(item));
  const existing =
    applyPatterns(discovery, patterns).find(isSameItem) ??
    items.find(isSameItem) ??
    (isEdit ? (listAllItems(discovery).find(isSameItem) ?? items.find(isRootSkill)) : undefined);
  if (existing) return getItemRoot(upstream, existing);

  const pathError = getPathError(item.id);
  if (pathError) throw new LessonsError('unsafe-path', `The id "${item.id}" ${pathError}`, { hint: 'Rename it.' });
  const name = item.type === 'lesson' ? item.id + posix.extname(item.path) : item.id;
  const isStandard = items.length === 0 || items.some(({ main }) => /^registry\/(lessons|skills)\//.test(main));
  const directories = [...findCommonDirectory(items, item), `${isStandard ? 'registry/' : ''}${item.type}s`];
  // A file in the wrong directory could be ignored, or change the detected layout.
  const root = directories
    .map((directory) => posix.join(directory, name))
    .find((candidate) => {
      const main = item.type === 'lesson' ? candidate : `${candidate}/${SKILL_FILE}`;
      const after = findItems({ ...discovery, paths: [...discovery.paths, main].sort() }).published;
      return after.length === items.length + 1 && after.some(isSameItem);
    });
  if (root) return posix.join(upstream.directory, root);
  throw new LessonsError('no-place', `The registry has no directory for a new ${item.type} "${item.id}"`, {
    hint: 'Choose another registry with --registry.',
  });
}

/** Returns the directory that holds all items of `type`, if there is exactly one. */
function findCommonDirectory(items: FoundItem[], { type }: ItemRef): string[] {
  const directories = new Set(
    items
      .filter((found) => found.type === type)
      .map(({ main, id }) =>
        type === 'skill' ? posix.join(main, '../..') : main.slice(0, main.lastIndexOf('.') - id.length),
      ),
  );
  return directories.size === 1 && !directories.has('..') ? [...directories] : [];
}
