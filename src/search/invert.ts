import type { Item } from '../format/item.ts';
import { getFacetTerms } from './layout.ts';
import { isStopWord, stemWord } from './stemmer.ts';
import { splitRuns, splitWords } from './tokenizer.ts';

/** A term's postings so far, and its counts in the current document. */
export interface TermEntry {
  term: string;
  /** The integers that a segment stores for the term. */
  postings: number[];
  lastOrdinal: number;
  headCount: number;
  bodyCount: number;
  inName: boolean;
}

export interface DocumentLengths {
  lengthRoots: number[];
  nameLengths: number[];
  totalLength: number;
}

export interface InvertedIndex extends DocumentLengths {
  entries: Map<string, TermEntry>;
  /** Maps each unstemmed word to whether it occurs in a head field. */
  words: Map<string, boolean>;
}

export function invertDocuments(documents: readonly { item: Item; body: string }[]): InvertedIndex {
  const inverter = new Inverter();
  for (const { item, body } of documents) inverter.addDocument(item, body);
  return inverter;
}

/** A class instead of closures, because V8 reuses optimized methods across buckets and reoptimizes each new closure. */
class Inverter implements InvertedIndex {
  readonly entries = new Map<string, TermEntry>();
  readonly words = new Map<string, boolean>();
  readonly lengthRoots: number[] = [];
  readonly nameLengths: number[] = [];
  totalLength = 0;
  readonly #entriesByRun = new Map<string, TermEntry[]>();
  #documentEntries: TermEntry[] = [];

  addDocument(item: Item, body: string): void {
    const lengthRoot = Math.min(255, Math.round(Math.sqrt(this.#addBody(body))));
    for (const word of getHeadTexts(item).flatMap(tokenizeText))
      this.#trackEntry(this.#addWord(word, true)).headCount++;
    const nameWords = tokenizeText(item.id.slice(item.id.lastIndexOf('/') + 1));
    const nameTerms = new Set(nameWords.filter((word) => !isStopWord(word)).map(stemWord));
    for (const term of nameTerms) this.#getEntry(term).inName = true;
    for (const term of getFacetTerms(item)) this.#trackEntry(this.#getEntry(term)).bodyCount = 1;
    this.#flushDocument(this.lengthRoots.length);
    this.lengthRoots.push(lengthRoot);
    this.nameLengths.push(Math.min(255, nameTerms.size));
    this.totalLength += lengthRoot * lengthRoot;
  }

  /** Returns the length of `body` in words. */
  #addBody(body: string): number {
    let length = 0;
    const runs = splitRuns(body);
    // Indexed loops, because iterators allocate until V8 has optimized this method.
    for (let runIndex = 0; runIndex < runs.length; runIndex++) {
      const run = runs[runIndex] as string;
      const runEntries = this.#entriesByRun.get(run) ?? this.#addRun(run);
      for (let index = 0; index < runEntries.length; index++)
        this.#trackEntry(runEntries[index] as TermEntry).bodyCount++;
      // A run counts as one word, except in unspaced text, which yields about four terms per word.
      length += Math.max(1, runEntries.length >> 2);
    }
    return length;
  }

  #addRun(run: string): TermEntry[] {
    const runEntries: TermEntry[] = [];
    for (const word of splitWords(run)) runEntries.push(this.#addWord(word, false));
    this.#entriesByRun.set(run, runEntries);
    return runEntries;
  }

  #addWord(word: string, inHead: boolean): TermEntry {
    if (inHead || !this.words.has(word)) this.words.set(word, inHead);
    return this.#getEntry(stemWord(word));
  }

  #getEntry(term: string): TermEntry {
    const existing = this.entries.get(term);
    if (existing) return existing;
    const entry = { term, postings: [], lastOrdinal: -1, headCount: 0, bodyCount: 0, inName: false };
    this.entries.set(term, entry);
    return entry;
  }

  #trackEntry(entry: TermEntry): TermEntry {
    if (entry.bodyCount === 0 && entry.headCount === 0) this.#documentEntries.push(entry);
    return entry;
  }

  #flushDocument(ordinal: number): void {
    for (const entry of this.#documentEntries) flushPosting(entry, ordinal);
    this.#documentEntries = [];
  }
}

export const tokenizeText = (text: string): string[] => splitRuns(text).flatMap(splitWords);

/** Appends the posting for document `ordinal`, and resets the counts for the next document. */
function flushPosting(entry: TermEntry, ordinal: number): void {
  const { postings, headCount } = entry;
  postings.push(ordinal - entry.lastOrdinal - 1, 2 * entry.bodyCount + (headCount ? 1 : 0));
  if (headCount) postings.push(2 * headCount + (entry.inName ? 1 : 0));
  entry.lastOrdinal = ordinal;
  entry.headCount = entry.bodyCount = 0;
  entry.inName = false;
}

/** Returns the head fields: the metadata that describes what the item is about. */
function getHeadTexts({ id, name, title, description, tags, match }: Item): string[] {
  const { keywords = [], calls = [], errors = [] } = match;
  const commands = calls.flatMap(({ command }) => command ?? []);
  // Strips the regex syntax from each error pattern, which leaves the words of the message.
  const messages = errors.map((error) => error.replace(/\\.|\[[^[\]]*\]|\{[\d,]*\}|\(\?[a-z]*|\/[ims]+$/g, ' '));
  return [...new Set([id, name ?? id, title, description, ...tags, ...keywords, ...commands, ...messages])];
}
