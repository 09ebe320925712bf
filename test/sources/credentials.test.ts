import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createFixtureDirectory, readFiles } from '../support/files.ts';
import { startHttpServer } from '../support/git-server.ts';
import { captureError, createClient, serveRepository, stopAfterTest, stubGitConfig } from './fetch-helpers.ts';

afterEach(() => vi.unstubAllEnvs());

const FILES = { a: 'A' };
const createFile = (content) => join(createFixtureDirectory({ file: content }), 'file').replaceAll('\\', '/');

test('.netrc supplies the login', async () => {
  const { url } = await serveRepository(FILES, { login: 'me:s3cret' });
  vi.stubEnv('HOME', createFixtureDirectory({ '.netrc': 'machine 127.0.0.1 login me password s3cret\n' }));
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('http.cookieFile supplies a cookie', async () => {
  const { url, server } = await serveRepository(FILES);
  server.intercept = ({ headers }, response) => headers.cookie !== 'session=s3cret' && response.writeHead(403).end();
  stubGitConfig({ 'http.cookieFile': createFile('127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\ts3cret\n') });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('http.extraHeader is sent to its host, and neither it nor a token follows a redirect to another', async () => {
  const { url, server } = await serveRepository(FILES);
  const forwardedHeaders = [];
  server.intercept = ({ headers }) => void forwardedHeaders.push(headers['private-token'], headers.authorization);
  const oldServer = await stopAfterTest(
    startHttpServer(({ headers, url: path }, response) => {
      const isAuthorized = headers['private-token'] === 's3cret' && headers.authorization;
      response.writeHead(isAuthorized ? 301 : 401, { location: server.url + path, 'www-authenticate': 'Basic' }).end();
    }),
  );
  stubGitConfig({ [`http.${oldServer.url}.extraHeader`]: 'Private-Token: s3cret' });
  vi.stubEnv('LESSONS_TOKEN', 's3cret');
  vi.stubEnv('LESSONS_TOKEN_HOST', oldServer.host);
  expect(await createClient().fetchFiles(url.replace(server.address, oldServer.host))).toEqual(FILES);
  expect(new Set(forwardedHeaders)).toEqual(new Set([undefined]));
});

test.skipIf(process.platform === 'win32')('git credential receives each WWW-Authenticate header', async () => {
  const { url, server } = await serveRepository(FILES);
  const challenges = ['Bearer authorization_uri="https://login.example.com/a"', 'Basic realm="git"'];
  server.intercept = (_, response) => response.writeHead(401, { 'www-authenticate': challenges }).end();
  // Git forwards these lines to helpers only since 2.41, so the test records git's own input.
  const git = execFileSync('which', ['git'], { encoding: 'utf8' }).trim();
  const directory = createFixtureDirectory({
    git: `#!/bin/sh\n[ $1 = credential ] && cat >"$0.input"\nexec '${git}' "$@"`,
  });
  vi.stubEnv('PATH', directory + delimiter + process.env.PATH);
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'auth' });
  expect(readFileSync(join(directory, 'git.input'), 'utf8')).toBe(
    `url=${url}\nwwwauth[]=${challenges[0]}\nwwwauth[]=${challenges[1]}\n\n`,
  );
});

describe.each([
  ['the built-in client', {}],
  ['the git executable', { 'http.extraHeader': 'X-Test: 1' }],
])('with %s', (_, settings) => {
  test('the user name of a URL selects the stored account on later fetches, and no password is erased', async () => {
    const { server, url } = await serveRepository(FILES, { login: 'work:two' });
    const accounts = ['home:one', 'work:two'].map((login) => `http://${login}@${server.address}\n`).join('');
    const file = createFile(accounts);
    const client = createClient();
    // The store helper moves the last used account to the top, so a first helper supplies the other one by default.
    const defaultAccount = `!f() { [ $1 = get ] && ! grep -q username= && printf 'username=home\\npassword=one\\n'; }; f`;
    stubGitConfig({
      ...settings,
      'credential.helper': defaultAccount,
      [`credential.${server.url}.helper`]: `store --file '${file}'`,
    });
    const { revision } = await client.fetch(url.replace('//', '//work@'));
    server.requests.length = 0;
    expect(await client.fetch(url, { known: revision })).toBe('unchanged');
    expect(new Set(server.requests.map((request) => request.authorization))).toEqual(
      new Set([undefined, `Basic ${btoa('work:two')}`]),
    );
    expect(
      readFileSync(file, 'utf8')
        .match(/\w+:\w+(?=@)/g)
        .sort(),
    ).toEqual(['home:one', 'work:two']);
  });

  test('a token given as the user name is used and never stored', async () => {
    const { url } = await serveRepository(FILES, { login: 's3cret:' });
    stubGitConfig(settings);
    const client = createClient();
    expect(await client.fetchFiles(url.replace('//', '//s3cret@'))).toEqual(FILES);
    expect(JSON.stringify(readFiles(client.store, 'latin1'))).not.toContain('s3cret');
  });

  test.skipIf(process.platform === 'win32')(
    'GIT_ASKPASS supplies the login, except in an unattended sync',
    async () => {
      const { url } = await serveRepository(FILES, { login: 'me:me' });
      stubGitConfig(settings);
      const askpass = createFile('#!/bin/sh\ntouch "$0.called"; echo me');
      vi.stubEnv('GIT_ASKPASS', askpass);
      expect(await captureError(createClient().fetch(url, { unattended: true }))).toMatchObject({ code: 'auth' });
      expect(existsSync(`${askpass}.called`)).toBe(false);
      expect(await createClient().fetchFiles(url)).toEqual(FILES);
    },
  );
});
