// Finds the passage of a text with the most query terms. Tokenizing the whole text is too slow before JIT warm-up, so
// this searches for a prefix of each term and tokenizes only the matches.
import { stemWord } from './stemmer.ts';
import { findFirstRun, foldKeepingOffsets, MAX_WORD_LENGTH, splitWords } from './tokenizer.ts';

interface Occurrence {
  offset: number;
  /** The index of the term among the terms that occur in the text. */
  termIndex: number;
}

const MAX_TERMS = 6;
const MAX_OCCURRENCES = 8;

/** The most prefix matches to tokenize per term. */
const MAX_CANDIDATES = 200;

/** Returns the offset of the `width` characters that contain the most `terms`. Earlier terms have more weight. */
export function findDensestPassage(text: string, terms: readonly string[], width: number): number {
  const occurrences = findOccurrences(text, terms).sort((a, b) => a.offset - b.offset);
  let best = { offset: 0, score: 0 };
  occurrences.forEach(({ offset }, firstIndex) => {
    let [seenMask, score] = [0, 0];
    for (let i = firstIndex; i < occurrences.length; i++) {
      const occurrence = occurrences[i] as Occurrence;
      if (occurrence.offset >= offset + width) break;
      if (!(seenMask & (1 << occurrence.termIndex))) score += 2 * MAX_TERMS - occurrence.termIndex;
      seenMask |= 1 << occurrence.termIndex;
    }
    if (score > best.score) best = { offset, score };
  });
  return best.offset;
}

function findOccurrences(text: string, terms: readonly string[]): Occurrence[] {
  const folded = foldKeepingOffsets(text);
  const hasLigatures = [...'ßæœÆŒ'].some((letter) => text.includes(letter));
  const occurrences: Occurrence[] = [];
  let termIndex = 0;
  for (const term of terms) {
    // A stem is not always a prefix of its word: `queri` for "query", `file` for "filing".
    const prefix = term.length > 2 ? term.replace(/[ie]$|(?<=b)l$/, '') : term;
    const offsets = findTermOffsets(term, prefix, text, folded);
    // `foldKeepingOffsets` maps ß, æ and œ to one letter, where the term has two.
    if (hasLigatures && offsets.length === 0)
      offsets.push(...findTermOffsets(term, prefix.replace(/(?<=s)s|(?<=[ao])e/g, ''), text, folded));
    for (const offset of offsets) occurrences.push({ offset, termIndex });
    if (offsets.length > 0 && ++termIndex === MAX_TERMS) break;
  }
  return occurrences;
}

function findTermOffsets(term: string, prefix: string, text: string, folded: string): number[] {
  const offsets: number[] = [];
  let [offset, candidateCount] = [folded.indexOf(prefix), 0];
  for (; offset >= 0 && candidateCount < MAX_CANDIDATES; offset = folded.indexOf(prefix, offset + 1)) {
    if (isLowercaseAscii(text, offset - 1) && isLowercaseAscii(text, offset)) continue;
    candidateCount++;
    const run = findFirstRun(text.slice(offset, offset + MAX_WORD_LENGTH));
    if (splitWords(run).some((word) => stemWord(word) === term) && offsets.push(offset) === MAX_OCCURRENCES) break;
  }
  return offsets;
}

function isLowercaseAscii(text: string, offset: number): boolean {
  const code = text.charCodeAt(offset);
  return code >= 97 && code <= 122;
}
