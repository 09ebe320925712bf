// The committed runtime's mirrors have no search index, which would slow its first call. The first failed call builds one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getMainFile } from '../format/layout.ts';
import { extractBody } from '../format/markdown.ts';
import { getCacheDirectory, type Workspace } from '../home/paths.ts';
import { pruneFiles, writeAtomic } from '../home/write-file.ts';
import type { RankedSegment } from '../search/rank.ts';
import { Segment } from '../search/segment.ts';
import { buildSegment } from '../search/segment-writer.ts';
import { type BucketReader, withBucketReader } from '../store/bucket-file.ts';
import type { View, ViewBucket } from './view.ts';

/** Indexing more items could exceed a host's timeout for hooks. */
const MAX_ITEMS = 2000;
const UNUSED_SEGMENT_TTL_MS = 7 * 24 * 60 * 60_000;

/** Returns no segments if `view` has more than `MAX_ITEMS` items. */
export function openRuntimeSegments(workspace: Workspace, view: View): RankedSegment[] {
  const buckets = view.sources.flatMap(({ dir, buckets }) => buckets.map((bucket) => ({ dir, bucket })));
  if (buckets.reduce((sum, { bucket }) => sum + bucket.count, 0) > MAX_ITEMS) return [];
  const directory = join(getCacheDirectory(workspace, workspace.user), 'segments');
  const usedNames = buckets.map(({ bucket }) => bucket.name);
  const openSegment = (dir: string, bucket: ViewBucket): Segment => {
    const file = join(directory, bucket.name);
    try {
      return toSegment(readFileSync(file));
    } catch {
      const bytes = withBucketReader(dir, bucket, indexBucket);
      writeAtomic(file, bytes);
      pruneFiles(directory, usedNames, UNUSED_SEGMENT_TTL_MS);
      return toSegment(bytes);
    }
  };
  return buckets.map(({ dir, bucket }) => ({
    segment: openSegment(dir, bucket),
    hidden: new Set(bucket.hidden),
    archived: bucket.archived,
  }));
}

const toSegment = (bytes: Uint8Array): Segment =>
  new Segment({ size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) });

const indexBucket = (reader: BucketReader): Uint8Array =>
  buildSegment(
    reader.readItems().map((item) => ({
      item,
      body: item.type === 'lesson' ? extractBody(reader.readContent(item, getMainFile(item))) : '',
    })),
  );
