// Resolves symbolic links against a snapshot's own paths. Nothing here reads the file system.
import { limits } from '../limits.ts';
import { getParentPath, listPathsBelow } from './paths.ts';

// The same limit as Linux has for one lookup.
const MAX_LINK_TRAVERSALS = 40;

/**
 * Returns the regular file that each linked path stands for. A link to a directory yields one path per file below it.
 * A link that is dangling, cyclic, absolute or outside the snapshot has no entry.
 *
 * @param filePaths The regular files, sorted.
 * @param linkTexts The target text of each link, by path.
 */
export function resolveSymlinks(
  filePaths: readonly string[],
  linkTexts: ReadonlyMap<string, string>,
): Map<string, string> {
  const files = new Set(filePaths);
  const resolved = new Map<string, string>();
  const directoryLinks: [link: string, target: string][] = [];
  for (const link of linkTexts.keys()) {
    const target = resolveLink(link, linkTexts);
    if (target === undefined) continue;
    if (files.has(target)) resolved.set(link, target);
    else if (target !== '' && !link.startsWith(`${target}/`)) directoryLinks.push([link, target]);
  }
  // Links to directories are not expanded inside one another, since that can grow exponentially.
  const readablePaths = [...filePaths, ...resolved.keys()].sort();
  for (const [link, directory] of directoryLinks) {
    const paths = listPathsBelow(readablePaths, directory);
    if (resolved.size + paths.length > limits.linkedFiles) break;
    for (const path of paths) resolved.set(link + path.slice(directory.length), resolved.get(path) ?? path);
  }
  return resolved;
}

/** Returns the path `link` with every link in it resolved. The result need not exist. */
export function resolveLink(link: string, linkTexts: ReadonlyMap<string, string>): string | undefined {
  const pendingNames = link.split('/').reverse();
  let current = '';
  let traversalCount = 0;
  for (let name = pendingNames.pop(); name !== undefined; name = pendingNames.pop()) {
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (current === '') return undefined;
      current = getParentPath(current);
      continue;
    }
    const path = current ? `${current}/${name}` : name;
    const text = linkTexts.get(path);
    if (path.length > limits.pathBytes) return undefined;
    if (text === undefined) current = path;
    else if (text.startsWith('/') || text.length > limits.pathBytes || ++traversalCount > MAX_LINK_TRAVERSALS)
      return undefined;
    else pendingNames.push(...text.split('/').reverse());
  }
  return current;
}
