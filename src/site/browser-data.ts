import { gzipReproducibly } from '../format/archive.ts';
import { compareText, type Item } from '../format/item.ts';
import { getEffectiveAction } from '../match/effective-action.ts';
import { buildShards } from '../search/shards/writer.ts';
import { parseSource } from '../sources/source.ts';
import type { Origin } from './origin.ts';
import { extractFirstParagraph, toPlainText } from './plain-text.ts';
import { isArchived, type SiteItem } from './read-items.ts';
import type { Card, Facet, FacetTable, Head, TriggerData } from './shared/data.ts';
import {
  BODIES_PER_FILE,
  DATA_SUFFIX,
  getBodyFileName,
  getCardFileName,
  getCardsPerFile,
  HEAD,
  TRIGGERS,
} from './shared/data.ts';

const MAX_DESCRIPTION_LENGTH = 200;
const MAX_CARD_TAGS = 4;

/** Returns the data files that the search and "Try it" pages fetch, keyed by file name. */
export function buildBrowserData(
  items: readonly SiteItem[],
  facets: FacetTable,
  origin: Origin,
): Map<string, Uint8Array> {
  const { head, shards } = buildShards(items);
  const files = new Map<string, Uint8Array | string>([...shards, ...buildTriggerFiles(items, origin)]);
  files.set(HEAD, JSON.stringify({ index: head, ...facets } satisfies Head));
  const perFile = getCardsPerFile(items.length);
  for (let start = 0; start < items.length; start += perFile)
    files.set(getCardFileName(start / perFile), JSON.stringify(items.slice(start, start + perFile).map(createCard)));
  return new Map([...files].map(([name, content]) => [name + DATA_SUFFIX, gzipReproducibly(content)]));
}

function buildTriggerFiles(items: readonly SiteItem[], { source: [source] = [] }: Origin): Map<string, string> {
  const triggered = items.filter(
    ({ item, revocationReason }) => !revocationReason && (item.type === 'skill' || Object.keys(item.match).length > 0),
  );
  // The hook injects a skill's description, and a lesson's body.
  const entries = triggered.map(({ item, page }) => ({
    item: {
      ...item,
      description: item.type === 'skill' ? item.description.slice(0, MAX_DESCRIPTION_LENGTH) : '',
      tags: [],
    },
    data: { page, title: getPlainTitle(item) },
  }));
  const bodies = triggered.map(({ item, body }) => (item.type === 'skill' ? '' : body));
  const registryName = source ? parseSource(source, { base: '/' }).name : 'registry';
  const files = new Map([[TRIGGERS, JSON.stringify({ registryName, entries } satisfies TriggerData)]]);
  for (let start = 0; start < bodies.length; start += BODIES_PER_FILE)
    files.set(getBodyFileName(start / BODIES_PER_FILE), JSON.stringify(bodies.slice(start, start + BODIES_PER_FILE)));
  return files;
}

const getPlainTitle = ({ id, title }: Item): string => (title === id ? id : toPlainText(title));

export function createCard({ revocationReason, item, body, page }: SiteItem): Card {
  const { id, type, kind } = item;
  const status = revocationReason ? 'revoked' : item.status;
  const title = getPlainTitle(item);
  const text = toPlainText(item.description || extractFirstParagraph(body));
  const description =
    text.length > MAX_DESCRIPTION_LENGTH
      ? `${text.slice(0, MAX_DESCRIPTION_LENGTH).replace(/ \S{0,30}$|\p{Cs}$/u, '')}…`
      : text;
  const tags = item.tags.slice(0, MAX_CARD_TAGS);
  return {
    id,
    type,
    title: title.normalize(),
    description,
    tags,
    kind,
    status,
    effectiveAction: getEffectiveAction(item),
    page,
  };
}

export function buildFacetTable(items: readonly SiteItem[]): FacetTable {
  const getKey = ({ group, value }: Facet): string => `${group}:${value}`;
  const facetsByItem = items.filter((item) => !isArchived(item)).map(({ item }) => listFacets(item));
  const facetByKey = new Map(facetsByItem.flat().map((facet) => [getKey(facet), facet]));
  const facets = [...facetByKey.values()].sort((a, b) => compareText(getKey(a), getKey(b)));
  const indexByKey = new Map(facets.map((facet, index) => [getKey(facet), index]));
  const getIndex = (facet: Facet): number => indexByKey.get(getKey(facet)) as number;
  return { facets, itemFacets: facetsByItem.map((list) => [...new Set(list.map(getIndex))]) };
}

function listFacets({ type, kind, tags }: Item): Facet[] {
  const facet = (group: Facet['group'], value: string): Facet => ({ group, value: value.toLowerCase() });
  return [facet('type', type), ...(kind ? [facet('kind', kind)] : []), ...tags.map((tag) => facet('tag', tag))];
}
