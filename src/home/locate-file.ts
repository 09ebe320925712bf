// Finds the directories that a relative path glob is resolved against for one file.
import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { resolveRealPath, type Workspace } from './paths.ts';
import { isProjectRoot, listAncestors, listProjectHomes, locateInRepository, type Project } from './projects.ts';
import { readGitLayout } from './worktree.ts';

/**
 * Returns the absolute `path`, as written and with symlinks resolved, relative to each working tree or project that
 * holds it. The list ends at a linked worktree, so that a glob for `.claude/` does not match all of its files. It is
 * empty for a file outside the workspace's projects and their worktrees.
 */
export function listProjectPaths(workspace: Workspace, path: string): string[] {
  const projectRoots = listProjectHomes(workspace).map(({ root }) => root);
  return listRelativePaths(path, (file) => listRoots(file, projectRoots));
}

/** Like `listProjectPaths`, but relative only to `projects` and their worktrees. */
export function listOwnProjectPaths(projects: Project[], path: string): string[] {
  return listRelativePaths(path, (file) =>
    projects.flatMap((project) => findProjectDirectory([project], dirname(file)) ?? []),
  );
}

/** Returns the nearest directory at or above `path` that is the root of one of `projects`, in any of its working trees. */
export function findProjectDirectory(projects: Project[], path: string): string | undefined {
  const roots = projects.flatMap(({ home, main }) => (main ? [home.root, main.root] : [home.root]));
  return listAncestors(path).find((directory) => {
    if (!isProjectRoot(directory)) return roots.includes(directory);
    const realDirectory = resolveRealPath(directory);
    return roots.includes(realDirectory) || roots.includes(locateInRepository(realDirectory).mainRoot ?? '');
  });
}

function listRelativePaths(path: string, listBaseDirectories: (file: string) => string[]): string[] {
  // A shell line's undetermined text is a NUL character, which the file system rejects.
  const knownPath = path.replaceAll('\0', '\uFFFD');
  try {
    return [...new Set([knownPath, resolveRealPath(knownPath)])].flatMap((file) =>
      listBaseDirectories(file).map((root) => relative(root, file).replaceAll(sep, '/').replaceAll('\uFFFD', '\0')),
    );
  } catch {
    // A path that cannot be resolved is matched as it was written.
    return [];
  }
}

function listRoots(file: string, projectRoots: string[]): string[] {
  const roots: string[] = [];
  let isInProject = false;
  for (const directory of listAncestors(dirname(file)).filter(isProjectRoot)) {
    const realDirectory = resolveRealPath(directory);
    const isProject = projectRoots.includes(realDirectory);
    if (!isProject && !existsSync(join(directory, '.git'))) continue;
    const { mainRoot } = readGitLayout(realDirectory);
    roots.push(directory);
    isInProject ||= isProject || projectRoots.includes(mainRoot ?? '');
    if (mainRoot && isInProject) break;
  }
  return isInProject ? roots : [];
}
