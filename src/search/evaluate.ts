import type { Collection } from './collection.ts';
import { findCompletions, findCorrections, findFirstLetterCorrections } from './expand.ts';
import type { Postings } from './postings.ts';
import type { Query } from './query.ts';
import { getExpansionConfidence, Relevance } from './relevance.ts';
import { computeIdf, Scores, type Weights } from './scores.ts';
import { isUnspaced } from './tokenizer.ts';

/** The weight of a stop word, a part of an identifier, or a secondary expansion. */
const SECONDARY_WEIGHT = 0.25;
/** BM25's k3, which saturates the weight of a term that the query repeats. */
const REPEAT_SATURATION = 4;
const MAX_EXPANDED_WORDS = 3;

export interface Evaluation {
  /** Indexed by document number. */
  scores: Float64Array;
  relevance: Relevance;
  /** The matched terms, by descending weight × IDF. */
  terms: string[];
}

/** Scores every document of `collection` for `query`. */
export function evaluateQuery(collection: Collection, query: Query, weights: Weights): Evaluation {
  const scores = new Scores(collection, weights);
  const relevance = new Relevance(collection);
  const termWeights = new Map<string, number>();
  const getIdf = (documentFrequency: number): number => computeIdf(documentFrequency, collection.visibleCount);

  function addPostings(terms: string[], postings: Postings, weight: number, countsForName: boolean): void {
    scores.addTerm(postings, weight, countsForName);
    const termWeight = weight * getIdf(postings.length);
    for (const term of terms) termWeights.set(term, Math.max(termWeight, termWeights.get(term) ?? 0));
  }

  /** Scores the longer words that an indexed `word` is a prefix of, such as `kubernetes` for `kube`. */
  function addCompletions(word: string, weight: number, documentFrequency: number): void {
    const { matchedTerms, postings } = collection.lookupAny(findCompletions(collection, word).terms);
    // A rare completion must not outrank the common word in the query.
    const discount = Math.min(1, getIdf(documentFrequency) / getIdf(postings.length));
    addPostings(matchedTerms, postings, weight * discount, false);
  }

  /** Scores the completions and typo corrections of a `word` that is not in the index. */
  function addExpansions(word: string, weight: number, mass: number): void {
    const completions = findCompletions(collection, word);
    const corrections = findCorrections(collection, word);
    const scansAllPages = query.isVeryShort && completions.terms.length === 0 && corrections.headTermCount === 0;
    const typos = [...corrections.terms, ...(scansAllPages ? findFirstLetterCorrections(collection, word).terms : [])];
    const primaryTerms = new Set([...completions.terms, ...(completions.headTermCount > 0 ? [] : typos)]);
    const primary = collection.lookupAny([...primaryTerms]);
    addPostings(primary.matchedTerms, primary.postings, weight, true);
    relevance.addMatches(primary.postings, mass * getExpansionConfidence(word));
    const secondary = collection.lookupAny(typos.filter((term) => !primaryTerms.has(term)));
    addPostings(secondary.matchedTerms, secondary.postings, SECONDARY_WEIGHT * weight, false);
  }

  let remainingExpansions = query.isShort ? MAX_EXPANDED_WORDS : 0;
  for (const { term, word, wholeCount, partCount } of query.terms) {
    const count = wholeCount + SECONDARY_WEIGHT * partCount;
    const weight = (count * (REPEAT_SATURATION + 1)) / (count + REPEAT_SATURATION);
    const postings = collection.lookup(term);
    const mass = relevance.addQueryTerm(postings.length, weight);
    if (postings.length > 0) {
      addPostings([term], postings, weight, true);
      if (!query.hasOnlyStopWords) relevance.addMatches(postings, mass);
      if (word === query.trailingWord) addCompletions(word, SECONDARY_WEIGHT * weight, postings.length);
    } else if (wholeCount > 0 && !isUnspaced(word) && remainingExpansions-- > 0) addExpansions(word, weight, mass);
  }
  for (const term of query.stopTerms) scores.addToMatches(collection.lookup(term), SECONDARY_WEIGHT);
  const terms = [...termWeights].sort((a, b) => b[1] - a[1]).map(([term]) => term);
  return { scores: scores.finish(), relevance, terms };
}
