import type { Collection } from './collection.ts';
import type { Postings } from './postings.ts';
import { computeIdf } from './scores.ts';

/** Added to the document count, to smooth the IDF of a very small library. */
const PSEUDO_DOCUMENT_COUNT = 20;

const MIN_COVERAGE = 0.75;

/**
 * Decides whether a document covers the query. A BM25 score cannot: it ignores the unmatched terms, and grows with the
 * size of the library.
 */
export class Relevance {
  readonly #documentCount: number;
  /** Per document, the mass (weight × IDF) of the query terms that occur anywhere in it, and in its head fields. */
  readonly #matchedMass: Float64Array;
  readonly #headMass: Float64Array;
  #queryMass = 0;
  #queryWeight = 0;

  constructor({ size, visibleCount }: Collection) {
    this.#documentCount = visibleCount + PSEUDO_DOCUMENT_COUNT;
    this.#matchedMass = new Float64Array(size);
    this.#headMass = new Float64Array(size);
  }

  /** Adds a term to the query and returns its mass, which is highest if `documentFrequency` is 0. */
  addQueryTerm(documentFrequency: number, weight: number): number {
    const mass = weight * computeIdf(documentFrequency, this.#documentCount);
    this.#queryMass += mass;
    this.#queryWeight += weight;
    return mass;
  }

  addMatches({ documents, head, length }: Postings, mass: number): void {
    const [matchedMass, headMass] = [this.#matchedMass, this.#headMass];
    for (let i = 0; i < length; i++) {
      const document = documents[i] as number;
      (matchedMass[document] as number) += mass;
      if (head[i] !== 0) (headMass[document] as number) += mass;
    }
  }

  /** The required coverage decreases with the square root of the query length. */
  isRelevant(document: number): boolean {
    const matchedFraction = (this.#matchedMass[document] as number) / this.#queryMass;
    const headFraction = (this.#headMass[document] as number) / this.#queryMass;
    // Body matches are often incidental, so they are discounted by the fraction of the query that matched.
    const coverage = headFraction + matchedFraction * (matchedFraction - headFraction);
    return coverage * Math.sqrt(this.#queryWeight) >= MIN_COVERAGE;
  }
}

/** Lower for a short `word`, which is often spelled correctly and still one edit from an indexed word. */
export function getExpansionConfidence(word: string): number {
  return Math.min(0.8, word.length / 10);
}
