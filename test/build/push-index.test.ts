import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pushIndex } from '../../src/publish/push-index.ts';
import { createBuildFiles, SEGMENT_KEY } from '../sources/build-fixtures.ts';
import { captureError, createClient, serveRepository } from '../sources/fetch-helpers.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';

const getHeadCommit = (dir) => execGit(dir, 'rev-parse', 'HEAD');
const readPublishedManifest = (bare) => execGit(bare, 'show', 'lessons-index:manifest.json');

function publishIndex(dir, files = { 'manifest.json': getHeadCommit(dir) }, options = {}) {
  const bytes = new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
  return pushIndex(dir, { commit: getHeadCommit(dir), remote: 'origin', files: bytes, ...options });
}

/** Creates a checkout like CI's: shallow, detached and without a git identity. */
function createCiCheckout({ bare, url }) {
  const dir = createTempDirectory();
  execGit(dir, 'clone', '--depth=1', pathToFileURL(bare).href, '.');
  execGit(dir, 'checkout', '--detach');
  execGit(dir, 'config', 'user.useConfigOnly', 'true');
  execGit(dir, 'remote', 'set-url', 'origin', url);
  return dir;
}

test('the branch is always one parentless commit, and the checkout is not modified', async () => {
  const repository = await serveRepository({ a: '1' });
  const dir = writeFiles(createCiCheckout(repository), { a: 'staged' });
  execGit(dir, 'add', 'a');
  const readCheckoutState = () => [
    execGit(dir, 'for-each-ref'),
    getHeadCommit(dir),
    readFileSync(join(dir, '.git/index')),
  ];
  const before = readCheckoutState();
  const first = await publishIndex(dir, { 'manifest.json': 'one', 'index/old': '\0\r\n' });
  expect(first).toEqual({
    outcome: 'published',
    branch: 'main',
    indexCommit: execGit(repository.bare, 'rev-parse', 'lessons-index'),
  });
  expect(await publishIndex(createCiCheckout(repository), { 'index/old': '\0\r\n', 'manifest.json': 'one' })).toEqual({
    ...first,
    outcome: 'unchanged',
  });
  const { indexCommit } = await publishIndex(dir, { 'manifest.json': 'two' });
  expect(execGit(repository.bare, 'rev-list', 'lessons-index')).toBe(indexCommit);
  expect(execGit(repository.bare, 'ls-tree', '-r', '--name-only', 'lessons-index')).toBe('manifest.json');
  execGit(repository.bare, 'fsck', '--strict');
  expect(readCheckoutState()).toEqual(before);
});

test('a run whose source is no longer the tip publishes nothing', async () => {
  const repository = await serveRepository({ a: '1' });
  const staleCheckout = createCiCheckout(repository);
  commitFiles(repository.dir);
  commitFiles(repository.dir);
  repository.push();
  expect(await publishIndex(staleCheckout)).toEqual({ outcome: 'superseded', branch: 'main' });
  expect(execGit(repository.bare, 'branch', '--list', 'lessons-index')).toBe('');
});

test('a commit that was not pushed, or is on another branch, is refused until that branch is named', async () => {
  const { dir, push } = await serveRepository({ a: '1' });
  commitFiles(dir, { a: '2' });
  expect(await captureError(publishIndex(dir))).toMatchObject({ code: 'not-pushed' });
  push('main:feat/x');
  expect((await captureError(publishIndex(dir))).message).toMatch(/is not on the remote's branch main/);
  expect(await captureError(publishIndex(dir, {}, { branch: 'x' }))).toMatchObject({ code: 'not-pushed' });
  expect(await publishIndex(dir, {}, { branch: 'feat/x' })).toMatchObject({ outcome: 'published', branch: 'feat/x' });
});

/** Runs `callback` when the next push connects, before the server handles it. */
function runBeforeNextPush(server, callback) {
  server.intercept = (request, response) => {
    if (!request.url.includes('receive-pack')) return false;
    server.intercept = undefined;
    return callback().then(() => response.writeHead(307, { location: request.url }).end());
  };
}

test('an older run that is overtaken just before its push leaves the newer index', async () => {
  const repository = await serveRepository({ a: '1' });
  runBeforeNextPush(repository.server, () => {
    commitFiles(repository.dir);
    repository.push();
    return publishIndex(repository.dir);
  });
  expect(await publishIndex(createCiCheckout(repository))).toMatchObject({ outcome: 'superseded' });
  expect(readPublishedManifest(repository.bare)).toBe(getHeadCommit(repository.dir));
});

test('a newer run that loses the race to an older one publishes after it', async () => {
  const repository = await serveRepository({ a: '1' });
  const older = getHeadCommit(repository.dir);
  commitFiles(repository.dir);
  repository.push();
  runBeforeNextPush(repository.server, async () => repository.push(`${older}:refs/heads/lessons-index`));
  expect(await publishIndex(createCiCheckout(repository))).toMatchObject({ outcome: 'published' });
  expect(readPublishedManifest(repository.bare)).toBe(getHeadCommit(repository.dir));
});

test("a rejected push is reported with the server's reason", async () => {
  const { dir, bare } = await serveRepository({ a: '1' });
  writeFiles(bare, { 'hooks/pre-receive': '#!/bin/sh\necho protected branch >&2; exit 1' });
  expect(await captureError(publishIndex(dir))).toMatchObject({
    code: 'push-failed',
    message: expect.stringMatching(/protected branch/),
  });
});

test('a mistyped remote is an error, not a local success', async () => {
  const { dir } = await serveRepository({ a: '1' });
  expect(await captureError(publishIndex(dir, {}, { remote: 'orign' }))).toMatchObject({ code: 'unknown-remote' });
});

test('with no remotes the local branch is updated', async () => {
  const dir = createRepository({ a: '1' });
  await publishIndex(dir);
  commitFiles(dir);
  expect(await publishIndex(dir)).toMatchObject({ outcome: 'published', branch: 'main' });
  expect([readPublishedManifest(dir), execGit(dir, 'status', '--porcelain')]).toEqual([getHeadCommit(dir), '']);
});

test('clients find a published segment, but none that is unpublished, altered or inaccessible', async () => {
  const { url, dir, bare, server } = await serveRepository({ 'kit/a': '1' });
  const fetchSegment = async (source) =>
    (await (await (await createClient().fetch(source)).prebuilt())(SEGMENT_KEY))?.toString();
  const fetchSegments = () => Promise.all([url, pathToFileURL(bare).href, join(dir, 'kit')].map(fetchSegment));
  expect(await fetchSegments()).toEqual(Array(3).fill(undefined));
  await publishIndex(dir, { ...createBuildFiles(), [`index/${SEGMENT_KEY}`]: 'altered' });
  expect(await fetchSegments()).toEqual(Array(3).fill(undefined));
  await publishIndex(dir, createBuildFiles());
  expect(await fetchSegments()).toEqual(Array(3).fill('segment'));

  const { prebuilt } = await createClient().fetch(url);
  server.intercept = (_, response) => response.writeHead(403).end();
  expect(await (await prebuilt())(SEGMENT_KEY)).toBeUndefined();
});

test("the user's slow pre-push hook does not trigger the idle timeout", async () => {
  const { dir, bare } = await serveRepository({ a: '1' });
  writeFiles(dir, { '.git/hooks/pre-push': '#!/bin/sh\nsleep 2\n' });
  chmodSync(join(dir, '.git/hooks/pre-push'), 0o755);
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('LESSONS_TIMEOUT', '1.5');
  await publishIndex(dir);
  expect(readPublishedManifest(bare)).toBe(getHeadCommit(dir));
});
