import { spawn } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { statSync, utimesSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { computeSha256 } from '../../src/format/digest.ts';
import { createBuildFiles, getExpectedContents } from '../sources/build-fixtures.ts';
import { captureError, createClient, serveRepository, stopAfterTest, stubGitConfig } from '../sources/fetch-helpers.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { startHttpServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { listChanges } from '../support/team.ts';
import { createUser, runProgram } from '../support/user.ts';
import { createCertificate } from './support/certificate.ts';
import { startNginx } from './support/nginx.ts';
import { startProxy } from './support/proxy.ts';

afterEach(() => vi.unstubAllEnvs());

const FILES = { a: 'A' };
const certificate = createCertificate();

/** Fetches in a child process, which must exit on its own. The child prints the file paths or the error code. */
function fetchInChildProcess(url, env) {
  const sourceModule = new URL('../../src/sources/source.ts', import.meta.url);
  const fetchModule = new URL('../../src/sources/fetch.ts', import.meta.url);
  const script = `const source = (await import('${sourceModule}')).parseSource(process.argv[1], { base: '.' });
    const fetched = await (await import('${fetchModule}')).fetchSource(source, { store: process.argv[2] }).catch((error) => error);
    console.log(fetched.code ?? [...fetched.snapshot.files.keys()].join());
    fetched.close?.();`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script, url, createTempDirectory()];
  return runProgram(process.execPath, args, { env: { ...process.env, ...env }, timeout: 20_000 });
}

test('a private CA is trusted only when configured for the host', async () => {
  const { url, server } = await serveRepository(FILES, { tls: certificate, login: 'me:s3cret' });
  vi.stubEnv('GIT_SSL_CAINFO', undefined);
  vi.stubEnv('LESSONS_TOKEN', 'me:s3cret');
  vi.stubEnv('LESSONS_TOKEN_HOST', server.address);
  stubGitConfig({ 'http.https://example.com.sslCAInfo': certificate.certFile });
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'certificate' });
  expect(server.requests).toEqual([]);

  stubGitConfig({ [`http.${server.url}.sslCAInfo`]: certificate.certFile });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  stubGitConfig({});
  expect(await fetchInChildProcess(url, { NODE_EXTRA_CA_CERTS: certificate.certFile })).toMatchObject({
    status: 0,
    stdout: 'a\n',
  });
  vi.stubEnv('GIT_SSL_CAINFO', certificate.certFile);
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('https never redirects to http', async () => {
  const plain = await serveRepository(FILES);
  const { url } = await stopAfterTest(
    startHttpServer((_, response) => response.writeHead(302, { location: plain.url }).end(), certificate),
  );
  vi.stubEnv('GIT_SSL_CAINFO', certificate.certFile);
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'bad-redirect' });
  expect(plain.server.requests).toEqual([]);
});

test("the proxy comes from the environment or from git's settings, and NO_PROXY overrides both", async () => {
  const secure = await serveRepository(FILES, { tls: certificate });
  const plain = await serveRepository(FILES);
  const proxy = await stopAfterTest(startProxy({ login: 'me:s3cret' }));
  const getFirstProxyRequest = async (url) => {
    const before = proxy.requests().length;
    expect(await createClient().fetchFiles(url)).toEqual(FILES);
    return proxy.requests().slice(before)[0];
  };
  vi.stubEnv('GIT_SSL_CAINFO', certificate.certFile);
  vi.stubEnv('HTTPS_PROXY', `me:s3cret@${proxy.host}`);
  expect(await getFirstProxyRequest(secure.url)).toBe(`CONNECT ${secure.server.address}`);
  expect(await getFirstProxyRequest(plain.url)).toBeUndefined();
  stubGitConfig({ 'http.proxy': `http://me:s3cret@${proxy.host}` });
  expect(await getFirstProxyRequest(plain.url)).toBe(`GET ${plain.url}/info/refs?service=git-upload-pack`);
  vi.stubEnv('NO_PROXY', 'example.com, 127.0.0.1');
  expect([await getFirstProxyRequest(plain.url), await getFirstProxyRequest(secure.url)]).toEqual([
    undefined,
    undefined,
  ]);
});

