// Tracks installed files by directory. Creating, deleting or replacing a file changes the stat signature of its
// directory, so only a write in place needs a check of each file.
import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { getInstallPath, type InstalledItem } from '../home/installed.ts';
import { type Home, joinNormalizedPath, resolveRealPath } from '../home/paths.ts';
import { type DependencyTracker, UNSETTLED } from './roots.ts';

/** A directory that directly contains installed lessons or skills. */
export interface InstalledDirectory {
  signature: string;
  itemCount: number;
  /** The names of the installed items. Absent if the directory has no other entry. */
  names?: string[];
  /** The names of the adopted items that are symlinks. */
  linkNames: string[];
  /** Each of its lessons was found equal to its record while the directory had `signature`. */
  isVerified?: boolean;
}

/** By absolute path. */
export type InstalledDirectories = Record<string, InstalledDirectory>;

/** Groups `items`, which are keyed by install path, by the absolute path of their directory. */
export function groupByDirectory(home: Home, items: Map<string, InstalledItem>): [string, InstalledItem[]][] {
  const groups = new Map<string, InstalledItem[]>();
  items.forEach((item, installPath) => {
    const directory = installPath.slice(0, installPath.lastIndexOf('/'));
    if (!groups.get(directory)?.push(item)) groups.set(directory, [item]);
  });
  return [...groups].map(([directory, group]) => [join(home.dir, directory), group]);
}

/** Returns a copy of `previous` if neither the entries of `path` nor the number of its `items` has changed. */
export function inspectDirectory(
  path: string,
  items: readonly InstalledItem[],
  previous: InstalledDirectory | undefined,
  tracker: DependencyTracker,
): InstalledDirectory {
  const signature = tracker.trackSignature(path);
  const itemCount = items.length;
  const isUnchanged = signature !== UNSETTLED && previous?.signature === signature && previous.itemCount === itemCount;
  if (isUnchanged && !previous.names) return { ...previous };
  const itemsByName = new Map(items.map((item) => [getInstallPath(item).split('/').at(-1) as string, item]));
  const directory: InstalledDirectory = { signature, itemCount, names: [...itemsByName.keys()], linkNames: [] };
  if (isUnchanged) directory.isVerified = previous.isVerified;
  try {
    const entries = readdirSync(path, { withFileTypes: true });
    const links = entries.filter((entry) => entry.isSymbolicLink() && itemsByName.get(entry.name)?.adopted);
    directory.linkNames = links.map(({ name }) => name);
    if (entries.every(({ name }) => itemsByName.has(name))) directory.names = undefined;
  } catch {
    // `scanRoot` reports a directory that cannot be listed.
  }
  return directory;
}

/** Returns the real paths of the installed items, in the form that `scanRoot` skips. */
export function resolveInstalledPaths(directories: InstalledDirectories): string[] {
  return Object.entries(directories).flatMap(([path, { names, linkNames }]) => {
    const realPath = resolveRealPath(path);
    return [
      ...(names?.map((name) => joinNormalizedPath(realPath, name)) ?? [realPath + sep]),
      ...linkNames.map((name) => resolveRealPath(join(path, name))),
    ];
  });
}
