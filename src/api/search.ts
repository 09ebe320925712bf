import { extractBody } from '../format/markdown.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { assertLimit, type Filters, type Listing, toListing } from '../library/listing.ts';
import { withLibrary } from '../library/open-library.ts';
import { getSourceName } from '../library/view.ts';
import { rankDocuments } from '../search/rank.ts';
import { createSnippet } from '../search/snippet.ts';

export interface SearchOptions extends WorkspaceOptions, Filters {
  /** Defaults to 10. */
  limit?: number;
}

export interface SearchResult extends Listing {
  score: number;
  snippet: string;
  /** Ranges of `snippet` that match the query. */
  highlights: [start: number, end: number][];
}

/** Searches every subscribed registry and all local items, offline. Any text is a valid query. */
export async function searchLibrary(query: string, options: SearchOptions = {}): Promise<SearchResult[]> {
  const { limit = 10, type, tags, kind, status, registry } = options;
  assertLimit(limit);
  return withLibrary(options, (library) => {
    library.assertSource(registry);
    const segments = library.openSegments();
    const sources = segments.map(({ origin }) => getSourceName(origin));
    const includesSegment = registry === undefined ? undefined : (index: number) => sources[index] === registry;
    const { hits, terms } = rankDocuments(segments, query, { limit, type, tags, kind, status, includesSegment });
    return hits.map(({ segment, ordinal, score }) => {
      const entry = library.getEntry(segment, ordinal);
      const body = extractBody(entry.readMarkdown()).replace(/^\s*# .*/, '');
      const { text, highlights } = createSnippet(`${entry.item.description.replace(/\w$/, '$&.')}\n\n${body}`, terms);
      return { ...toListing(entry), score, snippet: text, highlights };
    });
  });
}
