import { readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import timers, { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { limits } from '../../src/format/limits.ts';
import { getHostTokens } from '../../src/sources/http/auth.ts';
import { resolveRoute } from '../../src/sources/http/route.ts';
import { createFixtureDirectory, readFiles } from '../support/files.ts';
import { commitFiles } from '../support/git.ts';
import { startHttpServer } from '../support/git-server.ts';
import { captureError, createClient, serveRepository, stopAfterTest, stubGitConfig } from './fetch-helpers.ts';

// Runs the retry backoff 20 times faster.
beforeAll(() => {
  const originalSetTimeout = timers.setTimeout;
  const spy = vi.spyOn(timers, 'setTimeout').mockImplementation((ms) => originalSetTimeout(ms / 20));
  syncBuiltinESMExports();
  return () => {
    spy.mockRestore();
    syncBuiltinESMExports();
  };
});

afterEach(() => vi.unstubAllEnvs());

const FILES = { a: 'A' };
const createCredentialHelper = (password) => `!f() { echo username=me; echo password=${password}; }; f`;

test.each([
  ['https://github.com/a/b', { GITHUB_TOKEN: 't', GH_TOKEN: 'u', GITLAB_TOKEN: 'v' }, ['GH_TOKEN', 'GITHUB_TOKEN']],
  ['https://gitlab.com/a/b', { GITHUB_TOKEN: 't', GITLAB_TOKEN: 'v', LESSONS_TOKEN: 'w' }, ['GITLAB_TOKEN']],
  ['http://github.com/a/b', { GITHUB_TOKEN: 't' }, []],
  ['https://github.com:8443/a/b', { GITHUB_TOKEN: 't' }, []],
  ['https://github.com.example.com/a/b', { GITHUB_TOKEN: 't' }, []],
  ['https://github.com@example.com/a/b', { GITHUB_TOKEN: 't' }, []],
  ['https://github.com/a/b', { GITHUB_TOKEN: 't', GITHUB_SERVER_URL: 'https://git.example.com' }, []],
  ['https://gitlab.com/a/b', { GITLAB_TOKEN: 't', GITLAB_HOST: 'git.example.com' }, []],
  ['https://git.example.com/a', { GITLAB_TOKEN: 't', GITLAB_HOST: 'git.example.com' }, ['GITLAB_TOKEN']],
  ['https://example.com/a', { LESSONS_TOKEN: 't', LESSONS_TOKEN_HOST: 'Example.com' }, ['LESSONS_TOKEN']],
  ['https://a.example.com/a', { LESSONS_TOKEN: 't', LESSONS_TOKEN_HOST: 'example.com' }, []],
  ['http://example.com/a', { LESSONS_TOKEN: 't', LESSONS_TOKEN_HOST: 'example.com' }, []],
  ['http://example.com/a', { LESSONS_TOKEN: 't', LESSONS_TOKEN_HOST: 'http://example.com' }, ['LESSONS_TOKEN']],
])('%s with %j gets %j', (url, env, expected) => {
  expect(getHostTokens(new URL(url), env).map((login) => login.from)).toEqual(expected);
});

test('credentials in a URL are used, and never stored or shown', async () => {
  const { url } = await serveRepository(FILES, { login: 'me:s3cret/@' });
  const client = createClient();
  expect(await client.fetchFiles(url.replace('//', '//me:s3cret%2F%40@'))).toEqual(FILES);
  expect(JSON.stringify(readFiles(client.store))).not.toMatch(new RegExp(`s3cret|${btoa('me:s3cret')}`));
  expect(await captureError(client.fetch(url))).toMatchObject({
    code: 'auth',
    message: expect.stringMatching(/needs cred/),
  });
  const { code, message, hint } = await captureError(client.fetch(url.replace('//', '//me:s3cret@')));
  expect([code, message]).toEqual(['auth', `${url} refused the credentials from the URL (HTTP 401 Unauthorized)`]);
  expect(hint).not.toContain('s3cret');
});

test('a token is sent only to its bound host, and a stale one does not block a public repository', async () => {
  const own = await serveRepository(FILES, { login: 'x-access-token:s3cret' });
  const other = await serveRepository(FILES);
  for (const name of ['LESSONS_TOKEN', 'GITHUB_TOKEN', 'GITLAB_TOKEN']) vi.stubEnv(name, 's3cret\n');
  vi.stubEnv('LESSONS_TOKEN_HOST', own.server.address);
  expect(await createClient().fetchFiles(own.url)).toEqual(FILES);
  expect(await createClient().fetchFiles(other.url)).toEqual(FILES);
  expect(other.server.requests.filter((request) => request.authorization)).toEqual([]);

  vi.stubEnv('LESSONS_TOKEN_HOST', other.server.address);
  other.server.intercept = (request, response) => request.headers.authorization && response.writeHead(401).end();
  expect(await createClient().fetchFiles(other.url)).toEqual(FILES);
});

test('a redirect is followed, and credentials are not forwarded to another host', async () => {
  const { server, url } = await serveRepository(FILES);
  const old = await stopAfterTest(
    startHttpServer((request, response) => response.writeHead(301, { location: server.url + request.url }).end()),
  );
  vi.stubEnv('LESSONS_TOKEN', 's3cret');
  vi.stubEnv('LESSONS_TOKEN_HOST', old.host);
  expect(await createClient().fetchFiles(url.replace(server.address, `me:input@${old.host}`))).toEqual(FILES);
  expect(await createClient().fetchFiles(url.replace(server.address, old.host))).toEqual(FILES);
  expect(server.requests.filter((request) => request.authorization)).toEqual([]);
});

test('a private repository that has moved gets the credentials of its new host', async () => {
  const { server, url } = await serveRepository(FILES, { login: 'me:new' });
  const old = await stopAfterTest(
    startHttpServer((request, response) => response.writeHead(301, { location: server.url + request.url }).end()),
  );
  const input = url.replace(server.address, `me:old@${old.host}`);
  expect((await captureError(createClient().fetch(input))).hint).toContain(`LESSONS_TOKEN_HOST=${server.url}`);
  stubGitConfig({ [`credential.${server.url}.helper`]: createCredentialHelper('new') });
  expect(await createClient().fetchFiles(input)).toEqual(FILES);
  expect(server.requests.map((request) => request.authorization)).not.toContain(`Basic ${btoa('me:old')}`);
});

test('a forge token without access to the repository falls back to the credential helper', async () => {
  const { server, url } = await serveRepository(FILES, { login: 'me:right' });
  server.intercept = ({ headers }, response) =>
    headers.authorization === `Basic ${btoa('x-access-token:narrow')}` && response.writeHead(404).end();
  vi.stubEnv('GITHUB_SERVER_URL', server.url);
  vi.stubEnv('GITHUB_TOKEN', 'narrow');
  expect((await captureError(createClient().fetch(url))).message).toMatch(
    /gives no access to the credentials from GITHUB_TOKEN/,
  );
  stubGitConfig({ 'credential.helper': createCredentialHelper('right') });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test("git's credential helper is queried once and then told to store or erase", async () => {
  const { url, server } = await serveRepository(FILES, { login: 'me:right' });
  const dir = createFixtureDirectory({ log: '' });
  const log = join(dir, 'log').replaceAll('\\', '/');
  const respond = (password) =>
    stubGitConfig({
      'credential.helper': `!f() { echo $1 >> '${log}'; echo username=me; echo password=${password}; }; f`,
    });
  respond('right');
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  respond('wrong');
  server.requests.length = 0;
  expect((await captureError(createClient().fetch(url))).message).toMatch(
    /refused the credentials from git's credential helper/,
  );
  expect(server.requests).toHaveLength(2);
  expect(readFileSync(log, 'utf8').split('\n')).toEqual(['get', 'store', 'get', 'erase', '']);
});

test('a hanging credential helper times out', async () => {
  const { url } = await serveRepository(FILES, { login: 'me:me' });
  vi.stubEnv('LESSONS_TIMEOUT', '0.2');
  stubGitConfig({ 'credential.helper': '!f() { sleep 4; echo username=me; echo password=me; }; f' });
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'auth' });
});

test("git's insteadOf applies, to another server or to a local path", async () => {
  const { server, url } = await serveRepository({ ...FILES, 'kit/b': 'B' });
  const alias = url.replace('/team/', '/alias/');
  for (const base of [`${server.url}/team/`, `${server.root}/team/`]) {
    stubGitConfig({ [`url.${base}.insteadOf`]: `${server.url}/alias/` });
    const urlWithoutSuffix = alias.replace(/\.git$/, '');
    for (const source of [alias, urlWithoutSuffix])
      expect(await createClient().fetchFiles(source)).toEqual({ ...FILES, 'kit/b': 'B' });
    expect(await createClient().fetchFiles(`${urlWithoutSuffix}/tree/main/kit`)).toEqual({ b: 'B' });
  }
});

test('a transient error is retried', async () => {
  const { url, server } = await serveRepository(FILES);
  const faults = {
    1: (response) => response.writeHead(503).end(),
    3: (response) => response.writeHead(200, { 'content-length': 999 }).write('0008', () => response.destroy()),
  };
  server.intercept = (_, response) => faults[server.requests.length]?.(response) !== undefined;
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  expect(server.requests).toHaveLength(4);
});

test('a cancelled download is not retried', async () => {
  const { url, dir, push, server } = await serveRepository(FILES);
  const index = commitFiles(dir);
  push('main:lessons-index');
  const posts = [];
  server.intercept = (request, response) =>
    request.method === 'POST' &&
    request.once('data', (body) => {
      if (posts.push({ body, response }) === 2)
        posts
          .find((post) => !post.body.includes(index))
          .response.writeHead(403)
          .end();
    });
  expect(await captureError(createClient().fetch(url, { expectsPrebuilt: true }))).toMatchObject({ code: 'forbidden' });
  await sleep(2000); // Ten times the first retry delay.
  expect(server.requests).toHaveLength(3);
});

test.each([
  ['server-error', 3, (response) => response.writeHead(500).end()],
  ['server-error', 1, (response) => response.writeHead(429, { 'retry-after': 3600 }).end()],
  ['cut-off', 3, (response) => response.destroy()],
  ['not-found', 1, (response) => response.writeHead(404).end()],
  ['not-found', 1, (response) => response.end('<html>Sign in')],
  ['forbidden', 1, (response) => response.writeHead(403).end()],
  ['bad-redirect', 6, (response) => response.writeHead(302, { location: '/again' }).end()],
  ['bad-redirect', 1, (response) => response.writeHead(302, { location: 'file:///a' }).end()],
  ['too-large', 1, (response) => response.writeHead(200, { 'content-length': limits.downloadBytes + 1 }).write('0')],
  ['timeout', 1, () => {}],
  ['timeout', 1, (response) => response.write('001e')],
])('a persistent error is reported as %s after %i requests', async (code, expectedCount, respond) => {
  let requestCount = 0;
  const { url } = await stopAfterTest(
    startHttpServer((_, response) => {
      requestCount++;
      respond(response);
    }),
  );
  if (code === 'timeout') vi.stubEnv('LESSONS_TIMEOUT', '0.5');
  const error = await captureError(createClient().fetch(`${url}/a.git`));
  expect([error.code, requestCount]).toEqual([code, expectedCount]);
  expect(error.message).toContain(new URL(url).host);
});

test.each([
  [
    451,
    'text/plain',
    'Blocked by\n\u001b[31mpolicy',
    'refused',
    '(HTTP 451 Unavailable For Legal Reasons: Blocked by [31mpolicy)',
  ],
  [400, 'application/json', '{"message":"Use SSO"}', 'refused', '(HTTP 400 Bad Request: {"message":"Use SSO"})'],
  [410, 'text/html', '<h1>Gone', 'refused', '(HTTP 410 Gone)'],
  [403, 'text/plain', 'IP not allowed', 'forbidden', '(HTTP 403 Forbidden: IP not allowed)'],
  [401, 'text/plain', 'Token expired', 'auth', '(HTTP 401 Unauthorized: Token expired)'],
  [418, 'text/plain', 'x'.repeat(100_000), 'refused', "(HTTP 418 I'm a Teapot)"],
])("status %i is reported with the server's reason", async (status, type, body, code, expected) => {
  const { url } = await stopAfterTest(
    startHttpServer((_, response) => response.writeHead(status, { 'content-type': type }).end(body)),
  );
  expect(await captureError(createClient().fetch(`${url}/a`))).toMatchObject({
    code,
    message: expect.stringContaining(expected),
  });
});

test('a repository in a group named tree is fetched, with or without .git', async () => {
  const { server } = await serveRepository({});
  const { url } = server.host('acme/web/tree/kit', FILES);
  for (const source of [url, url.replace(/\.git$/, '')]) {
    const client = createClient();
    expect(await client.fetchFiles(source)).toEqual(FILES);
    expect(await client.fetchFiles(source, { offline: true })).toEqual(FILES);
  }
});

test('a refused connection is reported with the host', async () => {
  const { url, host, stop } = await startHttpServer(() => {});
  await stop();
  expect((await captureError(createClient().fetch(url))).message).toBe(
    `Cannot reach ${host}: the connection was refused`,
  );
});

test.each([
  ['*', 'https://git.example.com', true],
  ['example.com', 'https://git.example.com', true],
  ['other.test, .example.com', 'https://git.example.com', true],
  ['ample.com', 'https://git.example.com', false],
  ['git.example.com:443', 'https://git.example.com', true],
  ['git.example.com:8443', 'https://git.example.com', false],
  ['192.0.2.0/24', 'https://192.0.2.7', true],
  ['192.0.2.0/24,2001:db8::/32', 'https://[2001:db8::1]', true],
  ['192.0.2.0/29,192.0.2.0/99,a/b', 'https://192.0.2.9', false],
  ['192.0.2.0/24', 'https://git.example.com', false],
])('with NO_PROXY=%s, the route to %s is direct: %s', async (list, url, isDirect) => {
  vi.stubEnv('HTTPS_PROXY', 'proxy.example.com:3128');
  vi.stubEnv('NO_PROXY', list);
  expect((await resolveRoute(new URL(url), [])).proxy).toBe(isDirect ? undefined : 'proxy.example.com:3128');
});

test('an unescaped % in a proxy password is sent literally', async () => {
  const { url, server } = await serveRepository(FILES);
  const logins = new Set();
  server.intercept = ({ headers }) => void logins.add(headers['proxy-authorization']);
  vi.stubEnv('HTTP_PROXY', `http://me:100%sure%40@${server.address}`);
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  expect([...logins]).toEqual([`Basic ${btoa('me:100%sure@')}`]);
});
