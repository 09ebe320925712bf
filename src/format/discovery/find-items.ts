// Decides which items a repository publishes. docs/format.md states the rules.
import type { Diagnostic } from '../diagnostic.ts';
import { compareItems } from '../item.ts';
import { type FoundItem, SKILL_FILE } from '../layout.ts';
import { foldPath, listParentPaths } from '../safe-path.ts';
import { findLessons } from './lessons.ts';
import { getParentPath, isCopyDirectory, isRegistryPath, listPathsBelow } from './paths.ts';
import { findSkills, isExcludedFromRootSkill, isSkillFile } from './skills.ts';
import type { Candidates, DiscoveryInput, ItemLocation, PassedOverItem } from './types.ts';

export interface DiscoveredItems {
  /** Sorted by type and id. Only items in `registry/` can share an id. */
  published: ItemLocation[];
  /** Of the items with one name, the preferred one comes first. */
  passedOver: PassedOverItem[];
  /** Warnings about manifests that were ignored. */
  diagnostics: Diagnostic[];
}

/** A pure function of `input`. */
export function findItems(input: DiscoveryInput): DiscoveredItems {
  const result: DiscoveredItems = { published: [], passedOver: [], diagnostics: [] };
  const skills = findSkills(input, result.diagnostics);
  for (const candidates of [skills, findLessons(input, skills)]) chooseCanonicalItems(candidates, input, result);
  result.published.sort(compareItems);
  return result;
}

/** Two items conflict if they share one of these keys: an id, or the name under which hosts list a skill. */
export function getConflictKeys({ type, id, name = id }: ItemLocation): string[] {
  return [`${type}:${foldPath(id)}`, ...(type === 'skill' ? [`name:${foldPath(name)}`] : [])];
}

function chooseCanonicalItems(
  { all, published }: Candidates,
  { headers, linkTargets, location }: DiscoveryInput,
  result: DiscoveredItems,
): void {
  const owners = new Map<string, ItemLocation>();
  const findOwner = (keys: string[]): ItemLocation | undefined => keys.map((key) => owners.get(key)).find(Boolean);
  // A link to another candidate is the same item, so it is not reported as passed over.
  const mainFiles = new Set(linkTargets.size > 0 ? all.map(({ main }) => main) : []);
  const isAlias = ({ main }: ItemLocation): boolean => mainFiles.has(linkTargets.get(main) as string);
  // In `registry/`, a duplicate id is the maintainer's error, which validation reports.
  const isInRegistry = ({ path }: ItemLocation): boolean => isRegistryPath(path, location);
  const canConflict = published.length < all.length || !published.every(isInRegistry);
  for (const item of published) {
    const header = headers.get(item.main);
    const keys = canConflict ? getConflictKeys(item) : [];
    const owner = canConflict && !isInRegistry(item) ? findOwner(keys) : undefined;
    if (header?.isInternal) result.passedOver.push({ ...item, reason: 'internal' });
    else if (owner) {
      if (isAlias(item)) continue;
      const isCopy =
        isCopyDirectory(getParentPath(item.path)) || (header && header.hash === headers.get(owner.main)?.hash);
      result.passedOver.push({ ...item, reason: isCopy ? 'copy' : 'duplicate', preferredPath: owner.path });
    } else {
      for (const key of keys) owners.set(key, item);
      result.published.push(item);
    }
  }
  if (!canConflict) return;
  const isPublished = new Set(published);
  for (const item of all.filter((candidate) => !isPublished.has(candidate) && !isAlias(candidate))) {
    const owner = findOwner(getConflictKeys(item));
    const reason = headers.get(item.main)?.isInternal ? 'internal' : 'unpublished';
    result.passedOver.push(owner ? { ...item, reason: 'copy', preferredPath: owner.path } : { ...item, reason });
  }
}

/** Lists the files of `item`. With `isVerbatim`, a root skill includes the skills that it would otherwise exclude. */
export function listItemFiles(
  { paths, headers }: Pick<DiscoveryInput, 'paths' | 'headers'>,
  { type, id, main }: ItemLocation,
  { isVerbatim = false } = {},
): FoundItem {
  if (type === 'lesson') {
    // The installed extension determines how the file is read.
    const extension = headers.get(main)?.isCursorRule ? '.mdc' : main.slice(main.lastIndexOf('.'));
    return { type, id, main, files: [{ from: main, path: id + extension }] };
  }
  const directory = getParentPath(main);
  let sourcePaths = listPathsBelow(paths, directory);
  if (directory === '' && !isVerbatim) {
    const excluded = new Set(paths.filter(isSkillFile).map(getParentPath).filter(isExcludedFromRootSkill));
    sourcePaths = sourcePaths.filter((path) => !listParentPaths(path).some((parent) => excluded.has(parent)));
  }
  const prefixLength = directory ? directory.length + 1 : 0;
  const files = sourcePaths.map((from) => ({ from, path: from === main ? SKILL_FILE : from.slice(prefixLength) }));
  return { type, id, main, files };
}
