import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/format/limits.ts';
import { measureObjects } from '../../src/sources/git-program/run-transfer.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { startHttpServer } from '../support/git-server.ts';
import {
  captureError,
  createClient,
  generateIncompressibleText,
  serveRepository,
  stopAfterTest,
  stubGitConfig,
} from './fetch-helpers.ts';

const FILES = { 'dir/a': 'A' };

// This setting selects the git executable.
beforeEach(() => stubGitConfig({ 'http.extraHeader': 'X-Test: 1' }));
afterEach(() => vi.unstubAllEnvs());

function stubLimit(name, value) {
  const original = limits[name];
  limits[name] = value;
  onTestFinished(() => void Object.assign(limits, { [name]: original }));
}

test('a SHA-256 repository is fetched, pinned and read offline', async () => {
  stubGitConfig({});
  const { server } = await serveRepository({});
  const directory = createTempDirectory();
  execGit(directory, 'init', '--object-format=sha256');
  const first = commitFiles(directory, FILES);
  const second = commitFiles(directory, { 'dir/a': 'B' });
  execGit(server.root, 'clone', '--bare', directory, 'new.git');
  const url = `${server.url}/new.git`;
  const client = createClient();
  expect((await client.fetch(url)).revision).toBe(second);
  expect(await client.fetchFiles(url, { offline: true })).toEqual({ 'dir/a': 'B' });
  expect(await createClient().fetchFiles(url, { commit: first })).toEqual(FILES);
});

test("a server with git's dumb HTTP protocol is fetched", async () => {
  stubGitConfig({});
  const { bare } = await serveRepository(FILES);
  execGit(bare, 'update-server-info');
  const { url } = await stopAfterTest(
    startHttpServer((request, response) => {
      const file = join(bare, request.url.replace(/\?.*/, ''));
      response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : '');
    }),
  );
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});

test.each([
  ['downloadBytes', () => generateIncompressibleText(1, 3_000_000)],
  ['itemBytes', () => Buffer.alloc(3_000_000)],
])('a repository over limits.%s is rejected and not kept', async (name, createContent) => {
  const { url } = await serveRepository({ large: createContent() });
  stubLimit(name, 2_000_000);
  const client = createClient();
  expect(await captureError(client.fetch(url))).toMatchObject({ code: 'too-large' });
  expect(measureObjects(join(client.store, 'repository'))).toBe(0);
});

test('only the file over the size limit is unreadable', async () => {
  const { url } = await serveRepository({ ...FILES, large: 'x'.repeat(2000) });
  stubLimit('fileBytes', 1000);
  const { snapshot } = await createClient().fetch(url);
  expect(await captureError(snapshot.read('large'))).toMatchObject({ code: 'too-large' });
  expect(String(await snapshot.read('dir/a'))).toBe('A');
});

test.each([
  ['timeout', () => {}, /sent nothing/],
  [
    'refused',
    (response) => response.writeHead(451, { 'content-type': 'text/plain' }).end('Blocked by policy'),
    /Blocked by policy.*451/,
  ],
  ['not-found', (response) => response.writeHead(404).end(), /not found/],
])('a failure is reported as %s', async (code, respond, message) => {
  const { url } = await stopAfterTest(startHttpServer((_, response) => respond(response)));
  if (code === 'timeout') vi.stubEnv('LESSONS_TIMEOUT', '0.3');
  expect(await captureError(createClient().fetch(`${url}/a.git`))).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test('git configuration in the store is ignored, and a corrupt pack is downloaded again', async () => {
  const { url } = await serveRepository(FILES);
  const client = createClient();
  await client.fetch(url);
  const repository = join(client.store, 'repository');
  const config = `[url "${createTempDirectory()}"]\ninsteadOf = ${url}\n`;
  writeFiles(repository, { config, commondir: createFixtureDirectory({ config }) });
  for (const name of readdirSync(join(repository, 'objects/pack')).filter((name) => name.endsWith('.pack'))) {
    const file = join(repository, 'objects/pack', name);
    const bytes = readFileSync(file);
    rmSync(file);
    writeFileSync(file, bytes.fill(0, bytes.length - 30, bytes.length - 20));
  }
  expect(await client.fetchFiles(url)).toEqual(FILES);
});

test('an update downloads only the difference, and the store does not grow without bound', async () => {
  const { url, dir, push, server } = await serveRepository({ kept: generateIncompressibleText('kept', 50_000) });
  const client = createClient();
  await client.fetch(url);
  server.requests.length = 0;
  commitFiles(dir, { a: 'A' });
  push();
  await client.fetch(url);
  expect(server.requests.reduce((total, { bytes }) => total + bytes, 0)).toBeLessThan(5000);
  for (const round of [1, 2, 3]) {
    commitFiles(dir, { a: generateIncompressibleText(round, 500_000) });
    push();
    expect((await client.fetchFiles(url)).a).toBe(generateIncompressibleText(round, 500_000));
  }
  expect(measureObjects(join(client.store, 'repository'))).toBeLessThan(2 * 500_000);
});
