// Derives a segment from an earlier one by indexing only the documents that differ. The result has the same postings,
// words and lengths as that of `buildSegment`, but keeps the earlier page count and term order.
import { ByteWriter } from './byte-writer.ts';
import { type InvertedIndex, invertDocuments, type TermEntry, tokenizeText } from './invert.ts';
import { getTermPage, getWordPage, HEAD_MARK, WORD_PAGE_COUNT } from './layout.ts';
import { createDamagedIndexError, PageReader, type Segment } from './segment.ts';
import { assembleSegment, MIN_LISTED_LENGTH, type SearchDocument, writeTerm, writeWordPage } from './segment-writer.ts';
import { stemWord } from './stemmer.ts';

export interface SegmentUpdate {
  previous: Segment;
  /** For each document, its ordinal in `previous`, or -1 if it is new or changed. */
  previousOrdinals: readonly number[];
  readDocument(ordinal: number): SearchDocument;
  readPreviousDocument(ordinal: number): SearchDocument;
}

/** `body` and `head` are the integers that a segment stores. `head` is 0 if there is none. */
type Posting = { ordinal: number; body: number; head: number };

/** Above this many added and removed documents per document, building the segment anew is faster. */
const MAX_CHANGED_FRACTION = 0.2;

/** Returns undefined if too many documents differ. Throws `damaged-index` if `previous` is malformed. */
export function updateSegment(update: SegmentUpdate): Uint8Array | undefined {
  const { previous, previousOrdinals } = update;
  const newOrdinals = new Array<number>(previous.documentCount).fill(-1);
  for (const [ordinal, previousOrdinal] of previousOrdinals.entries())
    if (previousOrdinal >= 0) newOrdinals[previousOrdinal] = ordinal;
  const [addedOrdinals, removedOrdinals] = [listUnmapped(previousOrdinals), listUnmapped(newOrdinals)];
  if (addedOrdinals.length + removedOrdinals.length > previousOrdinals.length * MAX_CHANGED_FRACTION) return undefined;
  const added = invertDocuments(addedOrdinals.map(update.readDocument));
  const removed = invertDocuments(removedOrdinals.map(update.readPreviousDocument));

  const pages = new ByteWriter();
  const addedByPage = new Map<number, Map<string, Posting[]>>();
  for (const term of new Set([...added.entries.keys(), ...removed.entries.keys()])) {
    const page = getTermPage(term, previous.termPageCount);
    const postings = decodePostings(added.entries.get(term)?.postings ?? [], addedOrdinals);
    addedByPage.set(page, (addedByPage.get(page) ?? new Map()).set(term, postings));
  }
  const isRenumbered = newOrdinals.some((ordinal, index) => ordinal >= 0 && ordinal !== index);
  // The new postings of each term of an added or removed document.
  const postingsByTerm = new Map<string, Posting[]>();
  const pageEnds: number[] = [];
  for (let page = 0; page < previous.termPageCount; page++) {
    const addedTerms = addedByPage.get(page);
    if (addedTerms || isRenumbered) {
      const terms = readTermPage(previous.readPage(page), newOrdinals);
      for (const [term, postings] of addedTerms ?? []) {
        terms.set(term, postings.concat(terms.get(term) ?? []));
        postingsByTerm.set(term, terms.get(term) as Posting[]);
      }
      for (const [term, postings] of terms) if (postings.length > 0) writeTerm(pages, encodeTerm(term, postings));
    } else pages.append(previous.readPage(page));
    pageEnds.push(pages.length);
  }

  const wordsByPage = updateWords(previous, added, removed, createWordLookup(update, postingsByTerm));
  for (let page = 0; page < WORD_PAGE_COUNT; page++) {
    const lines = wordsByPage.get(page);
    if (lines) writeWordPage(pages, [...lines]);
    else pages.append(previous.readPage(previous.termPageCount + page));
    pageEnds.push(pages.length);
  }

  const mergeLengths = (key: 'lengthRoots' | 'nameLengths'): number[] => {
    const addedLengths = added[key].values();
    return previousOrdinals.map((ordinal) => (ordinal < 0 ? addedLengths.next().value : previous[key][ordinal]) ?? 0);
  };
  const [lengthRoots, nameLengths] = [mergeLengths('lengthRoots'), mergeLengths('nameLengths')];
  const totalLength = lengthRoots.reduce((sum, root) => sum + root * root, 0);
  return assembleSegment({ lengthRoots, nameLengths, totalLength }, pages, pageEnds);
}

const listUnmapped = (ordinals: readonly number[]): number[] =>
  [...ordinals.keys()].filter((index) => (ordinals[index] as number) < 0);

