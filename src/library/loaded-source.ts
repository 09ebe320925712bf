// Reads only the records that a view or a guard check depends on. In a large registry, those are few.
import { type BucketLayout, withBucketReader } from '../store/bucket-file.ts';
import type { MirrorBucket } from '../store/mirror.ts';
import type { BucketSummary, SummaryLoader } from './bucket-summary.ts';
import { createConflictFinder, type PrecedenceEntry } from './precedence.ts';
import { listProjectLevels, type Origin, type ViewBucket, type ViewSource } from './view.ts';

type BucketState = MirrorBucket & Pick<ViewBucket, 'hidden' | 'archived' | 'uninstalled'>;

/** A source before precedence is applied. */
export interface SourceState {
  origin: Origin;
  dir: string;
  buckets: BucketState[];
}

export interface LoadedSource extends SourceState {
  summaries: BucketSummary[];
  /** By bucket, the entries of `selectRelevantOrdinals`. */
  bucketEntries: (PrecedenceEntry & { ordinal: number })[][];
}

type SummarizedSource<Source> = Source & { summaries: BucketSummary[]; relevantOrdinals: number[][] };

/**
 * Adds to each source, by bucket, the sorted ordinals of its local items, its guards, its items with errors and its
 * items that conflict with another source's.
 */
export function selectRelevantOrdinals<Source extends Pick<ViewSource, 'origin' | 'dir'> & { buckets: BucketLayout[] }>(
  sources: readonly Source[],
  summaryLoader: SummaryLoader,
): SummarizedSource<Source>[] {
  const summarized = sources.map((source) => ({ ...source, summaries: summaryLoader.load(source) }));
  const findConflicts = createConflictFinder(summarized);
  return summarized.map((source) => ({
    ...source,
    relevantOrdinals: source.summaries.map((summary) => {
      if (!source.origin.installedIn) return [...summary.keys.keys()];
      const guardOrdinals = Object.keys(summary.guardChecksums).map(Number);
      return [...new Set([...guardOrdinals, ...summary.invalidOrdinals, ...findConflicts(summary)])].sort(
        (a, b) => a - b,
      );
    }),
  }));
}

export function loadSources(sources: readonly SourceState[], summaryLoader: SummaryLoader): LoadedSource[] {
  return selectRelevantOrdinals(sources, summaryLoader).map((source) => {
    const { origin, dir, buckets, relevantOrdinals } = source;
    const bucketEntries = buckets.map((bucket, index) => {
      const ordinals = relevantOrdinals[index] ?? [];
      const [hidden, uninstalled] = [new Set(bucket.hidden), new Set(bucket.uninstalled)];
      return withBucketReader(dir, bucket, (reader) => reader.readItemsAt(ordinals)).map((item, itemIndex) => {
        const ordinal = ordinals[itemIndex] as number;
        return {
          item,
          origin,
          ordinal,
          installed: !uninstalled.has(ordinal),
          hidden: hidden.has(ordinal),
          shadows: [],
        };
      });
    });
    return { ...source, bucketEntries };
  });
}

/** Call it after `applyPrecedence` on the entries of `source`. */
export function toViewSource({ origin, dir, buckets, summaries, bucketEntries }: LoadedSource): ViewSource {
  const viewBuckets = buckets.map(({ unreadable: _, ...state }, index) => {
    const bucket: ViewBucket = { ...state, shadows: {}, guardChecksums: summaries[index]?.guardChecksums ?? {} };
    const hiddenOrdinals = new Set(state.hidden);
    for (const { ordinal, hidden, shadows, copyOrigins } of bucketEntries[index] ?? []) {
      if (hidden) hiddenOrdinals.add(ordinal);
      if (shadows.length > 0) bucket.shadows[ordinal] = shadows;
      if (!copyOrigins) continue;
      bucket.projectLevels ??= {};
      bucket.projectLevels[ordinal] = listProjectLevels([origin, ...copyOrigins]);
    }
    bucket.hidden = [...hiddenOrdinals].sort((a, b) => a - b);
    return bucket;
  });
  return { origin, dir, buckets: viewBuckets };
}
