import { isStopWord, stemWord } from './stemmer.ts';
import { isUnspaced, splitRuns, splitWords } from './tokenizer.ts';

export interface QueryTerm {
  term: string;
  /** The first query word that stems to `term`. */
  word: string;
  /** Occurrences as a whole word. */
  wholeCount: number;
  /** Occurrences as part of an identifier, such as `file` in `readFile`. */
  partCount: number;
}

export interface Query {
  terms: QueryTerm[];
  /** Stop words, which affect the order of results but add none. Empty unless `isVeryShort`. */
  stopTerms: string[];
  /** A short query is assumed to be typed by hand, so its words may be incomplete or misspelled. */
  isShort: boolean;
  /** A very short query also gets the expensive expansions. */
  isVeryShort: boolean;
  hasOnlyStopWords: boolean;
  /** The last word of a very short query, if no character follows it. */
  trailingWord: string | undefined;
}

const MAX_CHARACTERS = 20_000;
const MAX_TERMS = 400;
const MAX_SHORT_QUERY_RUNS = 12;
const MAX_VERY_SHORT_QUERY_RUNS = 3;

/** Accepts any text: there are no operators. Input beyond `MAX_CHARACTERS` or `MAX_TERMS` is ignored. */
export function parseQuery(text: string): Query {
  const runs = splitRuns(text.slice(0, MAX_CHARACTERS));
  const isShort = runs.length <= MAX_SHORT_QUERY_RUNS;
  const isVeryShort = runs.length <= MAX_VERY_SHORT_QUERY_RUNS;
  const wordsByRun = runs.map(splitWords).filter((words): words is [string, ...string[]] => words.length > 0);
  const contentRuns = wordsByRun.filter(([whole]) => !isStopWord(whole));
  // A query of only stop words is searched as is, because `let` and `which` are also keywords and commands.
  const searchedRuns = contentRuns.length > 0 ? contentRuns : wordsByRun;
  const stopWords = isVeryShort ? wordsByRun.filter((words) => !searchedRuns.includes(words)).flat() : [];
  return {
    terms: countTerms(searchedRuns),
    stopTerms: [...new Set(stopWords.map(stemWord))],
    isShort,
    isVeryShort,
    hasOnlyStopWords: contentRuns.length === 0,
    trailingWord: isVeryShort && text.endsWith(runs.at(-1) ?? '') ? wordsByRun.at(-1)?.[0] : undefined,
  };
}

function countTerms(runs: string[][]): QueryTerm[] {
  const terms = new Map<string, QueryTerm>();
  for (const words of runs) {
    // In unspaced text, each bigram counts as a whole word and each single character as a part.
    const unspaced = words.length > 1 && isUnspaced(words[0] as string);
    words.forEach((word, index) => {
      const isPart = unspaced ? word.length === 1 : index > 0;
      if (isPart && isStopWord(word)) return;
      const term = stemWord(word);
      const queryTerm = terms.get(term) ?? { term, word, wholeCount: 0, partCount: 0 };
      queryTerm[isPart ? 'partCount' : 'wholeCount']++;
      if (terms.size < MAX_TERMS) terms.set(term, queryTerm);
    });
  }
  return [...terms.values()];
}
