// Chooses the cheapest source of a bucket's segment: the published index, the previous segment, or a full build.
import { availableParallelism } from 'node:os';
import { hasCode } from '../format/errors.ts';
import type { BuiltItem } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import { extractBody } from '../format/markdown.ts';
import type { SegmentLookup } from '../format/snapshot.ts';
import { Segment } from '../search/segment.ts';
import type { SearchDocument } from '../search/segment-writer.ts';
import type { BucketReader } from '../store/bucket-file.ts';
import { getSegmentKey } from './buckets.ts';
import type { SegmentPool } from './segment-pool.ts';

export interface BucketEntry {
  item: BuiltItem;
  markdown: Uint8Array;
  /** Set if the item is unchanged. */
  previous?: { reader: BucketReader; ordinal: number };
}

// A worker compiles the indexer again, which pays off only for a large job.
const MIN_ITEMS_PER_WORKER = 1000;
const MAX_WORKERS = 3;

export class SegmentBuilder {
  readonly #prebuilt: Promise<SegmentLookup> | undefined;
  readonly #workerCount: number;
  #pool: SegmentPool | undefined;
  #isClosed = false;

  /** `itemCount` is the number of items in all buckets to index. */
  constructor(prebuilt: Promise<SegmentLookup> | undefined, itemCount: number) {
    this.#prebuilt = prebuilt;
    // Without read-ahead, each segment is awaited before the next is started.
    const maxWorkers = prebuilt ? Math.min(MAX_WORKERS, availableParallelism() - 1) : 0;
    this.#workerCount = Math.min(maxWorkers, Math.floor(itemCount / MIN_ITEMS_PER_WORKER));
  }

  /** Starts on the segment of `entries`, and returns the function that completes it. */
  start(entries: BucketEntry[]): () => Promise<Uint8Array> {
    const started = this.#startSegment(entries);
    // Prevents an unhandled rejection. The returned function throws the error.
    started.catch(() => {});
    return async () => (await started)();
  }

  close(): void {
    this.#isClosed = true;
    this.#pool?.close();
  }

  async #startSegment(entries: BucketEntry[]): Promise<() => Uint8Array | Promise<Uint8Array>> {
    const bytes = await (await this.#prebuilt)?.(getSegmentKey(entries.map(({ item }) => item)));
    if (bytes && ignoreDamagedIndex(() => openSegment(bytes).documentCount) === entries.length) return () => bytes;
    // The committed runtime does not search, and indexing would triple its first call.
    if (import.meta.runtimeId) return () => new Uint8Array();
    const { buildSegment } = await import('../search/segment-writer.ts');
    const updated = this.#isClosed ? undefined : await updatePreviousSegment(entries);
    if (updated) return () => updated;
    const { SegmentPool } = this.#workerCount > 0 ? await import('./segment-pool.ts') : {};
    if (!SegmentPool || this.#isClosed) return () => buildSegment(entries.map(toDocument));
    this.#pool ??= new SegmentPool(this.#workerCount);
    return this.#pool.submit(entries.map(toDocument));
  }
}

const toDocument = ({ item, markdown }: BucketEntry): SearchDocument => ({ item, body: extractBody(markdown) });

/** Returns undefined unless a previous bucket has an intact segment of almost the same items. */
async function updatePreviousSegment(entries: BucketEntry[]): Promise<Uint8Array | undefined> {
  const reader = entries.find(({ previous }) => previous)?.previous?.reader;
  if (!reader) return undefined;
  const { updateSegment } = await import('../search/segment-update.ts');
  const source = reader.openSegmentSource();
  return ignoreDamagedIndex(() => {
    const previous = openSegment(source.read(0, source.size));
    if (previous.documentCount !== reader.layout.count) return undefined;
    return updateSegment({
      previous,
      previousOrdinals: entries.map((entry) => (entry.previous?.reader === reader ? entry.previous.ordinal : -1)),
      readDocument: (ordinal) => toDocument(entries[ordinal] as BucketEntry),
      readPreviousDocument(ordinal) {
        const item = reader.readItem(ordinal);
        return toDocument({ item, markdown: reader.readContent(item, getMainFile(item)) });
      },
    });
  });
}

const openSegment = (bytes: Uint8Array): Segment =>
  new Segment({ size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) });

function ignoreDamagedIndex<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'damaged-index')) return undefined;
    throw error;
  }
}
