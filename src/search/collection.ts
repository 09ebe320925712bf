import { Postings } from './postings.ts';
import type { Searchable } from './segment.ts';

export interface RankedSegment {
  segment: Searchable;
  /** Ordinals of shadowed items, which are excluded from results and statistics. */
  hidden?: ReadonlySet<number>;
  /** Ordinals to treat as archived, regardless of their indexed status. */
  archived?: readonly number[];
}

interface SegmentRange extends RankedSegment {
  /** The collection-wide number of the first document of the segment. */
  firstDocument: number;
}

/** Presents several segments as one index, with consecutive document numbers. */
export class Collection {
  readonly ranges: SegmentRange[] = [];
  /** The number of documents, including hidden ones. */
  readonly size: number = 0;
  readonly visibleCount: number = 0;
  readonly averageLength: number;
  readonly lengthRoots: Uint8Array;
  readonly nameLengths: Uint8Array;
  readonly #postings: Postings;

  constructor(segments: readonly RankedSegment[]) {
    let totalLength = 0;
    for (const { segment, hidden, archived } of segments) {
      this.ranges.push({ segment, archived, hidden: hidden?.size ? hidden : undefined, firstDocument: this.size });
      this.size += segment.documentCount;
      this.visibleCount += segment.documentCount;
      totalLength += segment.totalLength;
      for (const ordinal of hidden ?? []) {
        const root = segment.lengthRoots[ordinal];
        if (root === undefined) continue;
        totalLength -= root * root;
        this.visibleCount--;
      }
    }
    this.averageLength = Math.max(1, totalLength / Math.max(1, this.visibleCount));
    this.lengthRoots = new Uint8Array(this.size);
    this.nameLengths = new Uint8Array(this.size);
    for (const { segment, firstDocument } of this.ranges) {
      this.lengthRoots.set(segment.lengthRoots, firstDocument);
      this.nameLengths.set(segment.nameLengths, firstDocument);
    }
    this.#postings = new Postings(this.size);
  }

  /** Returns a shared buffer, which the next lookup overwrites. */
  lookup(term: string): Postings {
    this.#postings.clear();
    for (const { segment, firstDocument, hidden } of this.ranges)
      segment.readPostings(term, this.#postings, firstDocument, hidden);
    return this.#postings;
  }

  /** Merges the postings of `terms` as synonyms. `matchedTerms` lists those that occur in any document. */
  lookupAny(terms: readonly string[]): { postings: Postings; matchedTerms: string[] } {
    const body = new Int32Array(this.size);
    const head = new Int32Array(this.size);
    const documents: number[] = [];
    const matchedTerms = terms.filter((term) => {
      const termPostings = this.lookup(term);
      for (let i = 0; i < termPostings.length; i++) {
        const document = termPostings.documents[i] as number;
        if (body[document] === 0 && head[document] === 0) documents.push(document);
        body[document] = Math.max(body[document] as number, termPostings.body[i] as number);
        head[document] = Math.max(head[document] as number, termPostings.head[i] as number);
      }
      return termPostings.length > 0;
    });
    const postings = this.#postings;
    postings.clear();
    for (const document of documents) postings.push(document, body[document] as number, head[document] as number);
    return { postings, matchedTerms };
  }
}
