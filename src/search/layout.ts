// The segment format, shared by the writer and the reader. docs/ranking.md specifies it.
import { hashText } from './buckets.ts';

/** "LSIX", read as a little-endian number. */
export const MAGIC = 0x5849534c;

/** Six uint32 fields: magic, version, file size, document count, term page count and total body length. */
export const HEADER_BYTES = 6 * 4;

export function getTermPage(term: string, pageCount: number): number {
  return hashText(term) % pageCount;
}

export const WORD_PAGE_COUNT = 64;

/** Words with the same first letter share a page, so a prefix search needs one read. */
export function getWordPage(word: string): number {
  return word.charCodeAt(0) % WORD_PAGE_COUNT;
}

/** The suffix of a word in a word page that occurs in a head field. */
export const HEAD_MARK = '!';

export const ARCHIVED_TERM = 'status:archived';

/** Filters are indexed as terms. They contain a colon, which no query term does, so queries cannot match them. */
export function getFacetTerms(facets: { type?: string; kind?: string; status?: string; tags?: string[] }): string[] {
  const { type, kind, status, tags = [] } = facets;
  const terms = [type && `type:${type}`, kind && `kind:${kind}`, status && `status:${status}`];
  return [...terms, ...tags.map((tag) => `tag:${tag}`)].flatMap((term) => (term ? term.normalize().toLowerCase() : []));
}
