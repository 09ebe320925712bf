import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import {
  captureError,
  createClient,
  generateIncompressibleText,
  serveRepository,
  stubGitConfig,
} from './fetch-helpers.ts';

afterEach(() => vi.unstubAllEnvs());

const getLastPackSize = (server) => server.requests.findLast((request) => request.method === 'POST').bytes;

describe.each(['http', 'file', 'http with the git executable'])('over %s', (scheme) => {
  const setUpRepository = async (files) => {
    if (scheme.endsWith('executable')) stubGitConfig({ 'http.extraHeader': 'X-Test: 1' });
    const repository = await serveRepository(files);
    return { ...repository, ...(scheme === 'file' && { url: pathToFileURL(repository.bare).href }) };
  };

  test('returns the files of the default branch with their kinds and modes', async () => {
    const { url, dir, push } = await setUpRepository({ 'a.md': 'A\r\n', 'dir/é run.sh': '#!/bin/sh', empty: '' });
    const blob = execGit(dir, 'rev-parse', 'HEAD:a.md');
    execGit(dir, 'update-index', '--chmod=+x', 'dir/é run.sh');
    execGit(dir, 'update-index', '--add', '--cacheinfo', `120000,${blob},link`, '--cacheinfo', `160000,${blob},module`);
    execGit(dir, 'commit', '-m', 'Add a link and a submodule');
    push();
    const { revision, snapshot } = await createClient().fetch(url);
    expect([revision, snapshot.commit]).toEqual(Array(2).fill(execGit(dir, 'rev-parse', 'HEAD')));
    expect(Object.fromEntries(snapshot.files)).toMatchObject({
      'a.md': { kind: 'file', executable: false, version: blob },
      'dir/é run.sh': { kind: 'file', executable: true },
      link: { kind: 'symlink' },
      module: { kind: 'submodule' },
    });
    expect(snapshot.location).toMatch(/(^|\/)notes$/);
    expect(String(await snapshot.read('link'))).toBe('A\r\n');
    expect(await captureError(snapshot.read('module'))).toMatchObject({ code: 'not-a-file' });
    expect(await createClient().fetchFiles(url)).toEqual({ 'a.md': 'A\r\n', 'dir/é run.sh': '#!/bin/sh', empty: '' });
  });

  test('follows changes, a rewind and a force-push, and reports an unchanged source', async () => {
    const { url, dir, push } = await setUpRepository({ a: '1', b: '1' });
    const client = createClient();
    const { revision } = await client.fetch(url);
    expect(await client.fetch(url, { known: revision })).toBe('unchanged');
    commitFiles(dir, { a: '2', b: null, c: '2' });
    push();
    expect(await client.fetchFiles(url, { known: revision })).toEqual({ a: '2', c: '2' });
    execGit(dir, 'reset', '--hard', revision);
    push();
    expect(await client.fetchFiles(url)).toEqual({ a: '1', b: '1' });
    execGit(dir, 'checkout', '--orphan', 'other');
    commitFiles(dir, { a: '3' });
    push('other:main');
    expect(await client.fetchFiles(url)).toEqual({ a: '3', b: '1' });
  });

  test('pins to a branch, a tag or a commit, and restores a locked commit', async () => {
    const { url, dir, push } = await setUpRepository({ v: 'first' });
    const first = execGit(dir, 'rev-parse', 'HEAD');
    const tagged = commitFiles(dir, { v: 'tagged' });
    execGit(dir, 'tag', 'light');
    execGit(dir, 'tag', '--annotate', '--message', 'Release', 'v1');
    commitFiles(dir, { v: 'main' });
    execGit(dir, 'checkout', '-b', 'feat/x');
    commitFiles(dir, { v: 'feature' });
    push('main', 'feat/x', 'v1', 'light');
    const expected = {
      'feat/x': 'feature',
      light: 'tagged',
      v1: 'tagged',
      [first]: 'first',
      [first.slice(0, 8)]: 'first',
    };
    const returningClient = createClient();
    for (const [ref, v] of Object.entries(expected)) {
      expect(await createClient().fetchFiles(`${url}#${ref}`)).toEqual({ v });
      expect(await returningClient.fetchFiles(`${url}#${ref}`)).toEqual({ v });
    }
    expect((await createClient().fetch(`${url}#v1`)).revision).toBe(tagged);
    expect(await createClient().fetchFiles(url, { commit: first })).toEqual({ v: 'first' });
    for (const ref of ['nope', 'abcdef1', 'a'.repeat(40)])
      expect(await captureError(returningClient.fetch(`${url}#${ref}`))).toMatchObject({ code: 'unknown-ref' });
  });

  test('selects a subdirectory', async () => {
    const { url } = await setUpRepository({ 'tools/kit/a': 'A', 'tools/kit2/b': 'B' });
    const client = createClient();
    expect(await client.fetchFiles(url, { path: 'tools/kit' })).toEqual({ a: 'A' });
    expect((await client.fetch(url, { path: 'tools/kit' })).snapshot.location).toMatch(/notes\/tools\/kit$/);
    expect(await captureError(client.fetch(url, { path: 'tools/kit/a' }))).toMatchObject({ code: 'no-such-folder' });
  });

  test('finds main when HEAD points to a branch that was never pushed, and reports an empty repository', async () => {
    const { url, bare } = await setUpRepository({ a: 'A' });
    execGit(bare, 'symbolic-ref', 'HEAD', 'refs/heads/master');
    expect(await createClient().fetchFiles(url)).toEqual({ a: 'A' });
    execGit(bare, 'update-ref', '-d', 'refs/heads/main');
    expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'empty-repository' });
  });
});

