import type { Diagnostic } from '../format/diagnostic.ts';
import { hasCode, LessonsError } from '../format/errors.ts';
import { type NamedItem, resolveId, stripQualifiers } from '../format/ids.ts';
import type { BuiltItem } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import { getInstalledFilePath } from '../home/installed.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { Channel, hashWord } from '../match/index/keys.ts';
import type { RankedSegment } from '../search/rank.ts';
import { Segment } from '../search/segment.ts';
import { BucketReader, createDamagedCacheError, type StoredItem } from '../store/bucket-file.ts';
import { getSourceName, listProjectLevels, type Origin, type View, type ViewBucket } from './view.ts';

/** An item, with the state that it has in one workspace. */
export interface LibraryEntry {
  item: BuiltItem;
  origin: Origin;
  /** The registry's name, or `user` or `project`. */
  source: string;
  /** The markdown file, or null if the item is not installed. */
  path: string | null;
  /** The status in the file of a synced item that the user has archived, whose `item.status` is `archived`. */
  storedStatus?: string;
  /** Another item takes precedence. */
  shadowed: boolean;
  shadows: string[];
  /** The `Origin.level` of each project that has this item or an identical copy. Empty if the user has it. */
  projectLevels: number[];
  readMarkdown(): Uint8Array;
}

interface OpenBucket {
  reader: BucketReader;
  view: ViewBucket;
  origin: Origin;
  hidden: Set<number>;
  uninstalled: Set<number>;
}

/** All items of one workspace. */
export class Library {
  readonly workspace: Workspace;
  /** Local files that could not be loaded. */
  readonly problems: Diagnostic[];
  readonly #buckets: OpenBucket[];

  /** Calls `callback` with the library of `view`, then closes its files. */
  static async open<T>(workspace: Workspace, view: View, callback: (library: Library) => T | Promise<T>): Promise<T> {
    const library = new Library(workspace, view);
    try {
      return await callback(library);
    } finally {
      for (const { reader } of library.#buckets) reader.close();
    }
  }

  private constructor(workspace: Workspace, { sources, problems }: View) {
    this.workspace = workspace;
    this.problems = problems;
    this.#buckets = sources.flatMap(({ origin, dir, buckets }) =>
      buckets.map((view) => ({
        reader: new BucketReader(dir, view),
        view,
        origin,
        hidden: new Set(view.hidden),
        uninstalled: new Set(view.uninstalled),
      })),
    );
  }

  /** Returns every entry that is not shadowed, installed or not, in order of precedence. */
  listEntries(): LibraryEntry[] {
    return this.#buckets.flatMap(readEntries).filter(({ shadowed }) => !shadowed);
  }

  /** Returns the entries at `ordinals`, which has a list for each bucket. Includes shadowed entries. */
  listEntriesAt(ordinals: readonly number[][]): LibraryEntry[] {
    return this.#buckets.flatMap((bucket, index) => {
      const selected = ordinals[index] ?? [];
      return bucket.reader
        .readItemsAt(selected)
        .map((item, itemIndex) => createEntry(bucket, item, selected[itemIndex] as number));
    });
  }

  /** Returns every entry of the subscription `name` of `home`, shadowed or not. */
  listRegistryEntries(name: string, { scope }: Home): LibraryEntry[] {
    return this.#buckets.filter(({ origin }) => origin.registry === name && origin.home === scope).flatMap(readEntries);
  }

  /** Returns a shadowed entry only if no other entry matches `rawId`, as when `rawId` includes the source. */
  findEntry(rawId: string): LibraryEntry {
    const idSuffix = stripQualifiers(rawId);
    const matches = this.listEntriesAt(this.#buckets.map(({ reader }) => reader.findMentions(idSuffix))).map(
      (entry) => ({ type: entry.item.type, id: entry.item.id, source: entry.source, entry }),
    );
    const visible = matches.filter(({ entry }) => !entry.shadowed);
    try {
      return resolveId(rawId, visible).entry;
    } catch (error) {
      if (!hasCode(error, 'unknown-id')) throw error;
      // An edited copy and the registry's version that it replaces have the same qualified id.
      const getName = ({ type, id, source }: NamedItem): string => `${type}:${source}:${id}`;
      const installedNames = new Set(matches.filter(({ entry }) => entry.path).map(getName));
      const candidates = matches.filter((match) => match.entry.path || !installedNames.has(getName(match)));
      return resolveId(rawId, candidates).entry;
    }
  }

  /** Returns the installed skill that a host knows as `name`. */
  findSkill(name: string): LibraryEntry | undefined {
    return this.listEntriesAt(this.#buckets.map(({ reader }) => reader.findMentions(name))).find(
      ({ item, path, shadowed }) => item.type === 'skill' && path && !shadowed && [item.name, item.id].includes(name),
    );
  }

  /** Throws if `name` is not a source. A typo in a filter would otherwise give an empty result. */
  assertSource(name: string | undefined): void {
    const sourceNames = ['user', 'project', ...this.#buckets.map(({ origin }) => origin.registry)];
    if (name === undefined || sourceNames.includes(name)) return;
    throw new LessonsError('unknown-registry', `Nothing comes from a registry named "${name}"`, {
      hint: 'See `lessons registry list`.',
    });
  }

  /** Returns the search index segments, each with its origin. */
  openSegments(): (RankedSegment & { origin: Origin })[] {
    return this.#buckets.map(({ reader, hidden, origin, view }) => ({
      archived: view.archived,
      segment: new Segment(reader.openSegmentSource()),
      hidden,
      origin,
    }));
  }

  getEntry(segment: number, ordinal: number): LibraryEntry {
    const bucket = this.#buckets[segment] as OpenBucket;
    const stored = bucket.reader.readItem(ordinal);
    const expectedChecksum = bucket.view.guardChecksums[ordinal];
    if (expectedChecksum !== undefined && expectedChecksum !== computeRecordChecksum(stored))
      throw createDamagedCacheError(bucket.view.name);
    return createEntry(bucket, stored, ordinal);
  }
}

/** Avoids node:crypto, whose load time would slow each denial. */
export function computeRecordChecksum(item: BuiltItem): number {
  return hashWord(Channel.line, JSON.stringify(item));
}

/** Returns undefined if the files of `origin` are read in place. */
export function getInstalledMainFile(item: BuiltItem, { installedIn, registry }: Origin): string | undefined {
  if (!installedIn || !registry) return undefined;
  return getInstalledFilePath(installedIn, { type: item.type, id: item.id, registry }, getMainFile(item).path);
}

function readEntries(bucket: OpenBucket): LibraryEntry[] {
  return bucket.reader.readItems().map((item, ordinal) => createEntry(bucket, item, ordinal));
}

function createEntry(
  { reader, view, origin, hidden, uninstalled }: OpenBucket,
  stored: StoredItem,
  ordinal: number,
): LibraryEntry {
  const status = view.archived.includes(ordinal) ? 'archived' : stored.status;
  return {
    item: status === stored.status ? stored : { ...stored, status },
    origin,
    source: getSourceName(origin),
    path: uninstalled.has(ordinal) ? null : (getInstalledMainFile(stored, origin) ?? stored.main),
    storedStatus: status === stored.status ? undefined : stored.status,
    shadowed: hidden.has(ordinal),
    shadows: view.shadows[ordinal] ?? [],
    projectLevels: view.projectLevels?.[ordinal] ?? listProjectLevels([origin]),
    readMarkdown: () => reader.readContent(stored, getMainFile(stored)),
  };
}
