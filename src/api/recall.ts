import { formatQualifiedId } from '../format/ids.ts';
import { extractBody } from '../format/markdown.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { listProjectNames } from '../home/project-names.ts';
import { readSettings } from '../home/settings.ts';
import type { Library, LibraryEntry } from '../library/library.ts';
import { assertLimit, type Listing, toListing } from '../library/listing.ts';
import { withLibrary } from '../library/open-library.ts';
import { findLessonsForFailure } from '../library/search-failure.ts';
import { createApplicabilityCheck } from '../library/state/applicability.ts';
import { frameLessons } from '../match/frame.ts';
import { isInScope } from '../match/scope.ts';
import { isProgramOutput } from '../search/failure/query.ts';
import { rankDocuments } from '../search/rank.ts';

export interface RecallOptions extends WorkspaceOptions {
  /** Defaults to the setting `maxLessonsPerInjection`. */
  limit?: number;
  /** In bytes. Defaults to twice the setting `injectionBudgetBytes`, since the agent asked for it. */
  budget?: number;
}

export interface Recalled {
  /** Framed for an agent's context. Empty when nothing is relevant. */
  text: string;
  lessons: Listing[];
}

// Large enough to leave `limit` lessons after the uninstalled and out-of-scope ones are filtered out.
const MAX_CANDIDATES = 200;

/** Returns the full text of the installed, active lessons that are most relevant to `query`. */
export async function recallLessons(query: string, options: RecallOptions = {}): Promise<Recalled> {
  if (options.limit !== undefined) assertLimit(options.limit);
  return withLibrary(options, async (library) => {
    const settings = readSettings(library.workspace);
    if (!settings.enabled) return { text: '', lessons: [] };
    const { limit = settings.maxLessonsPerInjection, budget = 2 * settings.injectionBudgetBytes } = options;
    const candidates = findRelevantLessons(library, query);
    const isApplicable = createApplicabilityCheck(library.workspace);
    const entries: typeof candidates = [];
    for (const entry of candidates) if (entries.length < limit && (await isApplicable(entry))) entries.push(entry);
    const texts = entries.map(({ item, source, path, readMarkdown }) => ({
      source: formatQualifiedId({ source, id: item.id }),
      title: item.title,
      body: extractBody(readMarkdown()),
      path: path as string,
    }));
    const { text, shown } = frameLessons(texts, budget);
    return { text, lessons: entries.filter((_, index) => shown.includes(index)).map(toListing) };
  });
}

/** A program's output gets the hook's relevance test. A topic or a question, which no lesson quotes, needs coverage. */
function findRelevantLessons(library: Library, query: string): LibraryEntry[] {
  const segments = library.openSegments();
  if (isProgramOutput(query))
    return findLessonsForFailure(library, segments, { output: query }).map(({ lesson }) => lesson);
  const project = listProjectNames(library.workspace);
  const { hits } = rankDocuments(segments, query, { limit: MAX_CANDIDATES, type: 'lesson', status: 'active' });
  return hits
    .filter(({ relevant }) => relevant)
    .map(({ segment, ordinal }) => library.getEntry(segment, ordinal))
    .filter(({ path, item }) => path !== null && isInScope(item, project));
}
