/** Increment whenever the same documents would serialize to different bytes. It is part of each segment key. */
export const INDEX_VERSION: number = 3;

/** More buckets make edits cheaper and searches slower. A new count rebuilds every bucket, so it changes rarely. */
export function getBucketCount(itemCount: number): number {
  let count = 1;
  for (let capacity = 128; itemCount > capacity; capacity *= 12) count *= 4;
  return count;
}

export function getBucketIndex(id: string, count: number): number {
  return hashText(id) % count;
}

/** FNV-1a over UTF-16 code units, with a final xorshift to mix the low bits. Part of the index format. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}
