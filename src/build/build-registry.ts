import { type Diagnostic, isError } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { ManifestItem, ManifestSegment } from '../format/generated/manifest.ts';
import { compareItems, getItemKey, type ItemRef, READER_VERSION } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';
import type { Manifest } from '../format/manifest.ts';
import { readRevocations } from '../format/read-revocations.ts';
import type { SegmentLookup } from '../format/snapshot.ts';
import { buildSegment, type SearchDocument } from '../search/segment-writer.ts';
import { createNoItemsError, getSegmentKey, getSourceKey, partitionIntoBuckets } from './buckets.ts';
import { checkIdGroup } from './check-id-group.ts';
import { FileLoader, getMarkdownBytes, type LoadedFiles } from './load-files.ts';
import { buildLunrIndex, getLunrKey } from './lunr-index.ts';

export interface Build {
  manifest: Manifest;
  /** `segments` and `lunrIndexes` map each key in the manifest to the file's bytes. */
  segments: Map<string, Uint8Array>;
  lunrIndexes: Map<string, Uint8Array>;
  /** The snapshot path for each content SHA-256. The content itself is not retained, to bound memory. */
  sources: Map<string, string>;
  /** If not empty, the other fields are incomplete and must not be written. */
  errors: Diagnostic[];
}

export interface PreviousBuild {
  /** If omitted, every item is parsed and validated again, and only the index files are reused. */
  manifest?: Manifest;
  segment: SegmentLookup;
  lunrIndex?: SegmentLookup;
}

/** Builds the manifest and both indexes, reusing the output of `previous` for each bucket whose items are unchanged. */
export async function buildRegistry({ snapshot, found }: Discovery, previous?: PreviousBuild): Promise<Build> {
  const buckets = partitionIntoBuckets(found);
  if (buckets.length === 0) throw createNoItemsError(snapshot.location);
  const [segments, lunrIndexes] = [new Map<string, Uint8Array>(), new Map<string, Uint8Array>()];
  const sources = new Map<string, string>();
  const { revoked = [], errors } = await readRevocations(snapshot);
  const previousItems = new Map(previous?.manifest?.items.map((item) => [getItemKey(item), item]));
  const loader = new FileLoader(snapshot);
  const itemsByBucket: ManifestItem[][] = [];

  const previousChecksums = new Map(previous?.manifest?.index.map(({ key, checksum }) => [key, checksum]));
  const checksums = new Map<string, string>();

  for (const bucket of buckets) {
    const cachedItems = bucket.flatMap(([item]) => previousItems.get(getItemKey(item)) ?? []);
    const cachedKey = getSegmentKey(cachedItems);
    // Only a commit's file versions identify their content. The files of a directory must be read.
    const sourceKeys = snapshot.commit === null ? undefined : bucket.map((group) => getSourceKey(group, snapshot));
    const cachedChecksum = sourceKeys && computeChecksum(sourceKeys, cachedItems);
    const isUnchanged = cachedChecksum !== undefined && cachedChecksum === previousChecksums.get(cachedKey);
    const loadGroups = async (): Promise<LoadedFiles[][]> => {
      const groups: LoadedFiles[][] = [];
      for await (const group of loader.load(bucket)) groups.push(group.map(discardBundledContent));
      return groups;
    };
    const groups = isUnchanged ? undefined : await loadGroups();
    const key = groups ? getSegmentKey(groups.map(getFirstVersion)) : cachedKey;
    const [segment, lunrIndex] = [await previous?.segment(key), await previous?.lunrIndex?.(getLunrKey(key))];
    const hasSameItems = sourceKeys ? isUnchanged : key === cachedKey && bucket.every((group) => group.length === 1);
    const { items, documents } =
      hasSameItems && segment && lunrIndex
        ? { items: cachedItems, documents: [] }
        : parseBucket(groups ?? (await loadGroups()), errors);
    itemsByBucket.push(items);
    if (errors.length > 0) continue;
    for (const [index, item] of items.entries()) recordSources(item, bucket[index]?.[0] as FoundItem, sources);
    if (sourceKeys)
      checksums.set(key, items === cachedItems ? (cachedChecksum as string) : computeChecksum(sourceKeys, items));
    segments.set(key, segment ?? buildSegment(documents));
    lunrIndexes.set(getLunrKey(key), lunrIndex ?? buildLunrIndex(documents.map(({ item }) => item)));
  }
  if (errors.length > 0) await (await import('../lint/redact-diagnostics.ts')).redactDiagnostics(errors);
  const items = setIncludeOrigins(itemsByBucket.flat().sort(compareItems), found);
  const [index, lunr] = [describeIndexFiles(segments, checksums), describeIndexFiles(lunrIndexes)];
  const manifest: Manifest = {
    format: 1,
    commit: snapshot.commit,
    items,
    index,
    lunr,
    ...(revoked.length > 0 && { revoked }),
  };
  return { manifest, segments, lunrIndexes, sources, errors };
}

/** A reused manifest item has the same digest as before, but may come from another pin. */
function setIncludeOrigins(items: ManifestItem[], found: Discovery['found']): ManifestItem[] {
  const origins = new Map(found.flatMap((item) => (item.includedFrom ? [[getItemKey(item), item.includedFrom]] : [])));
  return items.map((item) => {
    const includedFrom = origins.get(getItemKey(item));
    return includedFrom || item.includedFrom ? { ...item, includedFrom } : item;
  });
}

function describeIndexFiles(files: Map<string, Uint8Array>, checksums?: Map<string, string>): ManifestSegment[] {
  return [...files].map(([key, bytes]) => {
    const checksum = checksums?.get(key);
    return { key, sha256: computeSha256(bytes), size: bytes.length, ...(checksum && { checksum }) };
  });
}

/** Covers `items` too, so that a corrupt entry of a previous manifest is not reused. */
function computeChecksum(sourceKeys: string[], items: ManifestItem[]): string {
  const entries = items.map(({ id, type, title, description, tags, digest, files }) => [
    id,
    type,
    title,
    description,
    tags,
    digest,
    files,
  ]);
  return computeSha256(JSON.stringify([READER_VERSION, sourceKeys, entries]));
}

/** A group with several members is either exact copies, which count once, or an error. */
function getFirstVersion([first]: LoadedFiles[]): ItemRef & { digest: string } {
  const { found, digest } = first as LoadedFiles;
  return { type: found.type, id: found.id, digest };
}

function recordSources({ files }: ManifestItem, found: FoundItem, sources: Build['sources']): void {
  const sourcePaths = new Map(found.files.map(({ from, path }) => [path, from]));
  for (const { path, sha256 } of files) sources.set(sha256, sourcePaths.get(path) as string);
}

/** Returns the item with the bytes of only its markdown file. */
function discardBundledContent(loaded: LoadedFiles): LoadedFiles {
  const markdown = getMarkdownBytes(loaded);
  return { ...loaded, contents: loaded.contents.map((bytes) => (bytes === markdown ? bytes : new Uint8Array())) };
}

function parseBucket(
  groups: LoadedFiles[][],
  errors: Diagnostic[],
): { items: ManifestItem[]; documents: SearchDocument[] } {
  const documents = groups.flatMap((group) => {
    const { validItem, diagnostics } = checkIdGroup(group);
    errors.push(...diagnostics.filter(isError));
    return validItem ?? [];
  });
  // V8 retains the whole file for as long as a substring of it is referenced; a clone holds no such reference.
  const items = documents.map(({ item: { id, type, title, description, tags, digest, files } }) =>
    structuredClone({ id, type, title, description, tags, digest, files }),
  );
  return { items, documents };
}