test('a URL works without .git, and as a tree URL whose branch has a slash', async () => {
  const { url, dir, push } = await serveRepository({ 'skills/a/f': 'main' });
  execGit(dir, 'checkout', '-b', 'feat/x');
  const feature = commitFiles(dir, { 'skills/a/f': 'feature' });
  push('feat/x');
  const urlWithoutSuffix = url.replace(/\.git$/, '');
  const client = createClient();
  expect(await client.fetchFiles(urlWithoutSuffix)).toEqual({ 'skills/a/f': 'main' });
  expect(await client.fetchFiles(`${urlWithoutSuffix}/tree/main/skills`)).toEqual({ 'a/f': 'main' });
  const treeUrl = `${urlWithoutSuffix}/-/tree/feat/x/skills/a?ref_type=heads`;
  expect(await client.fetchFiles(treeUrl)).toEqual({ f: 'feature' });
  expect(await client.fetchFiles(treeUrl, { offline: true })).toEqual({ f: 'feature' });
  expect(await createClient().fetchFiles(treeUrl, { commit: feature })).toEqual({ f: 'feature' });
});

test('an update check is one request, and a stored commit needs none', async () => {
  const { url, server } = await serveRepository({ a: 'A' });
  const client = createClient();
  const onProgress = vi.fn();
  const { revision } = await client.fetch(url, { onProgress });
  expect(onProgress).toHaveBeenLastCalledWith(server.requests[0].bytes + server.requests[1].bytes);
  expect(server.requests.splice(0)).toHaveLength(2);
  await client.fetch(url, { known: revision });
  expect(server.requests.splice(0)).toHaveLength(1);
  expect(await client.fetchFiles(url, { commit: revision })).toEqual({ a: 'A' });
  expect(await client.fetchFiles(url, { offline: true })).toEqual({ a: 'A' });
  expect(await captureError(client.fetch(url, { offline: true, commit: 'a'.repeat(40) }))).toMatchObject({
    code: 'offline',
  });
  expect(await captureError(createClient().fetch(url, { offline: true }))).toMatchObject({ code: 'offline' });
  expect(server.requests).toEqual([]);
});

test('does not require the git executable', async () => {
  const { url, server } = await serveRepository({ a: 'A' });
  const recordedResponses = {};
  server.alter = (body, { method }) => (recordedResponses[method] = body);
  await createClient().fetch(url);
  server.intercept = ({ method }, response) => response.end(recordedResponses[method]);
  vi.stubEnv('PATH', '');
  expect(await createClient().fetchFiles(url)).toEqual({ a: 'A' });
});

