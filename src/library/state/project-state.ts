// The state as a project's lesson sees it: relative to that project, and confined to it until it is trusted.
import { join } from 'node:path';
import { findProjectDirectory, listOwnProjectPaths } from '../../home/locate-file.ts';
import { isInside, resolveRealPath } from '../../home/paths.ts';
import type { Project } from '../../home/projects.ts';
import { isTrusted } from '../../home/trust.ts';
import type { StateProvider } from '../../match/state.ts';

/** `projects` are those that have the lesson: more than one if nested projects have identical copies. */
export function createProjectState(state: StateProvider, projects: Project[]): StateProvider {
  const hasTrust = projects.some(({ home }) => isTrusted(home));
  const isReadable = (root: string, path: string): boolean =>
    hasTrust || isInside(resolveRealPath(join(root, path)), resolveRealPath(root));
  const assertReadable = (root: string, path: string): void => {
    if (!isReadable(root, path))
      throw new Error(`${path} is outside the project, which is not trusted until \`lessons sync\` runs in it`);
  };
  return {
    ...state,
    listProjectPaths: (path) => listOwnProjectPaths(projects, path),
    getBaseDirectory: (directory) => findProjectDirectory(projects, directory) ?? state.getRoot(directory),
    async findPaths(root, glob) {
      // The part before the first wildcard is checked first, so that the error does not reveal whether a file exists.
      assertReadable(root, glob.replace(/[^/]*[*?[{(!\\].*/s, ''));
      return (await state.findPaths(root, glob)).filter((path) => isReadable(root, path));
    },
    readFile(root, path) {
      assertReadable(root, path);
      return state.readFile(root, path);
    },
  };
}
