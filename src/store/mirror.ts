// A mirror is a local copy of a registry or of a directory of local items: every item, installed or not, and the search
// index. mirror.json lists the bucket files, so an update writes only the changed buckets and commits atomically.
import { join } from 'node:path';
import type { Diagnostic } from '../format/diagnostic.ts';
import type { HeaderCache, PassedOverItem } from '../format/discovery/types.ts';
import { type ItemRef, READER_VERSION } from '../format/item.ts';
import type { Revocation } from '../format/revocation.ts';
import { readCache, tryStat } from '../home/read-file.ts';
import { INDEX_VERSION } from '../search/buckets.ts';
import type { BucketLayout } from './bucket-file.ts';

export interface UnreadableItem extends ItemRef {
  /** The path of the markdown file in the source. */
  main: string;
  error: Diagnostic;
  /** The file sets a denying `action`, or could not be read at all. */
  mayBeGuard?: true;
}

export interface MirrorBucket extends BucketLayout {
  unreadable: UnreadableItem[];
}

export interface Mirror {
  format: string;
  source: string;
  revision: string | undefined;
  commit: string | null;
  buckets: MirrorBucket[];
  /** Absent in a mirror of local items. */
  discovery?: MirrorDiscovery;
  revocations?: MirrorRevocations;
}

/** The revocation list at one revision of a registry. */
export interface MirrorRevocations {
  /** Absent if the config file cannot be parsed. */
  revoked?: Revocation[];
  warnings: string[];
}

export interface MirrorDiscovery {
  /** The items that the source does not publish. The buckets hold those that `patterns` or a lock asked for. */
  passedOver: PassedOverItem[];
  /** The subscription's `only` and `include` patterns. Empty if `passedOver` is. */
  patterns: string[];
  /** The buckets hold an item only because a lock lists it. */
  restoresLock: boolean;
  warnings: string[];
  headerCache: HeaderCache;
}

export const getMirrorFile = (dir: string): string => join(dir, 'mirror.json');
export const getMirrorFormat = (readerVersion = READER_VERSION): string => `1.${readerVersion}.${INDEX_VERSION}`;

export function readMirror(dir: string, readerVersion?: number): Mirror | undefined {
  const mirror = readCache<Mirror>(getMirrorFile(dir), getMirrorFormat(readerVersion));
  return mirror?.buckets.every(({ name, size }) => tryStat(join(dir, name))?.size === size) ? mirror : undefined;
}

/** Reads a mirror written with an earlier `READER_VERSION`, without its diagnostics. Its triggers must not be used. */
export function readOutdatedMirror(dir: string): Mirror | undefined {
  for (let readerVersion = READER_VERSION - 1; readerVersion > 0; readerVersion--) {
    const mirror = readMirror(dir, readerVersion);
    if (mirror) return { ...mirror, buckets: mirror.buckets.map((bucket) => ({ ...bucket, unreadable: [] })) };
  }
  return undefined;
}
