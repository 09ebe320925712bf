import { findItems, listItemFiles } from '../../src/format/discovery/find-items.ts';

/** Returns the items that a source with these `paths`, and no manifest or frontmatter, publishes. */
export function findItemsInPaths(paths, location) {
  const input = { paths: paths.toSorted(), location, manifests: new Map(), headers: new Map(), linkTargets: new Map() };
  return findItems(input).published.map((item) => listItemFiles(input, item));
}
