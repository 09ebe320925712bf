import { prefetchShards } from '../../search/shards/prefetch.ts';
import { rankWithShards } from '../../search/shards/rank.ts';
import { ShardStore } from '../../search/shards/store.ts';
import type { Card, Facet, Head } from '../shared/data.ts';
import { getCardFileName, getCardsPerFile, HEAD, shouldPrefetchCards } from '../shared/data.ts';
import { applyFilters } from '../shared/filters.ts';
import { fetchBytes, fetchJson } from './fetch-data.ts';

export interface SearchRequest {
  query: string;
  selected: Facet[];
  limit: number;
}

export interface SearchResults {
  total: number;
  cards: Card[];
  terms: string[];
  facets: Facet[];
  counts: number[];
}

const dataDirectory = document.body.dataset.data as string;
let store: ShardStore | undefined;

async function loadIndex(): Promise<{ head: Head; shards: ShardStore; itemCount: number }> {
  const head = await fetchJson<Head>(dataDirectory, HEAD);
  store ??= new ShardStore(head.index, (name) => fetchBytes(dataDirectory, name));
  return { head, shards: store, itemCount: head.index.lengthRoots.length };
}

export async function searchCatalogue({ query, selected, limit }: SearchRequest): Promise<SearchResults> {
  const { head, shards, itemCount } = await loadIndex();
  // Facet counts cover all hits, so the ranking is not truncated.
  const ranking = query.trim() ? await rankWithShards(shards, query, { limit: itemCount }) : undefined;
  const candidates = ranking?.hits.map(({ ordinal }) => ordinal) ?? [...head.itemFacets.keys()];
  const { ordinals, counts } = applyFilters(head, candidates, selected);
  const perFile = getCardsPerFile(itemCount);
  const fetchCard = async (ordinal: number): Promise<Card> =>
    (await fetchCardFile(Math.floor(ordinal / perFile)))[ordinal % perFile] as Card;
  const cards = await Promise.all(ordinals.slice(0, limit).map(fetchCard));
  return { total: ordinals.length, cards, terms: ranking?.terms ?? [], facets: head.facets, counts };
}

/** Prefetches the data that keystrokes after `queryPrefix` are likely to need. */
export async function prefetchSearchData(queryPrefix: string): Promise<void> {
  const { shards, itemCount } = await loadIndex();
  const fileCount = shouldPrefetchCards(itemCount) ? Math.ceil(itemCount / getCardsPerFile(itemCount)) : 0;
  const cards = Array.from({ length: fileCount }, (_, index) => fetchCardFile(index));
  await Promise.all([...cards, prefetchShards(shards, queryPrefix)]);
  // Warms up the JIT for completion and stemming, which first run on the second keystroke.
  if (/^[a-z]$/i.test(queryPrefix)) await rankWithShards(shards, `${queryPrefix}e`, { limit: itemCount });
}

const fetchCardFile = (index: number): Promise<Card[]> => fetchJson(dataDirectory, getCardFileName(index));
