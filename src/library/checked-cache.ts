// Cache files that end with a checksum, so that damage which still parses is detected.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { pruneFiles, writeAtomic } from '../home/write-file.ts';
import type { BucketLayout } from '../store/bucket-file.ts';

const CHECKSUM_BYTES = 4;
/** Another workspace may still use a file that this one does not. It recreates the file if that is deleted. */
const UNUSED_FILE_TTL_MS = 24 * 60 * 60_000;

/** Returns undefined if `file` is missing, unreadable or damaged. */
export function readCheckedCache(file: string): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    const content = bytes.subarray(0, -CHECKSUM_BYTES);
    return bytes.readInt32LE(content.length) === computeChecksum(content) ? content : undefined;
  } catch {
    return undefined;
  }
}

export function writeCheckedCache(file: string, content: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeInt32LE(computeChecksum(content));
  tryWrite(() => writeAtomic(file, Buffer.concat([content, checksum]), { fsync: false }));
}

/** Inverted, so that a file of zeros is invalid. */
const computeChecksum = (content: Buffer): number => ~crc32(content);

/** Ignores errors: if the home is read-only, as in an agent's sandbox, the data is used from memory. */
export function tryWrite(write: () => void): void {
  try {
    write();
  } catch {
    // The next caller recomputes the data.
  }
}

/** A directory of data that is derived from immutable buckets, one file per bucket. All workspaces share it. */
export class BucketCache {
  readonly #directory: string;
  readonly #format: number;
  readonly #usedNames: string[] = [];

  constructor(directory: string, format: number) {
    this.#directory = directory;
    this.#format = format;
  }

  readOrCreate(bucket: BucketLayout, create: () => Buffer): Buffer {
    const name = `${this.#format}.${bucket.name}.${bucket.size}`;
    const file = join(this.#directory, name);
    this.#usedNames.push(name);
    const cached = readCheckedCache(file);
    if (cached) return cached;
    const content = create();
    writeCheckedCache(file, content);
    return content;
  }

  /** Deletes the old files that `readOrCreate` was not asked for. */
  pruneUnused(): void {
    tryWrite(() => pruneFiles(this.#directory, this.#usedNames, UNUSED_FILE_TTL_MS));
  }
}
