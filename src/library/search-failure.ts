import { extractBody } from '../format/markdown.ts';
import { listProjectNames } from '../home/project-names.ts';
import type { RecallForm } from '../match/match.ts';
import { isInScope } from '../match/scope.ts';
import type { Failure } from '../search/failure/query.ts';
import { type FailureHit, MIN_SCORES, rankForFailure } from '../search/failure/rank.ts';
import type { RankedSegment } from '../search/rank.ts';
import type { Library, LibraryEntry } from './library.ts';

/** Returns the installed, active lessons in scope that are at least plausible for `failure`, the best first. */
export function findLessonsForFailure(
  library: Library,
  segments: RankedSegment[],
  failure: Failure,
  isEligible: (entry: LibraryEntry) => boolean = () => true,
): (FailureHit<LibraryEntry> & { form: RecallForm })[] {
  const project = listProjectNames(library.workspace);
  const hits = rankForFailure(segments, failure, (segment, ordinal) => {
    const entry = library.getEntry(segment, ordinal);
    const { item, path } = entry;
    if (path === null || !isInScope(item, project) || !isEligible(entry)) return undefined;
    return { lesson: entry, item, body: extractBody(entry.readMarkdown()) };
  });
  return hits
    .filter(({ score }) => score >= MIN_SCORES.pointer)
    .map((hit) => ({ ...hit, form: hit.score >= MIN_SCORES.full ? 'full' : 'pointer' }));
}
