import { getBucketCount, getBucketIndex } from '../../src/search/buckets.ts';
import { Segment } from '../../src/search/segment.ts';
import { buildSegment, type SearchDocument } from '../../src/search/segment-writer.ts';

export function openSegment(bytes: Uint8Array): Segment {
  return new Segment({ size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) });
}

/** Splits documents into buckets as a build does, and indexes each in memory. */
export function indexInBuckets(documents: readonly SearchDocument[], count = getBucketCount(documents.length)) {
  const buckets = Array.from({ length: count }, (_, bucket) =>
    documents.filter(({ item }) => getBucketIndex(item.id, count) === bucket),
  );
  return {
    segments: buckets.map((bucket) => ({ segment: openSegment(buildSegment(bucket)) })),
    documentOf: ({ segment, ordinal }) => buckets[segment][ordinal],
    idOf: ({ segment, ordinal }: { segment: number; ordinal: number }) => buckets[segment][ordinal].item.id,
  };
}
