import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { fetchSource } from '../../src/sources/fetch.ts';
import { parseSource } from '../../src/sources/source.ts';
import { createTempDirectory } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';

/** Returns `byteCount` pseudo-random bytes as base64. */
export const generateIncompressibleText = (seed, byteCount) =>
  createHash('shake256', { outputLength: byteCount }).update(`${seed}`).digest('base64');

/** Returns every regular file of a snapshot as a map of path to text. */
export async function readSnapshotFiles({ files, read }) {
  const paths = [...files].filter(([, file]) => file.kind === 'file').map(([path]) => path);
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [path, Buffer.from(await read(path)).toString()])),
  );
}

/** Returns a client with its own store. `fetch` returns the result of `fetchSource`; `fetchFiles` reads every file. */
export function createClient(store = createTempDirectory()) {
  const fetch = async (input, { path, ...options } = {}) => {
    const fetched = await fetchSource(parseSource(input, { base: store, path }), { store, ...options });
    if (fetched !== 'unchanged') onTestFinished(() => fetched.close());
    return fetched;
  };
  return {
    store,
    fetch,
    fetchFiles: async (input, options) => readSnapshotFiles((await fetch(input, options)).snapshot),
  };
}

/** Awaits a server and stops it when the current test finishes. */
export async function stopAfterTest(serverPromise) {
  const server = await serverPromise;
  onTestFinished(() => server.stop());
  return server;
}

/** Starts a git server with one repository that contains `files`. */
export async function serveRepository(files, options) {
  const server = await stopAfterTest(startGitServer(options));
  return { server, ...server.host('team/notes', files) };
}

export const captureError = (promise) =>
  promise.then(
    () => ({ code: 'did not reject' }),
    (error) => error,
  );

/** Sets the user's git config to `settings` until `vi.unstubAllEnvs`. */
export function stubGitConfig(settings) {
  const dir = createTempDirectory();
  for (const [key, value] of Object.entries(settings)) execGit(dir, 'config', '--file', 'config', key, value);
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(dir, 'config'));
}
