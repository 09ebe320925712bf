// Reads the state of this machine for `when`. One provider serves one event, and caches what it reads.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listProjectPaths } from '../../home/locate-file.ts';
import { isInside, resolveWorkspace, type Workspace } from '../../home/paths.ts';
import { readText, tryStat } from '../../home/read-file.ts';
import type { StateProvider } from '../../match/state.ts';
import { findWorkingTreeRoot, isRepositoryDirty, readBranch } from './repository.ts';

/** For all state of one event. Hosts kill a hook after 10 seconds and then run the call. */
const STATE_TIMEOUT_MS = 3000;
const OS_NAMES: Record<string, string> = { darwin: 'macos', win32: 'windows' };

export function createLocalState(workspace: Workspace): StateProvider {
  const { cwd, user } = workspace;
  const deadline = Date.now() + STATE_TIMEOUT_MS;
  const cache = new Map<string, Promise<unknown>>();
  const readOnce = <T>(key: string, read: () => Promise<T>): Promise<T> => {
    if (!cache.has(key)) cache.set(key, read());
    return cache.get(key) as Promise<T>;
  };
  return {
    cwd,
    listProjectPaths: (path) => listProjectPaths(workspace, path),
    getOperatingSystem: () => OS_NAMES[process.platform] ?? process.platform,
    getRoot: (directory) =>
      resolveWorkspace({ cwd: directory, userFolder: user.root }).project?.root ??
      (isInside(directory, cwd) ? cwd : directory),
    async getBranch(directory) {
      const root = findWorkingTreeRoot(directory);
      return root === undefined ? undefined : readBranch(root, deadline);
    },
    async isDirty(directory) {
      const root = findWorkingTreeRoot(directory);
      if (root === undefined) throw new Error(`${directory} is not in a git repository`);
      return readOnce(`dirty ${root}`, () => isRepositoryDirty(root, deadline));
    },
    findPaths: (root, glob) => readOnce(`glob ${root} ${glob}`, () => findPaths(root, glob, deadline)),
    readFile: (root, path) => (tryStat(join(root, path))?.isFile() ? readText(join(root, path)) : undefined),
  };
}

async function findPaths(root: string, pattern: string, deadline: number): Promise<string[]> {
  if (pattern.split('/').includes('..')) return [];
  if (!/[*?[{(!\\]/.test(pattern)) return existsSync(join(root, pattern)) ? [pattern] : [];
  const { glob } = await import('tinyglobby');
  const signal = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
  const ignore = ['.git', 'node_modules'].filter((name) => !pattern.includes(name)).map((name) => `**/${name}/**`);
  const options = { dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false };
  const paths = await glob(pattern, { ...options, cwd: root, ignore, signal });
  signal.throwIfAborted();
  return paths;
}
