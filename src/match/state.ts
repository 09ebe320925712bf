// The state that `when` reads. The caller supplies it, because the matcher also runs in a browser.
import type { ExampleState, When } from '../format/generated/lesson.ts';
import { containsPath } from './paths.ts';
import type { RegexSearch } from './search-text.ts';

/** Each method throws if the state cannot be read. `directory` is absolute, and might not exist. */
export interface StateProvider {
  /** Returns the absolute `path` relative to each working tree of the project that holds it. */
  listProjectPaths?(path: string): string[];
  /** The working directory for an observation that has none. */
  cwd: string;
  getOperatingSystem(): string;
  /** Returns the root of the project that contains `directory`. */
  getRoot(directory: string): string;
  /** Returns the directory at which the globs of `when.cwd` and `when.file` start. Defaults to `getRoot`. */
  getBaseDirectory?(directory: string): string;
  /** Returns undefined outside a repository, and for a detached HEAD. */
  getBranch(directory: string): Promise<string | undefined>;
  isDirty(directory: string): Promise<boolean>;
  /** Returns the files and directories that match `glob`, relative to `root`. */
  findPaths(root: string, glob: string): Promise<string[]>;
  /** Returns undefined for a directory. */
  readFile(root: string, path: string): string | undefined;
}

export type StateLoader = () => StateProvider | Promise<StateProvider>;

export interface WhenContext {
  loadState: StateLoader;
  search: RegexSearch;
  /** For a guard, state that cannot be read counts as matching. */
  isGuard: boolean;
}

export const listFileConditions = ({ file = [] }: When): { path: string; contains?: string }[] =>
  file.map((entry) => (typeof entry === 'string' ? { path: entry } : { path: '', ...entry }));

export const EXAMPLE_ROOT = '/project';

export async function compileGlob(glob: string): Promise<RegExp> {
  const { default: picomatch } = await import('picomatch');
  return picomatch.makeRe(glob, { dot: true, windows: false });
}

export const getExampleDirectory = ({ cwd }: ExampleState = {}, root = EXAMPLE_ROOT): string =>
  cwd?.startsWith('/') ? cwd : `${root}/${cwd ?? ''}`.replace(/\/\.?$/, '');

export function listExampleFiles(files: NonNullable<ExampleState['files']>): { path?: string; content?: string }[] {
  return Array.isArray(files)
    ? files.map((file) => (typeof file === 'string' ? { path: file } : file))
    : Object.entries(files).map(([path, content]) => ({ path, content }));
}

/**
 * A key that `state` omits cannot be read, except `cwd`, which defaults to the project root. If `root` is given, a
 * directory outside it is empty and in no repository. Otherwise `state` describes every directory.
 */
export function createExampleState(state: ExampleState = {}, root?: string): StateProvider {
  const isOutside = (directory: string): boolean => root !== undefined && !containsPath(root, directory);
  const getValue = <Key extends keyof ExampleState>(key: Key): NonNullable<ExampleState[Key]> => {
    const value = state[key];
    if (value === undefined) throw new Error(`\`state.${key}\` is not given`);
    return value;
  };
  return {
    cwd: getExampleDirectory(state, root),
    getOperatingSystem: () => getValue('os'),
    getRoot: (directory) => (isOutside(directory) ? directory : (root ?? EXAMPLE_ROOT)),
    getBranch: async (directory) => (isOutside(directory) ? undefined : getValue('branch')),
    async isDirty(directory) {
      if (isOutside(directory)) throw new Error(`${directory} is not in a git repository`);
      return getValue('dirty');
    },
    async findPaths(directory, glob) {
      if (isOutside(directory)) return [];
      const regex = await compileGlob(glob);
      const listWithAncestors = (path: string): string[] =>
        path.split('/').map((_, index, names) => names.slice(0, index + 1).join('/'));
      return listExampleFiles(getValue('files'))
        .flatMap(({ path = '' }) => listWithAncestors(path))
        .filter((path) => regex.test(path));
    },
    readFile: (_, path) => listExampleFiles(getValue('files')).find((file) => file.path === path)?.content,
  };
}
