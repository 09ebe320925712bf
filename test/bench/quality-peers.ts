// The peers take minutes over the long queries. Both add up a score for each word, so each word is searched once
// and the sums are made here. A sample of queries is also given to the peer whole, and must rank the same.
import lunr from 'lunr';
import MiniSearch from 'minisearch';
import type { SearchDocument } from '../../src/search/segment-writer.ts';
import { indexWithStockLunr, PEER_FIELDS, toPeerDocument } from './stock-lunr.ts';

/** Returns ids, best match first. */
export type Search = (query: string) => string[];

type Scored = { position: number; score: number }[];

interface Peer {
  words(query: string): string[];
  search(words: string[]): Scored;
  /** A document's score, from the sum over the words and the number of distinct words that it holds. */
  combine(sum: number, distinct: number): number;
}

const VERIFY_INTERVAL = 50;

/** Passes terms to `index.query`, because `index.search` throws on much real input. */
export function createLunrSearch(documents: SearchDocument[]): Search {
  const index = indexWithStockLunr(documents);
  const pipeline = new lunr.Pipeline();
  pipeline.add(lunr.trimmer, lunr.stopWordFilter);
  return createCachedSearch(documents, {
    words: (query) =>
      pipeline.run(lunr.tokenizer(query)).flatMap((token) => token.toString().replaceAll('*', '') || []),
    search: (words) =>
      index.query((query) => query.term(words, {})).map(({ ref, score }) => ({ position: Number(ref), score })),
    combine: (sum) => sum,
  });
}

export function createMiniSearch(documents: SearchDocument[]): Search {
  const index = new MiniSearch({ fields: PEER_FIELDS });
  index.addAll(documents.map(toPeerDocument));
  return createCachedSearch(documents, {
    words: (query) => MiniSearch.getDefault('tokenize')(query.toLowerCase()).filter(Boolean),
    search: (words) => index.search(words.join(' ')).map(({ id, score }) => ({ position: id, score })),
    combine: (sum, distinct) => sum * distinct,
  });
}

function createCachedSearch(documents: SearchDocument[], peer: Peer): Search {
  const byWord = new Map<string, Scored>();
  const getTopTenIds = (scored: Scored) =>
    scored
      .sort((a, b) => b.score - a.score || a.position - b.position)
      .slice(0, 10)
      .map(({ position }) => documents[position].item.id);
  let queryCount = 0;
  return (query) => {
    const words = peer.words(query);
    const totals = documents.map((_, position) => ({ position, sum: 0, distinct: 0 }));
    words.forEach((word, wordIndex) => {
      if (!byWord.has(word)) byWord.set(word, peer.search([word]));
      const isNew = words.indexOf(word) === wordIndex;
      for (const { position, score } of byWord.get(word)) {
        totals[position].sum += score;
        if (isNew) totals[position].distinct++;
      }
    });
    const hits = totals.filter(({ distinct }) => distinct > 0);
    const ids = getTopTenIds(
      hits.map(({ position, sum, distinct }) => ({ position, score: peer.combine(sum, distinct) })),
    );
    if (queryCount++ % VERIFY_INTERVAL === 0 && getTopTenIds(peer.search(words)).join() !== ids.join()) {
      throw new Error(`Summed per-word scores rank differently from the peer for query: ${query}`);
    }
    return ids;
  };
}
