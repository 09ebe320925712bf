import type { Failure } from '../../format/errors.ts';
import { findUnsupportedFiles } from '../../format/platform-paths.ts';
import type { Revocation } from '../../format/revocation.ts';
import type { Subscription } from '../../home/config.ts';
import type { ItemVersion } from '../../home/installed.ts';
import type { LockedRegistry } from '../../home/lock.ts';
import { getMirrorDirectory, type Home } from '../../home/paths.ts';
import { BucketReader, type StoredItem } from '../../store/bucket-file.ts';
import type { Mirror } from '../../store/mirror.ts';

/** An item in a registry's mirror. `bucket` reads its content. */
export interface RegistryItem extends StoredItem, Pick<ItemVersion, 'registry'> {
  bucket: BucketReader;
}

/** A subscription and its mirror. */
export interface Registry {
  subscription: Subscription;
  /** Undefined if there is no usable mirror. The registry's installed items are then not changed. */
  mirror?: Mirror;
  /** `mirror` is not committed yet. */
  isFresh?: boolean;
  items: RegistryItem[];
  /** The lock entry that it is being restored to. */
  pin?: LockedRegistry;
  error?: Failure;
  /** `error` comes from the request to the source itself, so another request would fail too. */
  isSourceDown?: boolean;
  /** The revocations at the registry's tip, or the last known ones. */
  revoked?: Revocation[];
  revocationWarnings?: string[];
}

export interface Progress {
  phase: 'waiting' | 'fetching' | 'reading' | 'installing';
  registry?: string;
  /** Bytes while fetching, and items after that. */
  done?: number;
  total?: number;
}

/** With `id`, may omit the items that have another id. */
export function readRegistryItems(home: Home, registry: string, mirror: Mirror, id?: string): RegistryItem[] {
  return mirror.buckets.flatMap((layout) => {
    const bucket = new BucketReader(getMirrorDirectory(home, registry), layout);
    try {
      const items = id === undefined ? bucket.readItems() : bucket.readItemsAt(bucket.findMentions(id));
      return items.map((item) => Object.assign(omitUnsupportedFiles(item), { registry, bucket }));
    } finally {
      bucket.close();
    }
  });
}

/** Removes the files that this platform cannot store. `digest` still covers them, so the lock is the same everywhere. */
function omitUnsupportedFiles(item: StoredItem): StoredItem {
  const unsupported = findUnsupportedFiles(item.files, process.platform, item.type === 'skill' ? `${item.id}/` : '');
  if (unsupported.size === 0) return item;
  const omittedFiles = [...unsupported].map(([{ path }, reason]) => `${path} (The path ${reason})`);
  return Object.assign(item, {
    storedFiles: item.files,
    files: item.files.filter((file) => !unsupported.has(file)),
    omittedFiles: [...(item.omittedFiles ?? []), ...omittedFiles],
  });
}

export function listUnreadableItems({ mirror }: Registry): Mirror['buckets'][number]['unreadable'] {
  return mirror?.buckets.flatMap(({ unreadable }) => unreadable) ?? [];
}
