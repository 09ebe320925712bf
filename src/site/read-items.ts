import { mapWithCache, type ResultCache } from '../build/result-cache.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { Examples } from '../format/generated/lesson.ts';
import { compareItems, getItemKey, type IncludeOrigin, type Item, type ItemFile } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';
import type { Manifest } from '../format/manifest.ts';
import { readItem } from '../format/read-item.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import { getFilePagePath, getItemPagePath } from './paths.ts';

export interface SiteFile extends ItemFile {
  /** Path in the registry. */
  from: string;
  /** Path of its page, relative to the site root. */
  page: string;
}

export interface SiteItem {
  item: Item;
  body: string;
  examples: Examples;
  /** Registry path of its markdown file. */
  main: string;
  page: string;
  files: SiteFile[];
  includedFrom?: IncludeOrigin;
  digest: string;
  /** Set for a revoked item, whose `status` is `archived` so that nothing lists, matches or offers it. */
  revocationReason?: string;
}

type ParsedItem = Pick<SiteItem, 'item' | 'body' | 'examples'>;

export type ParsedItemCache = ResultCache<ParsedItem>;

/** Reads the items of a successful build, sorted with archived items last. */
export async function readItems(
  { snapshot, found: foundItems }: Discovery,
  manifest: Manifest,
  cache?: ParsedItemCache,
): Promise<SiteItem[]> {
  const manifestItems = new Map(manifest.items.map((item) => [getItemKey(item), item]));
  const findRevocation = createRevocationLookup(manifest.revoked);
  const getKey = (found: FoundItem): string =>
    `${getItemKey(found)} ${found.main} ${manifestItems.get(getItemKey(found))?.digest}`;
  const parsedItems = await mapWithCache(foundItems, { cache, getKey }, async (uncached) => {
    const results: ParsedItem[] = [];
    for (const found of uncached) {
      const { item, body, examples = {} } = readItem(found, await snapshot.read(found.main));
      results.push({ item: item as Item, body, examples });
    }
    return results;
  });
  const items: SiteItem[] = [];
  for (const [index, found] of foundItems.entries()) {
    const { item, body, examples } = parsedItems[index] as ParsedItem;
    const page = getItemPagePath(item);
    const sourcePaths = new Map(found.files.map(({ path, from }) => [path, from]));
    const built = manifestItems.get(getItemKey(item)) as Manifest['items'][number];
    const revocationReason = findRevocation(built)?.reason;
    const files = built.files.map((file): SiteFile => {
      const from = sourcePaths.get(file.path) as string;
      return { ...file, from, page: from === found.main ? page : getFilePagePath(item, file.path) };
    });
    const { main, includedFrom } = found;
    items.push({
      item: revocationReason ? { ...item, status: 'archived' } : item,
      body,
      examples,
      main,
      page,
      files,
      includedFrom,
      digest: built.digest,
      revocationReason,
    });
  }
  return items.sort((a, b) => Number(isArchived(a)) - Number(isArchived(b)) || compareItems(a.item, b.item));
}

export const isArchived = ({ item }: SiteItem): boolean => item.status === 'archived';
