import { computeSha256 } from '../format/digest.ts';
import type { Manifest } from '../format/manifest.ts';
import { hashText } from '../search/buckets.ts';

const ITEMS_PER_PART = 128;

/**
 * Serializes the manifest with one item per line. The first line lists the hash and size of each part of the rest. Part
 * boundaries depend on id hashes, so changing one item changes only its own part and the last.
 */
export function serializeManifest({ format, commit, items, index, lunr, revoked }: Manifest): string {
  const partTexts = ['"items":[\n'];
  for (const [itemIndex, item] of items.entries()) {
    partTexts[partTexts.length - 1] += `${JSON.stringify(item)}${itemIndex < items.length - 1 ? ',' : ''}\n`;
    if (hashText(item.id) % ITEMS_PER_PART === 0) partTexts.push('');
  }
  const toLines = (entries: object[]): string => entries.map((entry) => JSON.stringify(entry)).join(',\n');
  const lists = Object.entries({ index, lunr, revoked }).map(
    ([key, entries]) => entries && `,"${key}":[\n${toLines(entries)}\n]`,
  );
  partTexts.push(`]${lists.join('')}}\n`);
  const parts = partTexts
    .filter(Boolean)
    .map((text) => ({ sha256: computeSha256(text), size: Buffer.byteLength(text) }));
  return `${JSON.stringify({ format, commit, parts }).slice(0, -1)},\n${partTexts.join('')}`;
}
