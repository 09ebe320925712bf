// Reads the layout of a git working tree from its files, because spawning git would slow each hook.
import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { resolveRealPath } from './paths.ts';
import { tryStat } from './read-file.ts';

export interface GitLayout {
  /** Holds the `HEAD` of this working tree. */
  gitDirectory: string;
  /** Holds the repository's `config`. */
  commonDirectory: string;
  /** Set for a linked worktree that its repository lists: the main checkout, or else the bare repository. */
  mainRoot?: string;
}

const MAX_GIT_FILE_BYTES = 1 << 20;

/** Returns undefined if `file` is not a readable regular file, so that a damaged repository cannot fail a hook. */
export function readGitFile(file: string): string | undefined {
  try {
    const stats = tryStat(file);
    return stats?.isFile() && stats.size <= MAX_GIT_FILE_BYTES ? readFileSync(file, 'utf8').trim() : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the target of the `.git` file in `root`, which a linked worktree and a submodule have. */
function readGitLink(root: string): string | undefined {
  const text = readGitFile(join(root, '.git'));
  return text?.startsWith('gitdir: ') ? resolve(root, text.slice('gitdir: '.length)) : undefined;
}

const isWorktreeEntry = (gitDirectory: string): boolean => basename(dirname(gitDirectory)) === 'worktrees';

/** Does not verify that the repository lists `directory`. Never use the result to grant trust. */
export const isLinkedWorktree = (directory: string): boolean => isWorktreeEntry(readGitLink(directory) ?? '');

/** `root` must be a real path. If it is not a working tree, the returned directories do not exist. */
export function readGitLayout(root: string): GitLayout {
  const gitDirectory = readGitLink(root) ?? join(root, '.git');
  if (!isWorktreeEntry(gitDirectory) || gitDirectory === join(root, '.git'))
    return { gitDirectory, commonDirectory: gitDirectory };
  const commonDirectory = dirname(dirname(gitDirectory));
  return { gitDirectory, commonDirectory, mainRoot: findMainRoot(root, gitDirectory) };
}

/** Anyone can write a `.git` file, so the repository's own entry must point back to `root`. */
function findMainRoot(root: string, gitDirectory: string): string | undefined {
  try {
    const entry = resolveRealPath(gitDirectory);
    const backLink = readGitFile(join(entry, 'gitdir'));
    if (!backLink || !isWorktreeEntry(entry)) return undefined;
    const listedRoot = dirname(resolve(entry, backLink));
    if (listedRoot !== root && resolveRealPath(listedRoot) !== root) return undefined;
    const repository = dirname(dirname(entry));
    if (basename(repository) === '.git') return dirname(repository);
    // Otherwise any directory in a project's `worktrees/` could pose as an entry of a bare repository.
    return tryStat(join(repository, 'HEAD'))?.isFile() ? repository : undefined;
  } catch {
    return undefined;
  }
}
