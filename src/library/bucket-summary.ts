// A summary holds what a view needs to know about every item of a bucket, and is an eighth of the size of its records.
import { join } from 'node:path';
import { getItemKey } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import { getCacheDirectory, type Workspace } from '../home/paths.ts';
import { type BucketLayout, withBucketReader } from '../store/bucket-file.ts';
import { BucketCache } from './checked-cache.ts';
import { computeRecordChecksum } from './library.ts';
import type { ViewBucket } from './view.ts';

export interface BucketSummary extends Pick<ViewBucket, 'guardChecksums'> {
  /** By ordinal, `getItemKey`. */
  keys: string[];
  /** By ordinal, the SHA-256 of the markdown file. */
  hashes: string[];
  /** The ordinals of the items that have `errors`. */
  invalidOrdinals: number[];
}

/** Increment when the same records would give another summary. */
const FORMAT = 1;
/** Below this item count, parsing the records is faster than maintaining a cache file. */
const CACHED_MIN_ITEMS = 64;

export const getSummariesDirectory = (workspace: Workspace): string =>
  join(getCacheDirectory(workspace, workspace.user), 'summaries');

export class SummaryLoader {
  readonly #cache: BucketCache;
  readonly #summaries = new Map<string, BucketSummary>();

  constructor(workspace: Workspace) {
    this.#cache = new BucketCache(getSummariesDirectory(workspace), FORMAT);
  }

  /** Returns the summary of each of `buckets`, whose files are in `dir`. */
  load({ dir, buckets }: { dir: string; buckets: readonly BucketLayout[] }): BucketSummary[] {
    return buckets.map((bucket) => {
      if (bucket.count < CACHED_MIN_ITEMS) return summarizeBucket(dir, bucket);
      const encodeSummary = (): Buffer => Buffer.from(JSON.stringify(summarizeBucket(dir, bucket)));
      const summary: BucketSummary =
        this.#summaries.get(bucket.name) ?? JSON.parse(this.#cache.readOrCreate(bucket, encodeSummary).toString());
      this.#summaries.set(bucket.name, summary);
      return summary;
    });
  }

  pruneUnused(): void {
    this.#cache.pruneUnused();
  }
}

function summarizeBucket(dir: string, bucket: BucketLayout): BucketSummary {
  const summary: BucketSummary = { keys: [], hashes: [], guardChecksums: {}, invalidOrdinals: [] };
  withBucketReader(dir, bucket, (reader) => reader.readItems()).forEach((item, ordinal) => {
    summary.keys.push(getItemKey(item));
    summary.hashes.push(getMainFile(item).sha256);
    if (item.action !== 'advise') summary.guardChecksums[ordinal] = computeRecordChecksum(item);
    if (item.errors) summary.invalidOrdinals.push(ordinal);
  });
  return summary;
}
