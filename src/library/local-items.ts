// Finds the items that are read in place: those in a root, and edited synced ones. Reads only markdown files, and
// follows symlinks.
import { readdirSync, type Stats } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { LessonsError, toFailure } from '../format/errors.ts';
import { compareItems, type ItemRef } from '../format/item.ts';
import { createFoundLesson, type FoundItem, isCursorRule, isLessonFile, SKILL_FILE } from '../format/layout.ts';
import { limits } from '../format/limits.ts';
import type { Snapshot, SnapshotFile } from '../format/snapshot.ts';
import { joinNormalizedPath, resolveRealPath } from '../home/paths.ts';
import { getStatSignature, readMarkdownFile } from '../home/read-file.ts';
import { isLinkedWorktree } from '../home/worktree.ts';
import { canRead, canReadRealPath, type Root, type ScanContext } from './roots.ts';

/** Items whose paths are absolute, with the snapshot that reads them. */
export class LocalItemSnapshot implements Snapshot {
  readonly commit = null;
  readonly location: string;
  readonly files = new Map<string, SnapshotFile>();
  readonly #items: FoundItem[] = [];

  constructor(location: string) {
    this.location = location;
  }

  add(
    { type, id, includedFrom, sourcePath }: ItemRef & Pick<FoundItem, 'includedFrom' | 'sourcePath'>,
    file: string,
    stats: Stats,
  ): void {
    this.files.set(file, { kind: 'file', executable: false, version: getStatSignature(stats) });
    this.#items.push({ type, id, main: file, files: [{ from: file, path: basename(file) }], includedFrom, sourcePath });
  }

  listItems(): FoundItem[] {
    return this.#items.toSorted(compareItems);
  }

  async read(file: string): Promise<Uint8Array> {
    return readMarkdownFile(file);
  }
}

const DEPENDENCY_DIRECTORY_NAMES = new Set(['node_modules', 'site-packages', '__pycache__', 'bower_components']);

/**
 * Skips the real paths in `visitedPaths`, and adds those that it visits. A path that ends with a separator stands for
 * a directory and each of its entries.
 */
export function scanRoot(root: Root, context: ScanContext, visitedPaths = new Set<string>()): LocalItemSnapshot {
  const snapshot = new LocalItemSnapshot(root.dir);
  let remainingFileCount: number = limits.registryFiles;

  const visit = (path: string, real: string, segments: string[]): void => {
    if (visitedPaths.has(real) || visitedPaths.has(real + sep) || visitedPaths.has(dirname(real) + sep)) return;
    const stats = context.tracker.track(path);
    if (!canReadRealPath(real, context)) {
      if (root.lessons !== 'all' || !(stats?.isDirectory() || isLessonPath(path, root))) return;
      throw new LessonsError(
        'outside-project',
        'It links outside the project, so it is not read until you run `lessons sync` here',
      );
    }
    if (stats?.isFile() && segments.length > 0 && isLessonPath(path, root)) {
      visitedPaths.add(real);
      snapshot.add(createFoundLesson(path, segments.join('/')), path, stats);
    }
    if (!stats?.isDirectory() || segments.length >= limits.pathDepth) return;
    visitedPaths.add(real);
    const entries = readdirSync(path, { withFileTypes: true });
    remainingFileCount -= entries.length;
    if (remainingFileCount < 0)
      throw new LessonsError('too-large', `The directory has more than ${limits.registryFiles} files`);
    const hasEntry = (name: string): boolean => entries.some((entry) => entry.name === name);
    const trackFile = (name: string): Stats | undefined => {
      const file = join(path, name);
      const fileStats = hasEntry(name) && canRead(file, context) ? context.tracker.track(file) : undefined;
      return fileStats?.isFile() ? fileStats : undefined;
    };
    if (segments.length > 0 && (hasEntry('pyvenv.cfg') || (trackFile('.git') && isLinkedWorktree(path)))) return;
    const skillStats = trackFile(SKILL_FILE);
    if (skillStats) snapshot.add({ type: 'skill', id: basename(path) }, join(path, SKILL_FILE), skillStats);
    if (hasEntry(SKILL_FILE)) return;
    for (const entry of entries) {
      const { name } = entry;
      const child = joinNormalizedPath(real, name);
      if (visitedPaths.has(child)) continue;
      if (name.startsWith('.') || DEPENDENCY_DIRECTORY_NAMES.has(name) || (entry.isFile() && !isLessonPath(name, root)))
        continue;
      tryVisit(join(path, name), () => (entry.isSymbolicLink() ? resolveRealPath(child) : child), [...segments, name]);
    }
  };
  const tryVisit = (path: string, getRealPath: () => string, segments: string[]): void => {
    try {
      if (remainingFileCount >= 0) visit(path, getRealPath(), segments);
    } catch (error) {
      context.reportError(path, toFailure(error).message);
    }
  };
  tryVisit(root.dir, () => resolveRealPath(root.dir), []);
  return snapshot;
}

/** Applies `parse` to each lesson in `root`, without a mirror. Skips an unreadable file, which the view reports. */
export function readRootLessons<T>(
  root: Root,
  context: ScanContext,
  parse: (found: FoundItem, bytes: Uint8Array) => T[],
  visitedPaths?: Set<string>,
): T[] {
  const items = scanRoot(root, context, visitedPaths).listItems();
  return items.flatMap((found) => {
    try {
      return found.type === 'lesson' ? parse(found, readMarkdownFile(found.main)) : [];
    } catch {
      return [];
    }
  });
}

function isLessonPath(path: string, { lessons }: Root): boolean {
  return lessons !== 'none' && isLessonFile(basename(path)) && (lessons === 'all' || isCursorRule(path));
}
