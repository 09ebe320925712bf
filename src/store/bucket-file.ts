// One bucket of a mirror: the items' bytes, their records as a JSON array, a table of record offsets, and the index
// segment. The file is immutable, and a reader reads only the byte ranges that it needs.
import { closeSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import type { BuiltItem, ItemFile } from '../format/item.ts';
import { renameWithRetry } from '../home/rename.ts';

export interface BucketLayout {
  name: string;
  count: number;
  recordsAt: number;
  tableAt: number;
  segmentAt: number;
  size: number;
}

export interface StoredItem extends BuiltItem {
  /** The path of the markdown file in the source. */
  main: string;
  /** A hash of the paths and versions of the source files. */
  sourceKey: string;
  /** The top-level keys in a skill's SKILL.md. They spare the check for code a second parse. */
  frontmatterKeys?: string[];
  /** The byte offset of the first file. The files are contiguous. */
  at: number;
  /** All files in the bucket, if `files` has been filtered. */
  storedFiles?: ItemFile[];
}

export function createDamagedCacheError(file: string, cause?: unknown): LessonsError {
  return new LessonsError('damaged-cache', `The cache ${file} is damaged`, {
    hint: 'Run `lessons sync` to rebuild it.',
    cause,
  });
}

/** Above this fraction of a bucket's records, one read of all is faster than a read of each. */
const READ_ALL_MIN_FRACTION = 0.25;

export class BucketReader {
  readonly layout: BucketLayout;
  readonly #file: string;
  #descriptor: number | undefined;

  constructor(dir: string, layout: BucketLayout) {
    this.layout = layout;
    this.#file = join(dir, layout.name);
  }

  readItems(): StoredItem[] {
    return this.#readJson(this.layout.recordsAt, this.layout.tableAt);
  }

  /** Returns the sorted ordinals of the records that contain `text`. Does not parse the records. */
  findMentions(text: string): number[] {
    const bytes = this.readRecordBytes();
    const encoded = JSON.stringify(text).slice(1, -1);
    let matchOffset = bytes.indexOf(encoded, 1);
    if (matchOffset < 0) return [];
    const table = this.#read(this.layout.tableAt, (this.layout.count + 1) * 4);
    const ordinals: number[] = [];
    for (let ordinal = 0; ordinal < this.layout.count && matchOffset >= 0; ordinal++) {
      const end = table.readUInt32LE((ordinal + 1) * 4);
      if (matchOffset >= end) continue;
      ordinals.push(ordinal);
      matchOffset = bytes.indexOf(encoded, end);
    }
    return ordinals;
  }

  readRecordBytes(): Buffer {
    const { recordsAt, tableAt } = this.layout;
    return this.#read(recordsAt, tableAt - recordsAt);
  }

  readItem(ordinal: number): StoredItem {
    const offsets = this.#read(this.layout.tableAt + ordinal * 4, 8);
    const { recordsAt } = this.layout;
    return this.#readJson(recordsAt + offsets.readUInt32LE(0), recordsAt + offsets.readUInt32LE(4) - 1);
  }

  readItemsAt(ordinals: readonly number[]): StoredItem[] {
    const items = ordinals.length > this.layout.count * READ_ALL_MIN_FRACTION ? this.readItems() : undefined;
    return ordinals.map((ordinal) => items?.[ordinal] ?? this.readItem(ordinal));
  }

  readContent(item: StoredItem, file: ItemFile): Buffer {
    const files = item.storedFiles ?? item.files;
    const precedingFiles = files.slice(0, files.indexOf(file));
    const offset = precedingFiles.reduce((sum, { size }) => sum + size, item.at);
    return this.#read(offset, file.size);
  }

  openSegmentSource(): { size: number; read(offset: number, length: number): Uint8Array } {
    const { segmentAt, size } = this.layout;
    return { size: size - segmentAt, read: (offset, length) => this.#read(segmentAt + offset, length) };
  }

  /** Closes the descriptor. A later read reopens the file. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #read(offset: number, length: number): Buffer {
    try {
      this.#descriptor ??= openSync(this.#file, 'r');
      const bytes = offset + length <= this.layout.size ? Buffer.allocUnsafe(length) : undefined;
      if (bytes && readSync(this.#descriptor, bytes, 0, length, offset) === length) return bytes;
    } catch (error) {
      throw createDamagedCacheError(this.#file, error);
    }
    throw createDamagedCacheError(this.#file);
  }

  #readJson<T>(start: number, end: number): T {
    try {
      return JSON.parse(this.#read(start, end - start).toString());
    } catch (error) {
      throw createDamagedCacheError(this.#file, error);
    }
  }
}

export function withBucketReader<T>(dir: string, layout: BucketLayout, callback: (reader: BucketReader) => T): T {
  const reader = new BucketReader(dir, layout);
  try {
    return callback(reader);
  } finally {
    reader.close();
  }
}

const WRITE_BUFFER_BYTES = 256 * 1024;

export class BucketWriter {
  readonly #dir: string;
  readonly #temporaryFile: string;
  readonly #descriptor: number;
  readonly #records: string[] = [];
  readonly #unwritten: Uint8Array[] = [];
  #size = 0;
  #writtenSize = 0;

  constructor(dir: string) {
    this.#dir = dir;
    this.#temporaryFile = join(dir, `partial-${process.pid}-${Math.random().toString(36).slice(2)}`);
    this.#descriptor = openSync(this.#temporaryFile, 'w', 0o600);
  }

  add(item: Omit<StoredItem, 'at'>, contents: readonly Uint8Array[]): void {
    this.#records.push(JSON.stringify(Object.assign({}, item, { at: this.#size })));
    for (const content of contents) this.#append(content);
  }

  finish(name: string, segment: Uint8Array): BucketLayout {
    const table = Buffer.alloc((this.#records.length + 1) * 4);
    let offset = 1;
    for (const [ordinal, record] of [...this.#records, ''].entries()) {
      table.writeUInt32LE(offset, ordinal * 4);
      offset += Buffer.byteLength(record) + 1;
    }
    const recordsAt = this.#append(Buffer.from(`[${this.#records.join(',')}]`));
    const tableAt = this.#append(table);
    const segmentAt = this.#append(segment);
    this.#flush();
    renameWithRetry(this.#temporaryFile, join(this.#dir, name));
    return { name, count: this.#records.length, recordsAt, tableAt, segmentAt, size: this.#size };
  }

  /** Deletes the temporary file, unless `finish` has renamed it. */
  close(): void {
    closeSync(this.#descriptor);
    rmSync(this.#temporaryFile, { force: true });
  }

  #append(bytes: Uint8Array): number {
    this.#unwritten.push(bytes);
    this.#size += bytes.length;
    if (this.#size - this.#writtenSize > WRITE_BUFFER_BYTES) this.#flush();
    return this.#size - bytes.length;
  }

  #flush(): void {
    writeFileSync(this.#descriptor, Buffer.concat(this.#unwritten.splice(0)));
    this.#writtenSize = this.#size;
  }
}
