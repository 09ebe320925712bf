import { createHash } from 'node:crypto';
import { afterEach, expect, test, vi } from 'vitest';
import { captureError, createClient, serveRepository, stopAfterTest, stubGitConfig } from '../sources/fetch-helpers.ts';
import { unpackDebianPackages } from './support/apt.ts';
import { createCertificate } from './support/certificate.ts';
import { findFreePort, startDaemon } from './support/daemon.ts';

afterEach(() => vi.unstubAllEnvs());

const FILES = { a: 'A' };

test('a client certificate comes from git settings or the environment', async () => {
  const [serverCertificate, { cert, certFile, keyFile }] = [createCertificate(), createCertificate()];
  const { url, server } = await serveRepository(FILES, { tls: { ...serverCertificate, requestCert: true, ca: cert } });
  vi.stubEnv('GIT_SSL_CAINFO', serverCertificate.certFile);
  expect(await captureError(createClient().fetch(url))).toBeInstanceOf(Error);
  stubGitConfig({ [`http.${server.url}.sslCert`]: certFile, [`http.${server.url}.sslKey`]: keyFile });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  stubGitConfig({});
  vi.stubEnv('GIT_SSL_CERT', certFile);
  vi.stubEnv('GIT_SSL_KEY', keyFile);
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('http.sslVerify=false is honored', async () => {
  const { url } = await serveRepository(FILES, { tls: createCertificate() });
  stubGitConfig({ 'http.sslVerify': 'false' });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('a SOCKS proxy is used, and its password is not reported', async () => {
  const { url } = await serveRepository(FILES);
  const port = await findFreePort();
  const args = ['-i', '127.0.0.1', '-p', `${port}`, '-u', 'me', '-P', 's3cret'];
  await stopAfterTest(startDaemon(port, 'microsocks', args, { env: unpackDebianPackages('microsocks').env }));
  vi.stubEnv('ALL_PROXY', `socks5://me:s3cret@127.0.0.1:${port}`);
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
  stubGitConfig({ 'http.proxy': `socks5h://me:wrong-s3cret@127.0.0.1:${port}` });
  expect(await captureError(createClient().fetch(url))).toMatchObject({
    code: 'proxy',
    message: expect.not.stringContaining('s3cret'),
  });
});

test('Digest authentication uses the credential helper', async () => {
  const { url, server } = await serveRepository(FILES);
  const computeMd5 = (text) => createHash('md5').update(text).digest('hex');
  server.intercept = ({ method, url: path, headers }, response) => {
    const expected = computeMd5(`${computeMd5('me:git:s3cret')}:1:${computeMd5(`${method}:${path}`)}`);
    const challenge = { 'www-authenticate': 'Digest realm="git", nonce="1"' };
    return !headers.authorization?.includes(expected) && response.writeHead(401, challenge).end();
  };
  stubGitConfig({ 'credential.helper': '!f() { echo username=me; echo password=s3cret; }; f' });
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test('a git:// URL is fetched', async () => {
  const { server } = await serveRepository(FILES);
  const port = await findFreePort();
  const args = ['daemon', '--export-all', '--listen=127.0.0.1', `--port=${port}`, `--base-path=${server.root}`];
  await stopAfterTest(startDaemon(port, 'git', args));
  expect(await createClient().fetchFiles(`git://127.0.0.1:${port}/team/notes.git`)).toEqual(FILES);
});
