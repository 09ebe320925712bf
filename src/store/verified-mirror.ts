// The lock's commits, ids and digests are copied from a registry's mirror, so that mirror carries a checksum of them.

import { createHash } from 'node:crypto';
import { pruneFiles, writeAtomic } from '../home/write-file.ts';
import { withBucketReader } from './bucket-file.ts';
import { getMirrorFile, type Mirror, readMirror } from './mirror.ts';

/** Mirrors that earlier releases wrote have no `checksum`. */
type StoredMirror = Mirror & { checksum?: string };

const UNUSED_BUCKET_TTL_MS = 60_000;

export function commitVerifiedMirror(directory: string, mirror: Mirror): void {
  const stored: StoredMirror = { ...mirror, checksum: computeChecksum(directory, mirror) };
  writeAtomic(getMirrorFile(directory), JSON.stringify(stored), { fsync: false });
  // No mutex covers a mirror of local items, so another process may still be using a recent bucket.
  pruneFiles(directory, ['mirror.json', ...mirror.buckets.map(({ name }) => name)], UNUSED_BUCKET_TTL_MS);
}

/** Returns undefined if the mirror in `directory` is missing, damaged or of another format. */
export function readVerifiedMirror(directory: string): Mirror | undefined {
  try {
    const stored: StoredMirror | undefined = readMirror(directory);
    if (!stored) return undefined;
    const { checksum, ...mirror } = stored;
    return checksum === undefined || checksum === computeChecksum(directory, mirror) ? mirror : undefined;
  } catch {
    return undefined;
  }
}

/** Covers mirror.json and the item records. File contents are verified against those records when they are installed. */
function computeChecksum(directory: string, mirror: Mirror): string {
  const hash = createHash('sha256').update(JSON.stringify(mirror));
  for (const layout of mirror.buckets)
    hash.update(withBucketReader(directory, layout, (reader) => reader.readRecordBytes()));
  return hash.digest('hex');
}
