// The ranking formula. docs/ranking.md explains it.
import type { Collection } from './collection.ts';
import type { Postings } from './postings.ts';

export interface Weights {
  /** BM25's k1: the term frequency that yields half the maximum score. One head occurrence counts as this many. */
  saturation: number;
  /** BM25's b: the strength of body length normalization. */
  lengthDiscount: number;
  /** The weight of a second BM25 score over the head fields only. */
  head: number;
  /** The relative bonus for a document whose whole name is in the query. */
  name: number;
}

export const WEIGHTS: Weights = { saturation: 4, lengthDiscount: 0.9, head: 0.25, name: 0.4 };

/** Accumulates the score of every document, one term at a time. */
export class Scores {
  readonly #collection: Collection;
  readonly #weights: Weights;
  readonly #sums: Float64Array;
  /** Per document, the number of name terms that the query contains. */
  readonly #nameMatches = new Map<number, number>();

  constructor(collection: Collection, weights: Weights) {
    this.#collection = collection;
    this.#weights = weights;
    this.#sums = new Float64Array(collection.size);
  }

  /** `countsForName` is true for query words and their primary expansions. */
  addTerm(postings: Postings, weight: number, countsForName: boolean): void {
    const { saturation, lengthDiscount, head: headWeight } = this.#weights;
    const { lengthRoots, averageLength, visibleCount } = this.#collection;
    const { documents, body, head, length } = postings;
    const termWeight = weight * computeIdf(length, visibleCount);
    const headTermWeight = weight * headWeight * computeIdf(postings.headLength, visibleCount);
    const normBase = saturation * (1 - lengthDiscount);
    const normPerWord = (saturation * lengthDiscount) / averageLength;
    const sums = this.#sums;
    const nameMatches = this.#nameMatches;
    for (let i = 0; i < length; i++) {
      const document = documents[i] as number;
      const root = lengthRoots[document] as number;
      const packedHead = head[i] as number;
      const headCount = packedHead >> 1;
      const count = headCount + (body[i] as number) / (normBase + normPerWord * root * root);
      (sums[document] as number) += (termWeight * count) / (count + 1);
      if (packedHead === 0) continue;
      (sums[document] as number) += (headTermWeight * headCount) / (headCount + 1);
      if (countsForName && packedHead & 1) nameMatches.set(document, (nameMatches.get(document) ?? 0) + 1);
    }
  }

  /** Like `addTerm`, but only for documents whose score is already above zero. */
  addToMatches(postings: Postings, weight: number): void {
    const previousSums = this.#sums.slice();
    this.addTerm(postings, weight, false);
    for (let i = 0; i < postings.length; i++) {
      const document = postings.documents[i] as number;
      if (previousSums[document] === 0) this.#sums[document] = 0;
    }
  }

  /** Applies the name bonus and returns the scores. No term may be added afterwards. */
  finish(): Float64Array {
    const { nameLengths } = this.#collection;
    for (const [document, matches] of this.#nameMatches) {
      const matchedFraction = Math.min(1, matches / (nameLengths[document] as number));
      (this.#sums[document] as number) *= 1 + this.#weights.name * matchedFraction * matchedFraction;
    }
    return this.#sums;
  }
}

/** BM25's inverse document frequency. Always positive. */
export function computeIdf(documentFrequency: number, documentCount: number): number {
  return Math.log((documentCount + 1) / (documentFrequency + 0.5));
}
