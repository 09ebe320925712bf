import { LessonsError } from '../format/errors.ts';
import { INDEX_VERSION } from './buckets.ts';
import { getTermPage, HEADER_BYTES, MAGIC, WORD_PAGE_COUNT } from './layout.ts';
import type { Postings } from './postings.ts';

export interface ByteSource {
  size: number;
  read(offset: number, length: number): Uint8Array;
}

/** The part of a segment that ranking uses, independent of storage. */
export type Searchable = Omit<Segment, 'termPageCount' | 'readPage'>;

/** Reads a segment by offset. The bytes are untrusted, so every offset and ordinal is bounds-checked. */
export class Segment {
  readonly documentCount: number;
  /** The square root of each body's word count, by ordinal. */
  readonly lengthRoots: Uint8Array;
  readonly totalLength: number;
  /** The number of distinct terms in each name, by ordinal. */
  readonly nameLengths: Uint8Array;
  readonly termPageCount: number;
  readonly #source: ByteSource;
  readonly #offsets: DataView;

  constructor(source: ByteSource) {
    this.#source = source;
    const header = toDataView(this.#read(0, HEADER_BYTES));
    const readField = (index: number): number => header.getUint32(4 * index, true);
    if (readField(0) !== MAGIC || readField(1) !== INDEX_VERSION || readField(2) !== source.size || readField(4) === 0)
      throw createDamagedIndexError();
    const count = readField(3);
    this.documentCount = count;
    this.termPageCount = readField(4);
    this.totalLength = readField(5);
    const tables = this.#read(HEADER_BYTES, 2 * count + 4 * (this.termPageCount + WORD_PAGE_COUNT + 1));
    this.lengthRoots = tables.subarray(0, count);
    this.nameLengths = tables.subarray(count, 2 * count);
    this.#offsets = toDataView(tables.subarray(2 * count));
    // Each document has a posting of at least 2 bytes for its type, which bounds a valid `count`.
    if (2 * count > source.size - HEADER_BYTES - tables.length) throw createDamagedIndexError();
  }

  /** Appends the postings of `term`, except `hidden` ordinals. Document numbers start at `firstDocument`. */
  readPostings(term: string, postings: Postings, firstDocument: number, hidden: ReadonlySet<number> | undefined): void {
    const page = getTermPage(term, this.termPageCount);
    readPagePostings(this.readPage(page), this.documentCount, term, postings, firstDocument, hidden);
  }

  /** Returns the words of `page`, or of all pages. Each word is preceded by a line feed. */
  readWords(page?: number): string {
    const firstPage = this.termPageCount + (page ?? 0);
    return new TextDecoder().decode(this.#readPages(firstPage, firstPage + (page === undefined ? WORD_PAGE_COUNT : 1)));
  }

  /** The word pages follow the term pages. */
  readPage(page: number): Uint8Array {
    return this.#readPages(page, page + 1);
  }

  #readPages(firstPage: number, endPage: number): Uint8Array {
    const start = this.#offsets.getUint32(4 * firstPage, true);
    return this.#read(start, this.#offsets.getUint32(4 * endPage, true) - start);
  }

  #read(offset: number, length: number): Uint8Array {
    if (length < 0 || offset + length > this.#source.size) throw createDamagedIndexError();
    const bytes = this.#source.read(offset, length);
    if (bytes.length !== length) throw createDamagedIndexError();
    return bytes;
  }
}

export function readPagePostings(
  bytes: Uint8Array,
  documentCount: number,
  term: string,
  postings: Postings,
  firstDocument: number,
  hidden: ReadonlySet<number> | undefined,
): void {
  const record = new PageReader(bytes);
  if (!record.seekTerm(term)) return;
  const { documents, body: bodies, head: heads } = postings;
  const { end } = record;
  let { length } = postings;
  for (let offset = record.offset, ordinal = -1; offset < end; ) {
    let gap = bytes[offset] as number;
    let body = offset + 1 < end ? (bytes[offset + 1] as number) : 128;
    let head = 0;
    // Fast path for two one-byte varints: function calls are slow until V8 has optimized this loop.
    if (gap < 128 && (body & 129) === 0) offset += 2;
    else {
      record.offset = offset;
      gap = record.readVarint();
      body = record.readVarint();
      if (body & 1) head = record.readVarint();
      offset = record.offset;
    }
    ordinal += gap + 1;
    if (ordinal >= documentCount) throw createDamagedIndexError();
    if (hidden?.has(ordinal)) continue;
    documents[length] = firstDocument + ordinal;
    bodies[length] = body >> 1;
    heads[length++] = head;
    if (head !== 0) postings.headLength++;
  }
  postings.length = length;
}

/** Reads the records of a term page. */
export class PageReader {
  offset = 0;
  /** The end offset of the current record. */
  end = 0;
  readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  /** Advances to the postings of `term`. Returns false if the page does not contain it. */
  seekTerm(term: string): boolean {
    for (const size = this.bytes.length; this.offset < size; this.offset = this.end) {
      this.startRecord();
      let isMatch = this.readVarint() === term.length;
      for (let i = 0; isMatch && i < term.length; i++) isMatch = this.readVarint() === term.charCodeAt(i);
      if (isMatch) return true;
    }
    return false;
  }

  /** Reads the length of the record at `offset`, and sets `end`. */
  startRecord(): void {
    this.end = this.bytes.length;
    this.end = this.readVarint() + this.offset;
    if (this.end > this.bytes.length) throw createDamagedIndexError();
  }

  readVarint(): number {
    for (let value = 0, shift = 0; shift < 28 && this.offset < this.end; shift += 7) {
      const byte = this.bytes[this.offset++] as number;
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
    throw createDamagedIndexError();
  }
}

function toDataView(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function createDamagedIndexError(): LessonsError {
  const hint = 'Rebuild it with `lessons refresh`.';
  return new LessonsError('damaged-index', 'The search index is damaged.', { hint });
}
