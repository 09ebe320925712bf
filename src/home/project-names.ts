// The names that a lesson's `scope` is compared with.
import { basename, dirname, join } from 'node:path';
import type { Workspace } from './paths.ts';
import { listProjects, type Project } from './projects.ts';
import { tryStat } from './read-file.ts';
import { type GitLayout, readGitFile } from './worktree.ts';

/** Returns the directory name of each project, and `OWNER/NAME` and `NAME` of each of its git remotes. */
export function listProjectNames(workspace: Workspace): string[] {
  const projects = listProjects(workspace);
  if (projects.length === 0) return workspace.cwd === workspace.user.root ? [] : [basename(workspace.cwd)];
  return projects.flatMap((project) => [
    getDirectoryName(project),
    ...listRemotePaths(project.git).flatMap((segments) => segments.map((_, index) => segments.slice(index).join('/'))),
  ]);
}

/**
 * Returns the `scope` of a lesson that is learned in `workspace`: `OWNER/NAME` of the repository's remote, which every
 * clone shares, or else the directory name. Returns undefined in the user's root.
 */
export function getProjectName(workspace: Workspace): string | undefined {
  const [project] = listProjects(workspace);
  const isRepositoryRoot = project && tryStat(join(project.home.root, '.git'));
  const [segments] = isRepositoryRoot ? listRemotePaths(project.git) : [];
  return segments?.slice(-2).join('/') ?? listProjectNames(workspace)[0];
}

/** Hosts run agents in worktrees with temporary names, so a worktree has the name of its repository. */
function getDirectoryName({ home, git }: Project): string {
  if (!git || git.gitDirectory === git.commonDirectory || !tryStat(join(home.root, '.git'))) return basename(home.root);
  // A bare repository is `NAME.git`, or hidden in the directory of its worktrees, as `NAME/.bare`.
  const name = basename(git.commonDirectory);
  return name.startsWith('.') ? basename(dirname(git.commonDirectory)) : name.replace(/\.git$/, '');
}

/** Returns the path segments of the URL of each remote, with `origin` first. */
function listRemotePaths(git: GitLayout | undefined): string[][] {
  const sections = (git && readGitFile(join(git.commonDirectory, 'config')))?.split(/^[ \t]*\[/m) ?? [];
  const isOrigin = (section: string): number => Number(section.startsWith('remote "origin"'));
  return sections
    .filter((section) => /^remote[ \t]+"/i.test(section))
    .sort((a, b) => isOrigin(b) - isOrigin(a))
    .flatMap((section) => [...section.matchAll(/^[ \t]*url[ \t]*=[ \t]*"?([^"#;\r\n]+)/gim)])
    .map(([, url = '']) => parseRemotePath(url.trim()))
    .filter((segments) => segments.length > 0);
}

/** Drops the scheme, credentials, host and query. */
function parseRemotePath(url: string): string[] {
  const path = url.replace(/^[\w+]+:\/\/[^/]*|^[^/\\]{2,}:/, '').replace(/\?.*/, '');
  // Azure DevOps has `_git` between the project and the repository.
  return path
    .replace(/\.git[/\\]?$/, '')
    .split(/[/\\]/)
    .filter((segment) => !['', '.', '..', '_git'].includes(segment));
}
