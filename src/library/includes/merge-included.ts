// Merges included items into a discovery. The files of the include NAME appear in its snapshot under `@NAME/`.
import type { Diagnostic } from '../../format/diagnostic.ts';
import type { Discovery } from '../../format/discovery/discover.ts';
import { getConflictKeys } from '../../format/discovery/find-items.ts';
import type { ItemLocation } from '../../format/discovery/types.ts';
import { compareItems, type IncludeOrigin } from '../../format/item.ts';
import { type FoundItem, REGISTRY_CONFIG } from '../../format/layout.ts';
import { checkFileCount } from '../../sources/errors.ts';
import type { IncludeSelection } from './select-included.ts';

export interface LoadedInclude extends IncludeSelection {
  origin: IncludeOrigin;
  /** Of the included registry, with its own includes. */
  discovery: Discovery;
}

/** Of the items with one id or skill name, the registry's own is kept, or else that of the first include. */
export function mergeIncludedItems(own: Discovery, includes: readonly LoadedInclude[]): Discovery {
  const files = new Map(own.snapshot.files);
  const readers = new Map<string, () => Promise<Uint8Array>>();
  const [found, published, diagnostics] = [[...own.found], [...own.published], [...own.diagnostics]];
  const owners = new Map(own.published.flatMap((item) => getConflictKeys(item).map((key) => [key, item.main])));
  const includedItems = new Map<string, FoundItem>();
  const getVersion = (item: FoundItem): string =>
    JSON.stringify(item.files.map(({ from, path }) => [path, files.get(from)]));

  for (const { origin, discovery, found: selected, unmatchedPatterns } of includes) {
    const prefix = `@${origin.name}/`;
    for (const [path, file] of discovery.snapshot.files) {
      checkFileCount(files.set(prefix + path, file).size);
      readers.set(prefix + path, () => discovery.snapshot.read(path));
    }
    const locations = new Map([...discovery.published, ...discovery.passedOver].map((item) => [item.main, item]));
    const newOwners: [string, string][] = [];
    for (const original of selected) {
      const item = mountItem(original, prefix, origin);
      const { type, id, name, path } = locations.get(original.main) as ItemLocation;
      const location: ItemLocation = { type, id, name, path: prefix + path, main: item.main };
      const keys = getConflictKeys(location);
      const ownerFile = keys.map((key) => owners.get(key)).find(Boolean);
      if (ownerFile) {
        const includedOwner = includedItems.get(ownerFile);
        // Two includes that lead to the same files are one item.
        if (!includedOwner || getVersion(includedOwner) !== getVersion(item))
          diagnostics.push(createConflictDiagnostic(item, origin, ownerFile, includedOwner !== undefined));
        continue;
      }
      for (const key of keys) newOwners.push([key, item.main]);
      includedItems.set(item.main, item);
      found.push(item);
      published.push(location);
    }
    // Set afterwards, so that a duplicate id inside one include is reported as it is in any registry.
    for (const [key, file] of newOwners) owners.set(key, file);
    for (const pattern of unmatchedPatterns) diagnostics.push(createUnmatchedDiagnostic(pattern, origin));
  }
  const read = (path: string): Promise<Uint8Array> => readers.get(path)?.() ?? own.snapshot.read(path);
  return {
    ...own,
    snapshot: { ...own.snapshot, files, read },
    found: found.sort(compareItems),
    published: published.sort(compareItems),
    diagnostics,
  };
}

function mountItem(
  { type, id, main, files, includedFrom }: FoundItem,
  prefix: string,
  origin: IncludeOrigin,
): FoundItem {
  return {
    type,
    id,
    main: prefix + main,
    files: files.map(({ from, path }) => ({ from: prefix + from, path })),
    includedFrom: includedFrom ? { ...includedFrom, name: `${origin.name}/${includedFrom.name}` } : origin,
  };
}

/** A registry may override an included item on purpose, whereas the order of two includes is no such decision. */
function createConflictDiagnostic(
  { type, id }: FoundItem,
  { name }: IncludeOrigin,
  ownerFile: string,
  isOwnerIncluded: boolean,
): Diagnostic {
  return {
    file: isOwnerIncluded ? REGISTRY_CONFIG : ownerFile,
    line: 1,
    rule: isOwnerIncluded ? 'include-conflict' : 'include-override',
    severity: isOwnerIncluded ? 'error' : 'warning',
    message: `The ${type} "${id}" of the include "${name}" is not published: ${ownerFile} has the same id or name`,
    text: id,
    remedy: `Add "${id}" to the "except" list of ${isOwnerIncluded ? 'one of the two includes' : `"${name}", or rename this item`}.`,
  };
}

function createUnmatchedDiagnostic(pattern: string, { name }: IncludeOrigin): Diagnostic {
  return {
    file: REGISTRY_CONFIG,
    line: 1,
    rule: 'include-pattern',
    severity: 'warning',
    message: `Nothing in the include "${name}" matches "${pattern}"`,
    text: pattern,
    remedy: 'Correct or remove the pattern.',
  };
}
