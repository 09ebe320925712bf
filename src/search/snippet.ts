import { findDensestPassage } from './passage.ts';
import { stemWord } from './stemmer.ts';
import { findRuns, splitWords } from './tokenizer.ts';

type Range = [start: number, end: number];

export interface Snippet {
  text: string;
  /** Sorted, non-overlapping offset ranges in `text`. */
  highlights: Range[];
}

const SNIPPET_LENGTH = 160;

/** The most characters before the first match. */
const MAX_LEADING_CONTEXT = 40;

/** The number of source characters to read, which allows for removed markup and indentation. */
const SOURCE_LENGTH = 6 * SNIPPET_LENGTH;

/** Code fences, heading marks, bold marks and table rules. */
const MARKUP = /^[ \t]*(?:```.*|#{1,6} |[-|:][-|: ]{2,}$)|\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*/gm;

/** Whitespace, terminal control characters and bidirectional overrides. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern exists to remove them
const WHITESPACE_AND_CONTROLS = /[\s\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]+/g;

/** Returns the single-line passage of `text` that contains the most `terms`, which come from `rank`. */
export function createSnippet(text: string, terms: readonly string[]): Snippet {
  const composed = text.normalize();
  const start = findPassageStart(composed, findDensestPassage(composed, terms, SNIPPET_LENGTH - MAX_LEADING_CONTEXT));
  const end = start + SOURCE_LENGTH;
  const passage = composed.slice(start, end).replace(MARKUP, '$1').replace(WHITESPACE_AND_CONTROLS, ' ').trim();
  const ellipsis = start > 0 && composed[start - 1] !== '\n' ? '…' : '';
  const line =
    ellipsis + (passage.length > SNIPPET_LENGTH || end < composed.length ? `${truncatePassage(passage)}…` : passage);
  return { text: line, highlights: findHighlights(line, new Set(terms)) };
}

/** Returns the start of the line or sentence shortly before `matchOffset`, or else the start of a word. */
function findPassageStart(text: string, matchOffset: number): number {
  const from = Math.max(0, matchOffset - MAX_LEADING_CONTEXT);
  const leadingText = text.slice(from, matchOffset);
  const lineBreak = Math.max(leadingText.lastIndexOf('\n'), leadingText.lastIndexOf('。'));
  if (lineBreak >= 0 || from === 0) return from + lineBreak + 1;
  const sentence = leadingText.lastIndexOf('. ');
  const wordBoundary = leadingText.includes(' ') ? leadingText.indexOf(' ') : leadingText.search(/\W/);
  const start = from + (sentence >= 0 ? sentence + 2 : wordBoundary + 1);
  return /[\udc00-\udfff]/.test(text.charAt(start)) ? start + 1 : start;
}

function truncatePassage(passage: string): string {
  if (passage.length <= SNIPPET_LENGTH) return passage;
  const space = passage.lastIndexOf(' ', SNIPPET_LENGTH);
  if (space > SNIPPET_LENGTH - 20) return passage.slice(0, space);
  return passage.slice(0, SNIPPET_LENGTH).replace(/[\ud800-\udbff]$/, '');
}

/** Returns the ranges of `line` that match `terms`. `line` must be in NFC. */
export function findHighlights(line: string, terms: ReadonlySet<string>): Range[] {
  // Stemming preserves the first letter, so most words are rejected without being stemmed.
  const initials = new Set([...terms].map((term) => term[0]));
  const isMatch = (word: string): boolean => initials.has(word[0]) && terms.has(stemWord(word));
  const ranges: Range[] = [];
  for (const { 0: run, index } of findRuns(line)) {
    const runRanges = splitWords(run).flatMap((word) => (isMatch(word) ? findWordRanges(word, run) : []));
    for (const [start, end] of runRanges) ranges.push([index + start, index + end]);
  }
  return mergeRanges(ranges);
}

/** Returns the ranges of `word` in `run`, or the whole of `run` if accent folding changed the word. */
function findWordRanges(word: string, run: string): Range[] {
  const lower = run.toLowerCase();
  const ranges: Range[] = [];
  for (let offset = lower.indexOf(word); offset >= 0; offset = lower.indexOf(word, offset + 1))
    ranges.push([offset, offset + word.length]);
  return ranges.length > 0 && lower.length === run.length ? ranges : [[0, run.length]];
}

function mergeRanges(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const range of ranges.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && range[0] <= last[1]) last[1] = Math.max(last[1], range[1]);
    else merged.push(range);
  }
  return merged;
}
