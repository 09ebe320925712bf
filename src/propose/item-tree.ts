// Maps an item's files to the paths of a commit that store them. Symbolic links are resolved as `sync` resolves them.
import { posix } from 'node:path';
import { resolveLink, resolveSymlinks } from '../format/discovery/symlinks.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { decodeText } from '../format/markdown.ts';

interface TreeEntry {
  path: string;
  oid: string;
  executable: boolean;
  isLink: boolean;
}

export interface ItemListing {
  /** The regular file that stores each file of the item, by its path in the item. A `skill.md` is keyed as `SKILL.md`. */
  files: Map<string, TreeEntry>;
  /** The target text of each link in the commit. Empty if the item involves no link. */
  linkTexts: Map<string, string>;
}

/** `listPath` returns the output of `git ls-tree -r -z` for a path of the commit. */
export async function listItemTree(
  root: string,
  listPath: (path: string) => Promise<string>,
  readBlob: (oid: string) => Promise<Uint8Array>,
): Promise<ItemListing> {
  let entries = parseTree(await listPath(root));
  // Git lists nothing below a link to a directory.
  if (entries.length === 0 || entries.some(({ isLink }) => isLink)) entries = parseTree(await listPath('.'));
  const linkTexts = new Map<string, string>();
  for (const { path, oid } of entries.filter(({ isLink }) => isLink))
    linkTexts.set(path, decodeText(await readBlob(oid)));
  const byPath = new Map(entries.filter(({ isLink }) => !isLink).map((entry) => [entry.path, entry]));
  for (const [path, target] of resolveSymlinks([...byPath.keys()].sort(), linkTexts))
    byPath.set(path, byPath.get(target) as TreeEntry);

  const prefix = root === '.' ? '' : `${root}/`;
  const named = [...byPath]
    .filter(([path]) => path === root || path.startsWith(prefix))
    .map(([path, entry]) => ({ name: path.slice(prefix.length), entry }));
  const hasMain = named.some(({ name }) => name === SKILL_FILE);
  const main = hasMain ? undefined : named.findLast(({ name }) => /^skill\.md$/i.test(name));
  if (main) main.name = SKILL_FILE;
  return { files: new Map(named.map(({ name, entry }) => [name, entry])), linkTexts };
}

/** Returns the path to write for the item's file `name`. An edit changes a link's target; a deletion removes the link. */
export function resolveChangedPath(
  { files, linkTexts }: ItemListing,
  root: string,
  name: string,
  isDeletion: boolean,
): string {
  const path = posix.join(root, name);
  const directory = resolveLink(posix.dirname(path), linkTexts) ?? posix.dirname(path);
  const entryPath = posix.join(directory, posix.basename(path));
  return isDeletion && linkTexts.has(entryPath) ? entryPath : (files.get(name)?.path ?? entryPath);
}

function parseTree(output: string): TreeEntry[] {
  return [...output.matchAll(/(?<=^|\0)(\d+) blob (\w+)\t([^\0]*)/g)].map(([, mode, oid = '', path = '']) => ({
    path,
    oid,
    executable: mode === '100755',
    isLink: mode === '120000',
  }));
}
