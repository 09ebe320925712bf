import type { Diagnostic } from '../format/diagnostic.ts';
import { compareItems, type Item } from '../format/item.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { type Filters, type Listing, toListing } from '../library/listing.ts';
import { withLibrary } from '../library/open-library.ts';

export interface ListOptions extends WorkspaceOptions, Filters {
  /** Include items that are not installed. */
  all?: boolean;
  /** Called for each local file that could not be loaded. */
  onProblem?: (problem: Diagnostic) => void;
}

/** Returns the items of the library, sorted by type and id. */
export function listItems(options: ListOptions = {}): Promise<Listing[]> {
  const { all, registry, onProblem } = options;
  return withLibrary(options, (library) => {
    library.assertSource(registry);
    const entries = library
      .listEntries()
      .filter(({ item, path }) => all || path !== null || item.status === 'archived')
      .filter(({ item, source }) => source === (registry ?? source) && matchesFilters(item, options));
    for (const problem of library.problems) onProblem?.(problem);
    return entries.map(toListing).sort(compareItems);
  });
}

function matchesFilters(item: Item, { type, kind, status, tags = [] }: Filters): boolean {
  const hasTag = (name: string): boolean => item.tags.some((tag) => tag.toLowerCase() === name.toLowerCase());
  const hasStatus = status ? item.status === status.toLowerCase() : item.status !== 'archived';
  return (
    hasStatus && (!type || item.type === type) && (!kind || item.kind === kind.toLowerCase()) && tags.every(hasTag)
  );
}
