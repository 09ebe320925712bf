import { computeSha256 } from '../format/digest.ts';
import { LessonsError } from '../format/errors.ts';
import { getItemKey, type ItemRef, READER_VERSION } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';
import { foldPath } from '../format/safe-path.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { getBucketCount, getBucketIndex, INDEX_VERSION } from '../search/buckets.ts';

/** The items that have the same type and case-insensitive id. Almost always exactly one. */
export type IdGroup = [FoundItem, ...FoundItem[]];

/** Assigns `found` to buckets by id hash, preserving order. Omits empty buckets. */
export function partitionIntoBuckets(found: readonly FoundItem[]): IdGroup[][] {
  const groups = new Map<string, IdGroup>();
  for (const item of found) {
    const key = foldPath(getItemKey(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  const buckets = Array.from({ length: getBucketCount(groups.size) }, (): IdGroup[] => []);
  for (const group of groups.values()) buckets[getBucketIndex(group[0].id, buckets.length)]?.push(group);
  return buckets.filter((bucket) => bucket.length > 0);
}

/** Hashes all inputs of a segment, so a prebuilt segment with the same key is known to match the source. */
export function getSegmentKey(items: readonly (ItemRef & { digest: string })[]): string {
  return computeSha256(
    [READER_VERSION, INDEX_VERSION, ...items.map((item) => `${getItemKey(item)} ${item.digest}`)].join('\n'),
  );
}

/** Identifies the version of a group's files without reading them. The lengths keep any two keys distinct. */
export function getSourceKey(group: IdGroup, { files }: Snapshot): string {
  let key = '';
  for (const { id, files: itemFiles, includedFrom } of group) {
    key += `\n${id.length} ${id}${includedFrom ? JSON.stringify(includedFrom) : ''}`;
    for (const { from } of itemFiles) {
      const { kind, executable, version = '' } = files.get(from) ?? {};
      key += ` ${kind} ${executable} ${from.length} ${from} ${version.length} ${version}`;
    }
  }
  return key;
}

export function createNoItemsError(location: string): LessonsError {
  const hint =
    'Lessons go in lessons/ or registry/lessons/, a skill is a directory with a SKILL.md, and a Cursor rule ends in .mdc.';
  return new LessonsError('no-items', `There are no lessons or skills in ${location}`, { hint });
}
