// Items are assembled in a staging directory and renamed to their install path, so a host never reads a partial item.
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode, ignoreMissingFile } from '../format/errors.ts';
import { type Home, joinNormalizedPath, resolveRealPath } from '../home/paths.ts';
import { tryLstat } from '../home/read-file.ts';
import { renameWithRetry } from '../home/rename.ts';
import { createBackupDirectory } from './backup.ts';

const STAGING_DIRECTORY_NAME = '.lessons-staging';

export class Staging {
  readonly #home: Home;
  readonly #directories = new Map<string, string>();
  #fileCount = 0;

  constructor(home: Home) {
    this.#home = home;
  }

  /** Returns a staging directory on the same mount as `root`, which is `skills` or `lessons/REGISTRY`. */
  getDirectory(root: string): string {
    const dir = this.#directories.get(root) ?? this.#createDirectory(root);
    this.#directories.set(root, dir);
    return dir;
  }

  createFilePath(directory: string): string {
    return joinNormalizedPath(directory, `file-${this.#fileCount++}`);
  }

  clear(): void {
    recoverStaging(this.#home, this.#directories.keys());
  }

  #createDirectory(root: string): string {
    const target = join(this.#home.dir, root);
    mkdirSync(target, { recursive: true });
    const paths = listStagingPaths(this.#home, root).map(removeSymlinks);
    const dir = paths.slice(0, -1).find((path) => canRename(path, target)) ?? (paths.at(-1) as string);
    for (const part of ['new', 'old']) mkdirSync(join(dir, part), { recursive: true });
    return dir;
  }
}

/** Reverts a swap that was interrupted between its two renames, and deletes the staging directories of `roots`. */
export function recoverStaging(home: Home, roots: Iterable<string>): void {
  for (const dir of new Set([...roots, 'skills'].flatMap((root) => listStagingPaths(home, root)))) {
    removeSymlinks(dir);
    for (const id of ignoreMissingFile(() => readdirSync(join(dir, 'old'))) ?? []) {
      if (!existsSync(join(dir, 'new', id))) continue;
      const installPath = join(home.dir, 'skills', id);
      renameWithRetry(
        join(dir, 'old', id),
        existsSync(installPath) ? join(createBackupDirectory(home), id) : installPath,
      );
    }
    // `old` is deleted first: beside its `new`, it would look like an interrupted swap.
    for (const path of [join(dir, 'old'), dir]) rmSync(path, { recursive: true, force: true });
  }
}

// In order of preference. The state directory can be on another mount than `root`, and hosts can read inside `root`.
function listStagingPaths(home: Home, root: string): string[] {
  const real = resolveRealPath(join(home.dir, root));
  return [join(home.state, 'staging'), join(dirname(real), STAGING_DIRECTORY_NAME), join(real, STAGING_DIRECTORY_NAME)];
}

// A repository can contain a symlink with any of these names, which would redirect renames and deletions.
function removeSymlinks(dir: string): string {
  for (const path of [dir, join(dir, 'old'), join(dir, 'new')]) if (tryLstat(path)?.isSymbolicLink()) unlinkSync(path);
  return dir;
}

// Comparing device numbers is not enough: a rename also fails between two mounts of one device.
function canRename(from: string, to: string): boolean {
  try {
    mkdirSync(join(from, 'probe'), { recursive: true });
    renameWithRetry(join(from, 'probe'), join(to, STAGING_DIRECTORY_NAME));
    rmdirSync(join(to, STAGING_DIRECTORY_NAME));
    return true;
  } catch (error) {
    if (!hasCode(error, 'EXDEV', 'EACCES', 'EROFS')) throw error;
    if (!existsSync(join(from, 'new'))) rmSync(from, { recursive: true, force: true });
    return false;
  }
}