test('an edit in a large flat directory downloads under 2% of the first fetch, regardless of intermediate commits', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 300 }, (_, n) => [`lessons/${n}.md`, generateIncompressibleText(n, 300)]),
  );
  const { url, dir, push, server } = await serveRepository(files);
  const client = createClient();
  await client.fetch(url);
  const first = getLastPackSize(server);
  commitFiles(dir, { 'passing.bin': generateIncompressibleText('passing', 100_000) });
  commitFiles(dir, { 'passing.bin': null, 'lessons/7.md': 'edited' });
  push();
  expect(await client.fetchFiles(url)).toEqual({ ...files, 'lessons/7.md': 'edited' });
  expect(getLastPackSize(server)).toBeLessThan(first * 0.02);
});

test('a file that is repeatedly edited and reverted stays readable without a repair', async () => {
  const versions = [generateIncompressibleText(1, 2000), `${generateIncompressibleText(1, 2000)} and more`];
  const { url, dir, push, server } = await serveRepository({ a: versions[0] });
  const client = createClient();
  for (let round = 0; round < 6; round++) {
    commitFiles(dir, { a: versions[round % 2] });
    push();
    expect(await client.fetchFiles(url)).toEqual({ a: versions[round % 2] });
    expect(server.requests.splice(0)).toHaveLength(2);
  }
});

test('the store does not grow without bound', async () => {
  const { url, dir, bare, push } = await serveRepository({ a: '' });
  // Skips git's delta search, which cannot succeed on incompressible content.
  for (const repository of [dir, bare]) execGit(repository, 'config', 'core.bigFileThreshold', '1k');
  const client = createClient();
  for (let round = 0; round < 6; round++) {
    commitFiles(dir, { a: generateIncompressibleText(round, 600_000) });
    push();
    expect((await client.fetchFiles(url)).a).toBe(generateIncompressibleText(round, 600_000));
  }
  expect(Object.values(readFiles(client.store, 'latin1')).join('').length).toBeLessThan(5 * 600_000);
});

test('a truncated or corrupt download fails, keeps the last commit readable, and the next fetch succeeds', async () => {
  const { url, dir, push, server } = await serveRepository({ a: 'old' });
  const client = createClient();
  await client.fetch(url);
  const newContent = generateIncompressibleText(1, 5000);
  commitFiles(dir, { a: newContent });
  push();
  const flipBit = (body) => body.map((byte, index) => (index === 3000 ? byte ^ 1 : byte));
  for (const corrupt of [(body) => body.subarray(0, 3000), (body) => body.subarray(0, 20), flipBit]) {
    server.alter = (body, { method }) => (method === 'POST' ? corrupt(body) : body);
    expect(await captureError(client.fetch(url))).toMatchObject({ code: 'cut-off' });
    expect(await client.fetchFiles(url, { offline: true })).toEqual({ a: 'old' });
  }
  server.alter = undefined;
  expect(await client.fetchFiles(url)).toEqual({ a: newContent });
});

const corruptions = {
  removed: (file) => rmSync(file),
  truncated: (file) => writeFileSync(file, readFileSync(file).subarray(0, statSync(file).size / 2)),
  'changed by one bit': (file) =>
    writeFileSync(
      file,
      readFileSync(file).map((byte, index, all) => (index === all.length - 41 ? byte ^ 1 : byte)),
    ),
  'replaced by a directory': (file) => writeFiles(file, { '.': null, x: '' }),
};

test.each(Object.entries(corruptions))('the store rebuilds itself when any one file is %s', async (_, corrupt) => {
  const { url, dir, push } = await serveRepository({ a: generateIncompressibleText(1, 500), 'dir/b': 'B' });
  const before = execGit(dir, 'rev-parse', 'HEAD');
  const expected = { a: `${generateIncompressibleText(1, 500)} edited`, 'dir/b': 'B' };
  commitFiles(dir, expected);
  push();
  const original = createClient();
  await original.fetch(url, { commit: before });
  await original.fetch(url);
  const paths = Object.keys(readFiles(original.store));
  expect(paths.length).toBeGreaterThan(5);
  for (const path of paths) {
    const client = createClient();
    cpSync(original.store, client.store, { recursive: true });
    corrupt(join(client.store, path));
    expect(await client.fetchFiles(url), path).toEqual(expected);
    expect(await client.fetchFiles(url, { offline: true }), path).toEqual(expected);
  }
});

