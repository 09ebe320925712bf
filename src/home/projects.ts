// The projects that apply in a working directory: the nearest one, those that enclose it, and for each one in a linked
// worktree, its counterpart in the main checkout.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { getProjectHome, type Home, type Workspace } from './paths.ts';
import { tryStat } from './read-file.ts';
import { type GitLayout, readGitLayout } from './worktree.ts';

export interface Project {
  home: Home;
  /** The layout of the working tree that contains `home`. */
  git?: GitLayout;
  /** The same directory in the main checkout, if `home` is in a linked worktree. */
  main?: Home;
}

export const isProjectRoot = (directory: string): boolean =>
  existsSync(join(directory, '.git')) || existsSync(join(directory, '.agents'));

/** Returns `directory` and its ancestors, nearest first, up to but excluding `end`. */
export function listAncestors(directory: string, end?: string): string[] {
  if (directory === end) return [];
  return [directory, ...(directory === dirname(directory) ? [] : listAncestors(dirname(directory), end))];
}

/** Returns the layout of the working tree that contains `root`, and the counterpart of `root` in its main checkout. */
export function locateInRepository(root: string, userRoot?: string): { git?: GitLayout; mainRoot?: string } {
  const top = listAncestors(root, userRoot).find((directory) => existsSync(join(directory, '.git')));
  if (top === undefined) return {};
  const git = readGitLayout(top);
  const mainRoot = git.mainRoot && join(git.mainRoot, relative(top, root));
  return { git, mainRoot: mainRoot === userRoot ? undefined : mainRoot };
}

const projectsByWorkspace = new WeakMap<Workspace, Project[]>();

/** Returns the projects of `workspace`, nearest first. */
export function listProjects(workspace: Workspace): Project[] {
  const projects = projectsByWorkspace.get(workspace) ?? findProjects(workspace);
  projectsByWorkspace.set(workspace, projects);
  return projects;
}

function findProjects({ project, user }: Workspace): Project[] {
  if (!project) return [];
  const projects: Project[] = [];
  for (const root of listAncestors(project.root, user.root)) {
    const isListed = projects.some(({ main }) => main?.root === root);
    if (root !== project.root && (isListed || !isProjectRoot(root) || !hasSameOwner(root, project.root))) continue;
    const { git, mainRoot } = locateInRepository(root, user.root);
    projects.push({
      home: getProjectHome(user, root),
      git,
      main: mainRoot ? getProjectHome(user, mainRoot) : undefined,
    });
  }
  return projects;
}

/** Another user's `/tmp/.agents` must not apply to every project below it. */
function hasSameOwner(enclosingRoot: string, root: string): boolean {
  const owners = [process.getuid?.(), tryStat(root)?.uid];
  return ['.git', '.agents'].every((name) => {
    const stats = tryStat(join(enclosingRoot, name));
    return !stats || owners.includes(stats.uid);
  });
}

/** Returns the home of each project, followed by that of its main checkout. */
export function listProjectHomes(workspace: Workspace): Home[] {
  return listProjects(workspace).flatMap(({ home, main }) => (main ? [home, main] : [home]));
}
