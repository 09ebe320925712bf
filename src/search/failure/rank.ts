// Ranks lessons for a failed call: the index proposes candidates, and `computeEvidence` scores their text.
import { Collection, type RankedSegment } from '../collection.ts';
import { getFacetTerms } from '../layout.ts';
import { Scores, WEIGHTS } from '../scores.ts';
import type { SearchDocument } from '../segment-writer.ts';
import { computeEvidence } from './evidence.ts';
import { type Failure, parseFailure } from './query.ts';

/** The minimum score for each form in which a lesson is recalled. */
export const MIN_SCORES = { full: 3.2, pointer: 1.8 };

export interface FailureHit<Lesson> {
  lesson: Lesson;
  score: number;
}

/** Returns undefined for a lesson that must not be recalled. */
export type LessonReader<Lesson> = (
  segment: number,
  ordinal: number,
) => (SearchDocument & { lesson: Lesson }) | undefined;

const MAX_CANDIDATES = 10;
/** Large enough to leave `MAX_CANDIDATES` after the inactive lessons and those that `readLesson` rejects. */
const MAX_INDEX_HITS = 200;
/** The candidate at this index shows what chance yields. Earlier ones may be duplicates or translations of the first. */
const BACKGROUND_INDEX = 3;
const BACKGROUND_WEIGHT = 0.7;
const [IN_BODY, IN_HEAD] = [1, 2];

/** Returns the active lessons that are candidates for `failure`, by descending score. */
export function rankForFailure<Lesson>(
  segments: readonly RankedSegment[],
  failure: Failure,
  readLesson: LessonReader<Lesson>,
): FailureHit<Lesson>[] {
  const query = parseFailure(failure);
  if (query.lines.length === 0) return [];
  const collection = new Collection(segments);
  const scores = new Scores(collection, WEIGHTS);
  const occurrences = new Map<string, Uint8Array>();
  for (const term of new Set([...query.lines.flat().map(({ term }) => term), ...(query.commandTerms ?? [])])) {
    const postings = collection.lookup(term);
    scores.addTerm(postings, 1, false);
    const fields = new Uint8Array(collection.size);
    const { documents, head, length } = postings;
    for (let i = 0; i < length; i++) fields[documents[i] as number] = head[i] ? IN_HEAD : IN_BODY;
    occurrences.set(term, fields);
  }
  const hits: FailureHit<Lesson>[] = [];
  for (const document of iterateLessons(collection, scores.finish())) {
    const segment = collection.ranges.findLastIndex(({ firstDocument }) => firstDocument <= document);
    const candidate = readLesson(segment, document - (collection.ranges[segment]?.firstDocument ?? 0));
    if (candidate?.item.status !== 'active') continue;
    const score = computeEvidence(query, {
      text: `${candidate.item.title}\n${candidate.item.description}\n${candidate.body}`,
      wordCount: (collection.lengthRoots[document] as number) ** 2,
      hasTerm: (term) => Boolean(occurrences.get(term)?.[document]),
      hasHeadTerm: (term) => occurrences.get(term)?.[document] === IN_HEAD,
    });
    if (hits.push({ lesson: candidate.lesson, score }) === MAX_CANDIDATES) break;
  }
  hits.sort((a, b) => b.score - a.score);
  // The best chance match improves as a library grows, and so does the background.
  const background = BACKGROUND_WEIGHT * (hits[BACKGROUND_INDEX]?.score ?? 0);
  return hits.map(({ lesson, score }) => ({ lesson, score: score - background }));
}

/** Yields the lessons with a positive score, the highest first. It uses native sorts and scans, because a hook runs cold. */
function* iterateLessons(collection: Collection, scores: Float64Array): Iterable<number> {
  const skills = collection.lookup(getFacetTerms({ type: 'skill' }).join());
  for (let i = 0; i < skills.length; i++) scores[skills.documents[i] as number] = 0;
  for (const score of scores.toSorted().subarray(-MAX_INDEX_HITS).reverse()) {
    if (score === 0) return;
    const document = scores.indexOf(score);
    scores[document] = 0;
    yield document;
  }
}