function readTermPage(bytes: Uint8Array, newOrdinals: readonly number[]): Map<string, Posting[]> {
  const terms = new Map<string, Posting[]>();
  for (const reader = new PageReader(bytes); reader.offset < bytes.length; ) {
    reader.startRecord();
    let term = '';
    for (let count = reader.readVarint(); count > 0; count--) term += String.fromCharCode(reader.readVarint());
    const integers: number[] = [];
    while (reader.offset < reader.end) integers.push(reader.readVarint());
    terms.set(term, decodePostings(integers, newOrdinals));
  }
  return terms;
}

/** Maps each ordinal through `newOrdinals`, and omits those that map to -1. */
function decodePostings(integers: readonly number[], newOrdinals: readonly number[]): Posting[] {
  const postings: Posting[] = [];
  for (let index = 0, storedOrdinal = -1; index < integers.length; ) {
    storedOrdinal += (integers[index++] as number) + 1;
    const body = integers[index++] as number;
    const head = body & 1 ? (integers[index++] as number) : 0;
    const ordinal = newOrdinals[storedOrdinal];
    if (ordinal === undefined || index > integers.length) throw createDamagedIndexError();
    if (ordinal >= 0) postings.push({ ordinal, body, head });
  }
  return postings;
}

function encodeTerm(term: string, postings: Posting[]): Pick<TermEntry, 'term' | 'postings'> {
  const integers: number[] = [];
  let lastOrdinal = -1;
  if (postings.length > 1) postings.sort((a, b) => a.ordinal - b.ordinal);
  for (const { ordinal, body, head } of postings) {
    integers.push(ordinal - lastOrdinal - 1, body);
    if (body & 1) integers.push(head);
    lastOrdinal = ordinal;
  }
  return { term, postings: integers };
}

/** Tests whether any document has `word` in a head field or, without `inHead`, in its body. */
type WordLookup = (word: string, inHead: boolean) => boolean;

/** Returns the lines of each word page that can have changed. */
function updateWords(
  previous: Segment,
  added: InvertedIndex,
  removed: InvertedIndex,
  hasWord: WordLookup,
): Map<number, Set<string>> {
  const linesByPage = new Map<number, Set<string>>();
  for (const word of new Set([...added.words.keys(), ...removed.words.keys()])) {
    const [addedInHead, removedInHead] = [added.words.get(word), removed.words.get(word)];
    if (addedInHead === removedInHead || word.length < MIN_LISTED_LENGTH) continue;
    const page = getWordPage(word);
    const lines = linesByPage.get(page) ?? new Set(previous.readWords(page).split('\n').slice(1));
    linesByPage.set(page, lines);
    const wasInHead = lines.delete(word + HEAD_MARK);
    lines.delete(word);
    if (addedInHead || (wasInHead && (!removedInHead || hasWord(word, true)))) lines.add(word + HEAD_MARK);
    else if (addedInHead !== undefined || hasWord(word, false)) lines.add(word);
  }
  return linesByPage;
}

/** A segment does not record which documents have a word, so the lookup reads those that have its stem. */
function createWordLookup({ readDocument }: SegmentUpdate, postingsByTerm: Map<string, Posting[]>): WordLookup {
  const getDocument = memoizeByOrdinal(readDocument);
  const getHeadWords = memoizeByOrdinal((ordinal) => invertDocuments([{ ...getDocument(ordinal), body: '' }]).words);
  const getWords = memoizeByOrdinal((ordinal) => invertDocuments([getDocument(ordinal)]).words);
  return (word, inHead) => {
    const postings = postingsByTerm.get(stemWord(word)) ?? [];
    if (inHead) return postings.some(({ ordinal, head }) => head !== 0 && getHeadWords(ordinal).has(word));
    return (
      postings.some(({ ordinal }) => hasVerbatimWord(getDocument(ordinal).body, word)) ||
      postings.some(({ ordinal }) => getWords(ordinal).has(word))
    );
  };
}

function memoizeByOrdinal<T>(compute: (ordinal: number) => T): (ordinal: number) => T {
  const values: T[] = [];
  return (ordinal) => (values[ordinal] ??= compute(ordinal));
}

/** Tokenizes only the text between the spaces around each occurrence. It misses `word` in another case. */
function hasVerbatimWord(text: string, word: string): boolean {
  for (let offset = text.indexOf(word); offset >= 0; ) {
    const spaceOffset = text.indexOf(' ', offset);
    const end = spaceOffset < 0 ? text.length : spaceOffset;
    if (tokenizeText(text.slice(text.lastIndexOf(' ', offset) + 1, end)).includes(word)) return true;
    offset = text.indexOf(word, end);
  }
  return false;
}
