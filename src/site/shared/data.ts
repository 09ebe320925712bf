// The data files that the build writes for the browser. Each is gzipped, because many servers do not compress.
import type { Action, Item } from '../../format/item.ts';
import type { MatchInput } from '../../match/match.ts';
import type { ShardIndexHeader } from '../../search/shards/layout.ts';

export const DATA_SUFFIX = '.bin';
export const HEAD = 'head';
export const TRIGGERS = 'triggers';
export const getCardFileName = (index: number): string => `cards-${index}`;
export const getBodyFileName = (index: number): string => `bodies-${index}`;
export const BODIES_PER_FILE = 32;

/** Up to this count, all cards are prefetched in a few large files. Above it, small files are fetched per result. */
export const shouldPrefetchCards = (itemCount: number): boolean => itemCount <= 2560;
export const getCardsPerFile = (itemCount: number): number => (shouldPrefetchCards(itemCount) ? 256 : 32);

export const PAGE_SIZE = 20;

export interface Facet {
  group: 'type' | 'kind' | 'tag';
  value: string;
}

export interface FacetTable {
  facets: Facet[];
  /** For each item ordinal, its indexes into `facets`. Archived items have higher ordinals and no entry. */
  itemFacets: number[][];
}

export type Head = FacetTable & { index: ShardIndexHeader };

export type ItemLink = Pick<Card, 'page' | 'title'>;

export interface TriggerData {
  /** The name that `lessons sync` gives the registry. */
  registryName: string;
  /** The items that have a trigger. The body files have the same order. */
  entries: MatchInput<ItemLink>[];
}

/** The fields of an item that a result list shows. */
export interface Card extends Pick<Item, 'id' | 'type' | 'title' | 'description' | 'tags' | 'kind' | 'status'> {
  effectiveAction: Action | null;
  /** Relative to the site root. */
  page: string;
}
