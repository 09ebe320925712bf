// Prefix and typo expansion: finds the indexed words that an incomplete or misspelled word may refer to.
import type { Collection } from './collection.ts';
import { getWordPage, HEAD_MARK } from './layout.ts';
import { stemWord } from './stemmer.ts';
import { MAX_WORD_LENGTH } from './tokenizer.ts';

export interface Expansion {
  /** Terms that occur in a head field come first, then shorter terms. */
  terms: string[];
  /** How many of `terms` occur in a head field. */
  headTermCount: number;
}

const MAX_TERMS = 12;
const LETTER = `[^\\n${HEAD_MARK}]`;

export function findCompletions(collection: Collection, word: string): Expansion {
  const pattern = `${word.replace(/[+.]/g, '\\$&')}${LETTER}{1,${MAX_WORD_LENGTH}}`;
  return findMatchingTerms(collection, word, word.length < 2 ? [] : [pattern], getWordPage(word));
}

/** Finds the words at Damerau-Levenshtein distance 1 from `word` that have the same first letter. */
export function findCorrections(collection: Collection, word: string): Expansion {
  const patterns = [...word].flatMap((_, index) => createEditPatterns(word, index + 1));
  return findMatchingTerms(collection, word, patterns, getWordPage(word));
}

/** Finds the words that differ from `word` by one edit at index 0. Reads every word page. */
export function findFirstLetterCorrections(collection: Collection, word: string): Expansion {
  return findMatchingTerms(collection, word, createEditPatterns(word, 0));
}

function createEditPatterns(word: string, index: number): string[] {
  // A number or version that differs by one digit is a different value, not a typo.
  if (word.length < 3 || /[0-9+#.]/.test(word)) return [];
  const prefix = word.slice(0, index);
  const swapped = prefix + word.charAt(index + 1) + word.charAt(index) + word.slice(index + 2);
  const inserted = prefix + LETTER + word.slice(index);
  // In a three-letter word, substitutions and deletions produce too many false matches.
  return word.length === 3 ? [swapped, inserted] : [swapped, inserted, `${prefix}${LETTER}?${word.slice(index + 1)}`];
}

function findMatchingTerms(collection: Collection, word: string, patterns: string[], page?: number): Expansion {
  if (patterns.length === 0) return { terms: [], headTermCount: 0 };
  const linePattern = new RegExp(`\\n(?:${patterns.join('|')})${HEAD_MARK}?(?=\\n|$)`, 'g');
  const lines = new Set(collection.ranges.flatMap(({ segment }) => segment.readWords(page).match(linePattern) ?? []));
  const sorted = [...lines].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const terms = new Set<string>();
  const addTerms = (inHead: boolean): number => {
    for (const line of sorted) {
      if (terms.size === MAX_TERMS) break;
      if (line.endsWith(HEAD_MARK) === inHead) terms.add(stemWord(line.slice(1, inHead ? -1 : undefined)));
      terms.delete(stemWord(word));
    }
    return terms.size;
  };
  const headTermCount = addTerms(true);
  addTerms(false);
  return { terms: [...terms], headTermCount };
}
