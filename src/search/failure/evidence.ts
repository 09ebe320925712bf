// The evidence that one lesson is about one failure. It uses no statistics of the library, so its scale is the same in
// a library of any size. docs/ranking.md explains it.
import { type FailureQuery, type FailureWord, normalizeText } from './query.ts';

export interface LessonFeatures {
  text: string;
  /** The length of the body in words. */
  wordCount: number;
  hasTerm(term: string): boolean;
  hasHeadTerm(term: string): boolean;
}

/** The credit for a word that the lesson has outside any phrase of the error. A quoted word has 1. */
const UNQUOTED_CREDIT = 0.3;
/** Added for a word in the lesson's head fields. */
const HEAD_CREDIT = 0.7;
const IDENTIFIER_WEIGHT = 2;
/** The factor for a lesson whose head fields have a word of the command. */
const COMMAND_FACTOR = 2;
const TYPICAL_WORD_COUNT = 400;
/** Phrases are searched in this many characters at the start of a lesson. */
const MAX_TEXT_LENGTH = 8000;

export function computeEvidence({ lines, commandTerms }: FailureQuery, lesson: LessonFeatures): number {
  const text = normalizeText(lesson.text.slice(0, MAX_TEXT_LENGTH));
  const getCredit = ({ term, isIdentifier, phrases }: FailureWord): number => {
    if (!lesson.hasTerm(term)) return 0;
    const isQuoted = isIdentifier || phrases.some((phrase) => text.includes(phrase));
    return (isQuoted ? 1 : UNQUOTED_CREDIT) + (lesson.hasHeadTerm(term) ? HEAD_CREDIT : 0);
  };
  const termScores = new Map<string, number>();
  for (const words of lines) {
    const matches = words.map((word) => ({
      term: word.term,
      weight: word.isIdentifier ? IDENTIFIER_WEIGHT : 1,
      credit: getCredit(word),
    }));
    const coverage =
      sum(matches.map(({ weight, credit }) => weight * Math.min(1, credit))) / sum(matches.map(({ weight }) => weight));
    for (const { term, weight, credit } of matches)
      termScores.set(term, Math.max(termScores.get(term) ?? 0, weight * credit * Math.sqrt(coverage)));
  }
  // A command that is unknown, or only in the body, gets the geometric mean of the two outcomes.
  const isMentioned = commandTerms?.some(lesson.hasTerm) ?? true;
  const commandExponent = commandTerms?.some(lesson.hasHeadTerm) ? 1 : isMentioned ? 0.5 : 0;
  // A longer lesson and a longer output share more words by chance.
  const chanceFactor = (1 + Math.log1p(lesson.wordCount / TYPICAL_WORD_COUNT) / 2) * lines.length ** 0.25;
  return (sum([...termScores.values()]) * COMMAND_FACTOR ** commandExponent) / chanceFactor;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
