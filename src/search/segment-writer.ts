import type { Item } from '../format/item.ts';
import { INDEX_VERSION } from './buckets.ts';
import { ByteWriter } from './byte-writer.ts';
import { type DocumentLengths, invertDocuments, type TermEntry } from './invert.ts';
import { getTermPage, getWordPage, HEAD_MARK, HEADER_BYTES, MAGIC, WORD_PAGE_COUNT } from './layout.ts';

export interface SearchDocument {
  item: Item;
  /** The markdown after the frontmatter. */
  body: string;
}

const TERMS_PER_PAGE = 8;

/** Shorter words are never completions or corrections, so the word pages omit them. */
export const MIN_LISTED_LENGTH = 3;

/** The output is deterministic across platforms. A document's ordinal is its index in `documents`. */
export function buildSegment(documents: readonly SearchDocument[]): Uint8Array {
  const index = invertDocuments(documents);
  const pages = new ByteWriter();
  return assembleSegment(index, pages, [
    ...writeTermPages(pages, index.entries),
    ...writeWordPages(pages, index.words),
  ]);
}

/** `pageEnds` has the end offset in `pages` of each term page, and then of each word page. */
export function assembleSegment(
  { lengthRoots, nameLengths, totalLength }: DocumentLengths,
  pages: ByteWriter,
  pageEnds: readonly number[],
): Uint8Array {
  const [documentCount, termPageCount] = [lengthRoots.length, pageEnds.length - WORD_PAGE_COUNT];
  const offsets = [0, ...pageEnds];
  const pagesStart = HEADER_BYTES + 2 * documentCount + 4 * offsets.length;

  const segment = new ByteWriter();
  const header = [MAGIC, INDEX_VERSION, pagesStart + pages.length, documentCount, termPageCount, totalLength];
  for (const value of header) segment.writeUint32(value);
  segment.append(lengthRoots);
  segment.append(nameLengths);
  for (const offset of offsets) segment.writeUint32(pagesStart + offset);
  segment.append(pages.toBytes());
  return segment.toBytes();
}

function writeTermPages(writer: ByteWriter, entries: ReadonlyMap<string, TermEntry>): number[] {
  const count = Math.floor(entries.size / TERMS_PER_PAGE) + 1;
  return paginate(entries.values(), count, ({ term }) => getTermPage(term, count)).map((page) => {
    for (const entry of page) writeTerm(writer, entry);
    return writer.length;
  });
}

export function writeTerm(writer: ByteWriter, { term, postings }: Pick<TermEntry, 'term' | 'postings'>): void {
  const numbers = [term.length];
  for (let i = 0; i < term.length; i++) numbers.push(term.charCodeAt(i));
  writer.writeRecord(numbers.concat(postings));
}

export function writeWordPages(writer: ByteWriter, words: ReadonlyMap<string, boolean>): number[] {
  const lines: string[] = [];
  for (const [word, inHead] of words) {
    if (word.length >= MIN_LISTED_LENGTH) lines.push(inHead ? word + HEAD_MARK : word);
  }
  return paginate(lines, WORD_PAGE_COUNT, getWordPage).map((page) => {
    writeWordPage(writer, page);
    return writer.length;
  });
}

export function writeWordPage(writer: ByteWriter, lines: string[]): void {
  // Sorted words compress better.
  if (lines.length > 0) writer.append(new TextEncoder().encode(`\n${lines.sort().join('\n')}`));
}

function paginate<T>(values: Iterable<T>, count: number, getPage: (value: T) => number): T[][] {
  const pages = Array.from({ length: count }, (): T[] => []);
  for (const value of values) pages[getPage(value)]?.push(value);
  return pages;
}