test('store contents from another source or an interrupted fetch are ignored', async () => {
  const { url, server } = await serveRepository({ a: 'first' });
  const other = server.host('team/other', { a: 'second' });
  const client = createClient();
  const { revision } = await client.fetch(url);
  expect(await captureError(client.fetch(other.url, { offline: true }))).toMatchObject({ code: 'offline' });
  expect(await captureError(client.fetch(other.url, { commit: revision }))).toMatchObject({ code: 'unknown-ref' });
  writeFiles(client.store, { 'git/000000009.idx': 'half', 'git/000000009.pack.new': 'half' });
  expect(await client.fetchFiles(other.url)).toEqual({ a: 'second' });
  expect(readdirSync(join(client.store, 'git')).filter((name) => /^\d/.test(name))).toHaveLength(2);
});

test.each([
  ['the ref advertisement', 'GET', '001e# service=git-upload-pack\n0000001dERR repository is locked\n'],
  ['the pack', 'POST', '001dERR repository is locked\n'],
])("an ERR packet instead of %s is reported with the server's reason", async (_, refusedMethod, response) => {
  const { url, server } = await serveRepository({ a: 'A' });
  server.alter = (body, { method }) => (method === refusedMethod ? Buffer.from(response) : body);
  expect(await captureError(createClient().fetch(url))).toMatchObject({
    code: 'refused',
    message: expect.stringMatching(/: repository is locked$/),
  });
});

test('a corrupt repository on the server is reported as a server error', async () => {
  const { url, bare } = await serveRepository({ a: 'A' });
  rmSync(join(bare, 'objects', execGit(bare, 'rev-parse', 'main:a').replace(/^../, '$&/')), { force: true });
  expect(await captureError(createClient().fetch(url))).toMatchObject({
    code: 'server-error',
    message: expect.stringMatching(/corruption/),
  });
});

test('an advertisement truncated after the service header is not reported as an empty repository', async () => {
  const { url, server } = await serveRepository({ a: 'A' });
  server.alter = (body) => body.subarray(0, '001e# service=git-upload-pack\n0000'.length);
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'cut-off' });
});

test('a recent commit is found by its abbreviated id without the full history, and an old one with it', async () => {
  const { url, dir, bare, push, server } = await serveRepository({ a: generateIncompressibleText(1, 200_000) });
  const oldest = execGit(dir, 'rev-parse', '--short', 'HEAD');
  commitFiles(dir, { a: 'A' });
  push();
  const empty = 'commit refs/heads/main\ncommitter T <t@example.com> 0 +0000\ndata 0\n';
  execFileSync('git', ['fast-import'], {
    cwd: bare,
    input: `${empty}from main^0\n${empty.repeat(150)}`,
    stdio: 'pipe',
  });
  expect(await createClient().fetchFiles(`${url}#${execGit(bare, 'rev-parse', '--short', 'main~5')}`)).toEqual({
    a: 'A',
  });
  expect(getLastPackSize(server)).toBeLessThan(100_000);
  expect(await createClient().fetchFiles(`${url}#${oldest}`)).toEqual({ a: generateIncompressibleText(1, 200_000) });
});

test('two fetches that share a store both get their commit', async () => {
  const { url, dir, push } = await serveRepository({ a: 'first' });
  const first = execGit(dir, 'rev-parse', 'HEAD');
  commitFiles(dir, { a: 'second' });
  push();
  const client = createClient();
  const fetchBoth = () => Promise.all([client.fetchFiles(url, { commit: first }), client.fetchFiles(url)]);
  for (let round = 0; round < 2; round++) expect(await fetchBoth()).toEqual([{ a: 'first' }, { a: 'second' }]);
});
