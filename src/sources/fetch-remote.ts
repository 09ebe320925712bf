// Selects the transport of a remote source.
import { join } from 'node:path';
import { hasCode, LessonsError } from '../format/errors.ts';
import { type Connection, resolveConnection } from './connection.ts';
import { fetchGit } from './git/fetch-git.ts';
import { createHttpRemote } from './git/http-remote.ts';
import { HttpClient } from './http/client.ts';
import { requiresGitProgram } from './http/requires-git.ts';
import type { FetchOptions, FetchResult, Source } from './source.ts';
import { readRecord } from './store.ts';
import { encodePath } from './web-url.ts';

type Attempt = () => Promise<FetchResult>;

export async function fetchRemote(source: Source, options: FetchOptions): Promise<FetchResult> {
  const connection = await resolveConnection(source, options);
  const { kind, address } = connection;
  if (kind === 'file' || kind === 'directory')
    return (await import('./directory/fetch-local.ts')).fetchLocal({ ...source, kind: 'file', address }, options);
  const client = kind === 'http' && !options.offline ? new HttpClient(connection) : undefined;
  const isRepository = kind !== 'http' || source.ref || source.address.endsWith('.git');
  const fetchResult = source.tree ? fetchTreeUrl : isRepository ? fetchRepository : fetchUnknownKind;
  let result: FetchResult | undefined;
  try {
    result = await fetchResult(source, connection, client, options);
    return result === 'unchanged' ? result : { ...result, close: () => client?.close() };
  } finally {
    if (typeof result !== 'object') client?.close();
  }
}

/** If the repository `/a/b` does not exist, `/a/b/tree/c` may be the repository `c` in a group named `tree`. */
async function fetchTreeUrl(
  source: Source,
  connection: Connection,
  client: HttpClient | undefined,
  options: FetchOptions,
): Promise<FetchResult> {
  const cloneUrl = source.text.replace(/#.*/, '');
  const fetchAsCloneUrl: Attempt = () => {
    const address = connection.address + cloneUrl.slice(source.address.length);
    return fetchRepository(
      { ...source, address: cloneUrl, tree: undefined },
      { ...connection, address },
      client,
      options,
    );
  };
  if (['git', 'repository'].some((directory) => hasState(options.store, directory, cloneUrl))) return fetchAsCloneUrl();
  return fetchRepository(source, connection, client, options).catch((error) => {
    if (cloneUrl.includes('/-/') || !hasCode(error, 'not-found')) throw error;
    return fetchAsCloneUrl().catch(() => Promise.reject(error));
  });
}

const hasState = (store: string, directory: string, address: string): boolean =>
  readRecord(join(store, directory, 'state'), address) !== undefined;

/** Uses isomorphic-git for plain http and https, and the git executable for everything else. */
async function fetchRepository(
  source: Source,
  connection: Connection,
  client: HttpClient | undefined,
  options: FetchOptions,
): Promise<FetchResult> {
  const fetchBuiltIn: Attempt = () => fetchGit(source, client && createHttpRemote(connection.address, client), options);
  const fetchWithProgram: Attempt = async () =>
    (await import('./git-program/fetch-with-git.ts')).fetchWithGit(source, connection, options);
  const usedProgram = hasState(options.store, 'repository', source.address);
  if (options.offline) return usedProgram ? fetchWithProgram() : fetchBuiltIn();
  if (connection.kind !== 'http') {
    // A pinned commit may be in the isomorphic-git store, which is read without a connection.
    if (usedProgram || !options.commit) return fetchWithProgram();
    return fetchGit(source, undefined, options).catch((error) =>
      hasCode(error, 'offline') ? fetchWithProgram() : Promise.reject(error),
    );
  }
  if (usedProgram || (await requiresGitProgram(connection)))
    return fetchWithProgram().catch((error) => (hasCode(error, 'no-git') ? fetchBuiltIn() : Promise.reject(error)));
  return fetchBuiltIn().catch((error) => {
    // Git also uses the system's CA certificates, and supports more proxy authentication schemes.
    if (!hasCode(error, 'unsupported', 'certificate', 'proxy')) throw error;
    return fetchWithProgram().catch((gitError) => {
      throw hasCode(gitError, 'no-git', error.code) ? error : gitError;
    });
  });
}

/** An http URL is a git repository, a static build or a site with skills. Tries the kind of the previous fetch first. */
async function fetchUnknownKind(
  source: Source,
  connection: Connection,
  client: HttpClient | undefined,
  options: FetchOptions,
): Promise<FetchResult> {
  const baseUrl = source.path ? `${connection.address}/${encodePath(source.path)}` : connection.address;
  const fetchAsGit: Attempt = () => fetchRepository(source, connection, client, options);
  const fetchAsBuild: Attempt = async () =>
    (await import('./static/fetch-static.ts')).fetchStatic(baseUrl, client, options);
  const fetchAsSite: Attempt = async () =>
    (await import('./discovery/fetch-site.ts')).fetchSite(baseUrl, client, options);
  // A build never falls back to the site beside it, which has the skills but not the lessons.
  const attempts = hasState(options.store, 'static', baseUrl)
    ? [fetchAsBuild, fetchAsGit]
    : hasState(options.store, 'discovery', baseUrl)
      ? [fetchAsSite, fetchAsGit, fetchAsBuild]
      : [fetchAsGit, fetchAsBuild, fetchAsSite];
  const errors: LessonsError[] = [];
  for (const attempt of attempts) {
    try {
      return await attempt();
    } catch (error) {
      // A site's manifest.json is often a web app manifest or an HTML page.
      const isOtherManifest =
        attempt === fetchAsBuild && attempts.at(-1) === fetchAsSite && hasCode(error, 'bad-manifest');
      if (!isOtherManifest && !hasCode(error, 'not-found', 'forbidden', 'refused', 'empty-repository')) throw error;
      errors.push(error as LessonsError);
    }
  }
  const [cause] = errors as [LessonsError];
  const message = `${source.address} is not a git repository, a build or a site with skills: ${cause.message}`;
  throw (
    errors.find((error) => !hasCode(error, 'not-found')) ??
    new LessonsError('not-found', message, { hint: cause.hint, cause })
  );
}
