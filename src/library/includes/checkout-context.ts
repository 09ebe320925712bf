import { join } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { withMutex } from '../../home/mutex.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../../home/paths.ts';
import { tryRunGit } from '../../sources/git/subprocess.ts';
import { parseSource, type Source } from '../../sources/source.ts';
import type { IncludeContext } from './load-includes.ts';

/** Calls `callback` with the context for the registry in `directory`, under the mutex of the user's include cache. */
export async function withCheckoutContext<T>(
  directory: string,
  options: WorkspaceOptions,
  callback: (context: IncludeContext) => Promise<T>,
): Promise<T> {
  const { user } = resolveWorkspace(options);
  const state = join(user.state, 'includes');
  const [source, alias] = [parseSource(directory, { base: directory }), await findRemoteSource(directory)];
  return withMutex({ ...user, state }, () => callback({ source, alias, storesDirectory: join(state, 'stores') }));
}

/** Returns the source under which subscribers know the checkout, so that a cycle is found before it is merged. */
async function findRemoteSource(cwd: string): Promise<Source | undefined> {
  const [url, path] = await Promise.all([
    tryRunGit(['config', 'remote.origin.url'], { cwd }),
    tryRunGit(['rev-parse', '--show-prefix'], { cwd }),
  ]);
  try {
    return url ? parseSource(url, { base: cwd, path }) : undefined;
  } catch (error) {
    if (hasCode(error, 'bad-source')) return undefined;
    throw error;
  }
}
