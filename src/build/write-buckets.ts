import { declaresGuard } from '../format/declares-guard.ts';
import { type Diagnostic, isFatal } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import { type FoundItem, getMainFile } from '../format/layout.ts';
import type { SegmentLookup, Snapshot } from '../format/snapshot.ts';
import { ensureDirectory } from '../home/state-directory.ts';
import { BucketReader, BucketWriter, type StoredItem } from '../store/bucket-file.ts';
import type { Mirror, MirrorBucket, UnreadableItem } from '../store/mirror.ts';
import type { IdGroup } from './buckets.ts';
import { checkIdGroup } from './check-id-group.ts';
import { FileLoader, getMarkdownBytes, type LoadedFiles } from './load-files.ts';
import { type BucketEntry, SegmentBuilder } from './segment-builder.ts';

export interface MirrorUpdate extends Pick<Mirror, 'source' | 'revision'> {
  dir: string;
  snapshot: Snapshot;
  found: readonly FoundItem[];
  previous: Mirror | undefined;
  /** True for the user's own files, which are never installed. */
  inPlace?: boolean;
  prebuilt?: () => Promise<SegmentLookup>;
  onProgress?: (done: number, total: number) => void;
}

export interface TargetBucket {
  name: string;
  groups: IdGroup[];
  /** One per group. */
  sourceKeys: string[];
}

type PreviousItem = { item: StoredItem; reader: BucketReader; ordinal: number };
type PreviousItems = Map<string, PreviousItem>;

// Below either threshold, indexing locally is faster than downloading the prebuilt index.
const PREBUILT_MIN_ITEMS = 50;
const PREBUILT_MIN_BUCKET_FRACTION = 0.2;
// Up to this count, V8's optimizing compiler costs a hook process more CPU time than it saves.
const UNOPTIMIZED_MAX_ITEMS = 500;
// The most markdown to buffer while the prebuilt index is downloading, or workers are indexing.
const READ_AHEAD_BYTES = 32 * 1024 * 1024;

/** Writes the `stale` buckets of a mirror. Unchanged items are copied from the previous buckets. */
export async function writeBuckets(
  stale: TargetBucket[],
  targets: TargetBucket[],
  update: MirrorUpdate,
): Promise<MirrorBucket[]> {
  const { dir, previous, snapshot, inPlace, onProgress } = update;
  const totalCount = stale.reduce((sum, { groups }) => sum + groups.length, 0);
  if (import.meta.runtimeId && totalCount <= UNOPTIMIZED_MAX_ITEMS)
    process.getBuiltinModule('node:v8').setFlagsFromString('--no-opt');
  const shouldFetchPrebuilt =
    !previous ||
    (totalCount > PREBUILT_MIN_ITEMS && stale.length > Math.max(1, targets.length * PREBUILT_MIN_BUCKET_FRACTION));
  const prebuilt = shouldFetchPrebuilt ? update.prebuilt?.() : undefined;
  const targetNames = new Set(targets.map(({ name }) => name));
  const readers = (previous?.buckets ?? [])
    .filter(({ name }) => !targetNames.has(name))
    .map((layout) => new BucketReader(dir, layout));
  const loader = new FileLoader(snapshot, { inPlace });
  const segmentBuilder = new SegmentBuilder(prebuilt, totalCount);
  const written: MirrorBucket[] = [];
  const writers: BucketWriter[] = [];
  const finalizers: (() => Promise<void>)[] = [];
  let doneCount = 0;
  let readAheadBytes = 0;
  ensureDirectory(dir);
  try {
    const previousItems: PreviousItems = new Map(
      readers.flatMap((reader) =>
        reader.readItems().map((item, ordinal) => [item.sourceKey, { item, reader, ordinal }] as const),
      ),
    );
    for (const bucket of stale) {
      const writer = new BucketWriter(dir);
      writers.push(writer);
      const { entries, unreadable } = await fillBucket(writer, bucket, previousItems, loader, inPlace);
      const completeSegment = segmentBuilder.start(entries);
      finalizers.push(async () => {
        written.push({ ...writer.finish(bucket.name, await completeSegment()), unreadable });
        writers.shift()?.close();
      });
      readAheadBytes += entries.reduce((sum, { markdown }) => sum + markdown.length, 0);
      doneCount += bucket.groups.length;
      onProgress?.(doneCount, totalCount);
      if (prebuilt && readAheadBytes < READ_AHEAD_BYTES && doneCount < totalCount) continue;
      for (const finish of finalizers.splice(0)) await finish();
      readAheadBytes = 0;
    }
    return written;
  } finally {
    for (const resource of [segmentBuilder, ...readers, ...writers]) resource.close();
  }
}

async function fillBucket(
  writer: BucketWriter,
  { groups, sourceKeys }: TargetBucket,
  previousItems: PreviousItems,
  loader: FileLoader,
  inPlace: boolean | undefined,
): Promise<{ entries: BucketEntry[]; unreadable: UnreadableItem[] }> {
  const entries: BucketEntry[] = [];
  const unreadable: UnreadableItem[] = [];
  const addItem = (item: Omit<StoredItem, 'at'>, contents: Uint8Array[], previous?: PreviousItem): void => {
    writer.add(item, contents);
    entries.push({ item, markdown: contents[item.files.indexOf(getMainFile(item))] as Uint8Array, previous });
  };
  const keyHashes = sourceKeys.map((key) => computeSha256(key).slice(0, 32));
  const changed = loader.load(groups.filter((_, index) => !previousItems.has(keyHashes[index] as string)));
  for (const [index, sourceKey] of keyHashes.entries()) {
    const previousItem = previousItems.get(sourceKey);
    if (previousItem) {
      const { item, reader } = previousItem;
      const contents = item.files.map((file) => reader.readContent(item, file));
      addItem(item, contents, previousItem);
      continue;
    }
    const group = (await changed.next()).value as LoadedFiles[];
    const { validItem, diagnostics } = checkIdGroup(group, { inPlace });
    const [{ type, id, main }] = groups[index] as IdGroup;
    if (validItem)
      addItem(
        Object.assign({}, validItem.item, { main, sourceKey, frontmatterKeys: validItem.frontmatterKeys }),
        validItem.contents,
      );
    else
      unreadable.push({
        type,
        id,
        main,
        error: diagnostics.find(isFatal) as Diagnostic,
        ...(group.some(mayBeGuard) && { mayBeGuard: true }),
      });
  }
  return { entries, unreadable };
}

function mayBeGuard(loaded: LoadedFiles): boolean {
  const markdown = getMarkdownBytes(loaded);
  return loaded.found.type === 'lesson' && (!markdown || declaresGuard(markdown));
}
