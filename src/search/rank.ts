import type { ItemType } from '../format/item.ts';
import { Collection, type RankedSegment } from './collection.ts';
import { type Evaluation, evaluateQuery } from './evaluate.ts';
import { ARCHIVED_TERM, getFacetTerms } from './layout.ts';
import { parseQuery } from './query.ts';
import { WEIGHTS, type Weights } from './scores.ts';

export type { RankedSegment };

/** Filters select among the results and do not affect scores. */
export interface RankOptions {
  limit: number;
  type?: ItemType;
  /** All must match, case-insensitively. */
  tags?: string[];
  kind?: string;
  /** Archived items are returned only if this is `'archived'`. */
  status?: string;
  includesSegment?: (segmentIndex: number) => boolean;
}

export interface Hit {
  segment: number;
  ordinal: number;
  score: number;
  /** Whether the document covers enough of the query for `recall` to return it. */
  relevant: boolean;
}

export interface Ranking {
  hits: Hit[];
  /** The matched index terms, after prefix and typo expansion, by descending weight. */
  terms: string[];
}

/** Ranks the documents of all `segments`. The scores equal those of a single index over the same documents. */
export function rankDocuments(segments: readonly RankedSegment[], query: string, options: RankOptions): Ranking {
  return rankWithWeights(WEIGHTS, segments, query, options);
}

/** Accepts `weights`, which the quality benchmark cross-validates. */
export function rankWithWeights(
  weights: Weights,
  segments: readonly RankedSegment[],
  query: string,
  options: RankOptions,
): Ranking {
  const collection = new Collection(segments);
  const evaluation = evaluateQuery(collection, parseQuery(query), weights);
  return { hits: selectTopHits(collection, evaluation, options), terms: evaluation.terms };
}

function selectTopHits(collection: Collection, { scores, relevance }: Evaluation, options: RankOptions): Hit[] {
  const { limit, includesSegment } = options;
  const matchesFilters = createFilter(collection, options);
  const takeTop = (hits: Hit[]): Hit[] => hits.sort((a, b) => b.score - a.score).slice(0, limit);
  let hits: Hit[] = [];
  let minScore = 0;
  collection.ranges.forEach(({ segment: { documentCount }, firstDocument }, segment) => {
    if (includesSegment && !includesSegment(segment)) return;
    for (let document = firstDocument, end = firstDocument + documentCount; document < end; document++) {
      const score = scores[document] as number;
      if (!(score > minScore && matchesFilters(document))) continue;
      hits.push({ segment, ordinal: document - firstDocument, score, relevant: relevance.isRelevant(document) });
      if (hits.length <= 2 * limit) continue;
      hits = takeTop(hits);
      minScore = hits.at(-1)?.score ?? Number.POSITIVE_INFINITY;
    }
  });
  return takeTop(hits);
}

function createFilter(collection: Collection, options: RankOptions): (document: number) => boolean {
  const createTermMask = (term: string): Uint8Array => {
    const mask = new Uint8Array(collection.size);
    const { documents, length } = collection.lookup(term);
    for (let i = 0; i < length; i++) mask[documents[i] as number] = 1;
    return mask;
  };
  const terms = getFacetTerms(options);
  const required = terms.filter((term) => term !== ARCHIVED_TERM).map(createTermMask);
  const archived = createTermMask(ARCHIVED_TERM);
  for (const range of collection.ranges)
    for (const ordinal of range.archived ?? []) archived[range.firstDocument + ordinal] = 1;
  const expectedArchivedFlag = Number(required.length < terms.length);
  return (document) => archived[document] === expectedArchivedFlag && required.every((mask) => mask[document]);
}
