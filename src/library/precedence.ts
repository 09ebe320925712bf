// Decides which item applies among those with the same id or the same content.
import { formatQualifiedId } from '../format/ids.ts';
import { type BuiltItem, getItemKey } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import type { BucketSummary } from './bucket-summary.ts';
import { getSourceName, type Origin } from './view.ts';

export interface PrecedenceEntry {
  item: BuiltItem;
  origin: Origin;
  installed: boolean;
  hidden: boolean;
  shadows: string[];
  /** The origins of the installed identical copies that this entry hides. */
  copyOrigins?: Origin[];
}

/** Sets `hidden` and `shadows` on `entries`, which must be in order of precedence. */
export function applyPrecedence(entries: readonly PrecedenceEntry[]): void {
  const byId = new Map<string, PrecedenceEntry[]>();
  const byContent = new Map<string, PrecedenceEntry>();
  // An uninstalled item never shadows an installed one.
  const ordered = entries.filter(({ hidden }) => !hidden).sort((a, b) => Number(b.installed) - Number(a.installed));
  for (const later of ordered) {
    const { item, origin } = later;
    const key = getItemKey(item);
    const content = (item.type === 'skill' ? key : '') + getMainFile(item).sha256;
    const original = byContent.get(content);
    const sameIdEntries = byId.get(key) ?? [];
    if (original && original.origin !== origin) {
      const [kept, loser] = isProtected(later, original) ? [later, original] : [original, later];
      loser.hidden = true;
      if (loser.installed) kept.copyOrigins = [loser.origin, ...(loser.copyOrigins ?? []), ...(kept.copyOrigins ?? [])];
      if (loser === later) continue;
    }
    // Until a clone is synced, its vendored lessons are local items with the id `REGISTRY/ID`.
    const vendoredKey = origin.registry && getItemKey({ type: item.type, id: `${origin.registry}/${item.id}` });
    const vendoredEntries = byId.get(vendoredKey ?? '')?.filter(isLocalProjectItem) ?? [];
    const winner = [...sameIdEntries, ...vendoredEntries].find(
      (earlier) => !earlier.hidden && canShadow(earlier, later),
    );
    if (winner) {
      later.hidden = true;
      winner.shadows.push(formatQualifiedId({ source: getSourceName(origin), id: item.id }));
      continue;
    }
    sameIdEntries.push(later);
    byId.set(key, sameIdEntries);
    byContent.set(content, later);
  }
}

interface SummarizedSource {
  origin: Origin;
  summaries: BucketSummary[];
}

/**
 * Returns a function that lists the ordinals of a bucket's items that share their id or content with an item of
 * another of `sources`. `applyPrecedence` neither changes nor depends on any other synced item.
 */
export function createConflictFinder(sources: readonly SummarizedSource[]): (summary: BucketSummary) => number[] {
  const countItems = ({ summaries }: SummarizedSource): number =>
    summaries.reduce((sum, { keys }) => sum + keys.length, 0);
  const owners = new Map<string, SummarizedSource>();
  const sharedValues = new Set<string>();
  // The values of the largest source are only looked up, which keeps `owners` small.
  sources
    .toSorted((a, b) => countItems(a) - countItems(b))
    .forEach((source, index) => {
      const addValue = (value: string): void => {
        if ((owners.get(value) ?? source) !== source) sharedValues.add(value);
        else if (index < sources.length - 1) owners.set(value, source);
      };
      for (const { keys, hashes } of sources.length > 1 ? source.summaries : []) {
        keys.forEach(addValue);
        hashes.forEach(addValue);
        if (isLocalProjectItem(source)) keys.flatMap(listVendoredKeys).forEach(addValue);
      }
    });
  return ({ keys, hashes }) => {
    const isShared = (key: string, ordinal: number): boolean =>
      sharedValues.has(key) || sharedValues.has(hashes[ordinal] as string);
    return sharedValues.size === 0 ? [] : keys.flatMap((key, ordinal) => (isShared(key, ordinal) ? ordinal : []));
  };
}

/** Returns the keys that the local item `TYPE:REGISTRY/ID` would have in a registry. */
function listVendoredKeys(key: string): string[] {
  const prefix = key.slice(0, key.indexOf(':') + 1);
  return [...key.matchAll(/\//g)].map(({ index }) => prefix + key.slice(index + 1));
}

const isLocalProjectItem = ({ origin }: { origin: Origin }): boolean =>
  origin.home === 'project' && origin.registry === null;

function canShadow(earlier: PrecedenceEntry, later: PrecedenceEntry): boolean {
  if (isProtected(later, earlier)) return false;
  if (earlier.origin.registry === null || earlier.origin.registry === later.origin.registry) return true;
  return later.item.type === 'skill' && later.installed;
}

/** A project's item never shadows a guard of the user's, or of a project that encloses it. */
function isProtected({ item, origin, installed }: PrecedenceEntry, from: PrecedenceEntry): boolean {
  const denies = installed && item.action !== 'advise' && item.status === 'active';
  return (
    denies &&
    from.origin.home === 'project' &&
    (origin.home === 'user' || (origin.level ?? 0) > (from.origin.level ?? 0))
  );
}
