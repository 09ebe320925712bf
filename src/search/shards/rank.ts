import { parseQuery, type QueryTerm } from '../query.ts';
import { type Ranking, type RankOptions, rankDocuments } from '../rank.ts';
import { readPagePostings, type Searchable } from '../segment.ts';
import type { ShardStore } from './store.ts';

/** Ranks with the cached shards, fetches the shards that were missing, and repeats until none is missing. */
export async function rankWithShards(store: ShardStore, query: string, options: RankOptions): Promise<Ranking> {
  const { terms } = parseQuery(query);
  for (;;) {
    const missingShards = new Set<string>();
    const ranking = rankDocuments([{ segment: openCachedShards(store, terms, missingShards) }], query, options);
    if (missingShards.size === 0) return ranking;
    await store.loadUnlessBundled([...missingShards]);
  }
}

/** Returns a segment that reads the shards cached in `store`, and adds the names of the others to `missingShards`. */
function openCachedShards(store: ShardStore, queryTerms: readonly QueryTerm[], missingShards: Set<string>): Searchable {
  const { lengthRoots, nameLengths, totalLength } = store.head;
  const unknownTerms = new Set<string>();
  // The ranker reads all words only to correct the first letter of an unknown word, so the tail shards suffice.
  // Indexed words have at least three letters, so the last letter of `word` is never the second of a correction.
  const listTailShards = (): string[] =>
    queryTerms.flatMap(({ term, word }) => (unknownTerms.has(term) ? store.listTailShards(word.slice(0, -1)) : []));
  return {
    documentCount: lengthRoots.length,
    lengthRoots: new Uint8Array(lengthRoots),
    nameLengths: new Uint8Array(nameLengths),
    totalLength,
    readPostings(term, postings, firstDocument, hidden) {
      const previousLength = postings.length;
      for (const name of store.listTermShards(term)) {
        const shard = store.get(name);
        if (shard) readPagePostings(shard, lengthRoots.length, term, postings, firstDocument, hidden);
        else missingShards.add(name);
      }
      if (postings.length === previousLength) unknownTerms.add(term);
    },
    readWords(page) {
      if (page === undefined && missingShards.size > 0) return '';
      const names = page === undefined ? listTailShards() : store.listWordShards(page);
      for (const name of names) if (!store.get(name)) missingShards.add(name);
      // A word in a missing shard only appears unknown, and expanding it would fetch unneeded terms.
      return missingShards.size > 0 ? '' : store.readText(names);
    },
  };
}