test('a proxy that refuses, is down or is unresponsive is reported without its password', async () => {
  const { url } = await serveRepository(FILES, { tls: certificate });
  const proxy = await stopAfterTest(startProxy({ login: 'me:other' }));
  vi.stubEnv('HTTPS_PROXY', `http://me:s3cret@${proxy.host}`);
  const refused = await captureError(createClient().fetch(url));
  await proxy.stop();
  const down = await captureError(createClient().fetch(url));
  expect([refused.code, down.code]).toEqual(['proxy', 'unreachable']);
  expect(down.message).toContain(`through the proxy ${proxy.host}`);
  expect(refused.message + down.message).not.toContain('s3cret');

  const unresponsiveProxy = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  onTestFinished(() => unresponsiveProxy.close());
  await once(unresponsiveProxy, 'listening');
  const env = { HTTPS_PROXY: `127.0.0.1:${unresponsiveProxy.address().port}`, LESSONS_TIMEOUT: '0.5' };
  expect(await fetchInChildProcess(url, env)).toMatchObject({ status: 0, stdout: 'timeout\n' });
});

test('a host with two addresses is reached although connecting takes a second', async () => {
  // While a stopped server's backlog is full, each new connection waits one second for the SYN retransmission.
  const script = `require('http').createServer((_, response) => response.writeHead(403).end())
    .listen({ host: '127.0.0.1', port: 0, backlog: 1 }, function () { console.log(this.address().port) })`;
  const slow = spawn(process.execPath, ['--eval', script]);
  onTestFinished(() => slow.kill('SIGKILL'));
  const port = Number((await once(slow.stdout, 'data')).join());
  const broken = createServer((socket) => socket.resetAndDestroy()).listen(port, '127.0.0.2');
  const reachedBroken = vi.fn();
  await once(broken.on('connection', reachedBroken), 'listening');
  onTestFinished(() => broken.close());
  slow.kill('SIGSTOP');
  await sleep(100);
  for (let queued = 0; queued < 2; queued++)
    await once(
      connect(port, '127.0.0.1').on('error', () => {}),
      'connect',
    );
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((_host, _options, callback) => {
    setTimeout(() => slow.kill('SIGCONT'), 500);
    callback(
      null,
      ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 })),
    );
  });
  onTestFinished(() => lookup.mockRestore());
  expect(await captureError(createClient().fetch(`http://localhost:${port}/a.git`))).toMatchObject({
    code: 'forbidden',
  });
  expect(reachedBroken).not.toHaveBeenCalled();
});

test('nginx serves a private build over TLS, and an update check is one conditional request', async () => {
  const root = createFixtureDirectory(createBuildFiles('one'));
  utimesSync(join(root, 'manifest.json'), 1000, 1000);
  const nginx = await stopAfterTest(startNginx(root, { certificate, login: 'me:s3cret' }));
  const client = createClient();
  vi.stubEnv('GIT_SSL_CAINFO', certificate.certFile);
  expect(await captureError(client.fetch(nginx.url))).toMatchObject({ code: 'auth' });
  vi.stubEnv('LESSONS_TOKEN', 'me:s3cret');
  vi.stubEnv('LESSONS_TOKEN_HOST', nginx.url);
  expect(await client.fetchFiles(nginx.url)).toEqual(getExpectedContents('one'));
  expect(await client.fetch(nginx.url, { known: computeSha256(createBuildFiles('one')['manifest.json']) })).toBe(
    'unchanged',
  );
  await expect
    .poll(() => nginx.log().slice(-2))
    .toEqual([expect.stringMatching(/^200 .content/), '304 /manifest.json']);

  // Uploads of one size within one second get the same ETag from nginx.
  for (const text of ['two', 'six', 'ten']) {
    writeFiles(root, createBuildFiles(text));
    expect(await client.fetchFiles(nginx.url)).toEqual(getExpectedContents(text));
  }
  await nginx.stop();
  expect(await captureError(client.fetch(nginx.url))).toMatchObject({ code: 'unreachable' });
  expect(await client.fetchFiles(nginx.url, { offline: true })).toEqual(getExpectedContents('ten'));
});

test('nginx sends only the changed parts of a large manifest', async () => {
  const lessons = Array.from({ length: 1200 }, (_, n) => [`lessons/l${n}.md`, renderLesson(`Lesson ${n}`)]);
  const [dir, outputDirectory] = [createFixtureDirectory(Object.fromEntries(lessons)), createTempDirectory()];
  const nginx = await stopAfterTest(startNginx(outputDirectory, { gzip: false }));
  const user = createUser();
  const buildAndSync = async () => {
    await user.lessons('build', dir, '--out', outputDirectory);
    return listChanges(await user.json('sync', nginx.url, '--name', 'team'));
  };
  await buildAndSync();
  const first = nginx.bytesSent();
  writeFiles(dir, { 'lessons/l7.md': renderLesson('Edited') });
  expect(await buildAndSync()).toEqual(['updated team:l7']);
  expect(nginx.log()).toContain('206 /manifest.json');
  expect(nginx.bytesSent() - first).toBeLessThan(statSync(join(outputDirectory, 'manifest.json')).size / 2);
});
