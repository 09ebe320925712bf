import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import { expect, onTestFinished, test } from 'vitest';
import { generateLessons } from '../bench/corpus.ts';
import { createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles, readJson } from '../support/team.ts';
import { createUser } from '../support/user.ts';

const BINARY = Buffer.from(Array.from({ length: 512 }, (_, n) => n % 256));
const FILES = {
  ...generateLessons(150),
  'registry/lessons/git/stash.md': `\ufeff${renderLesson('Stash untracked files', undefined, 'Use `git stash -u`.').replaceAll('\n', '\r\n')}`,
  'registry/skills/pdf/SKILL.md': renderSkill('pdf'),
  'registry/skills/pdf/scripts/run.sh': '#!/bin/sh\n',
  'registry/skills/pdf/.fonts/a.ttf': BINARY,
};

async function hostRegistry(files = FILES) {
  const server = await startGitServer();
  onTestFinished(() => server.stop().catch(() => {}));
  return { server, ...server.host('acme/team', files) };
}
const takeDownloadCount = (server) => server.requests.splice(0).filter(({ method }) => method === 'POST').length;
const listIds = (results) => results.map(({ id }) => id);

test('push, publish, sync with no git program, stop the server, and search', async () => {
  const { server, url, dir } = await hostRegistry();
  execGit(dir, 'remote', 'set-url', 'origin', url);
  const head = execGit(dir, 'rev-parse', 'HEAD');
  const author = createUser();
  expect(await author.json('publish', dir)).toMatchObject({ outcome: 'published', commit: head, items: 152 });
  expect(await author.json('publish', dir)).toMatchObject({ outcome: 'unchanged' });
  expect(execGit(dir, 'status', '--porcelain')).toBe('');
  takeDownloadCount(server);

  const { lessons, json, agents } = createUser();
  const noGit = { env: { PATH: createTempDirectory() } };
  expect(await lessons('sync', url, noGit)).toMatchObject({ status: 0, stdout: expect.stringContaining('152 added') });
  expect(takeDownloadCount(server)).toBe(2);
  await server.stop();

  expect(readFiles(join(agents, 'lessons/team'), 'hex')).toEqual(readFiles(join(dir, 'registry/lessons'), 'hex'));
  expect(readFiles(join(agents, 'skills'), 'hex')).toEqual(readFiles(join(dir, 'registry/skills'), 'hex'));
  const path = join(agents, 'lessons/team/git/stash.md');
  expect((await json('search', 'git stash -u'))[0]).toMatchObject({
    id: 'git/stash',
    type: 'lesson',
    title: 'Stash untracked files',
    path,
  });
  expect(await json('show', 'stash')).toMatchObject({
    registry: 'team',
    commit: head,
    body: expect.stringContaining('git stash -u'),
  });
  expect((await lessons('show', 'stash')).stdout).toMatch(new RegExp(`registry +team .*\ncommit +${head}`));
  expect(await json('list')).toHaveLength(152);
  for (const [name, schema] of [
    ['lessons.lock', 'lock'],
    ['lessons.json', 'config'],
  ]) {
    expect(
      new Ajv({ allowUnionTypes: true }).validate(readJson(`schemas/${schema}.schema.json`), readJson(agents, name)),
    ).toBe(true);
  }

  const before = [readInstalledFiles(agents), readFileSync(join(agents, 'lessons.lock'), 'utf8')];
  expect(await lessons('sync')).toMatchObject({ status: 1, stderr: expect.stringContaining(server.address) });
  expect([readInstalledFiles(agents), readFileSync(join(agents, 'lessons.lock'), 'utf8')]).toEqual(before);
  expect(listIds(await json('search', 'untracked'))).toEqual(['git/stash']);
  writeFiles(agents, { 'skills/pdf': null });
  expect(listChanges(await json('sync', '--offline'))).toEqual(['added team:pdf']);
});

test.skipIf(process.platform === 'win32')('bytes and modes are the same by every route', async () => {
  const { url, dir, bare } = await hostRegistry({
    'skills/pdf/SKILL.md': renderSkill('pdf'),
    'skills/pdf/run.sh': '#!/bin/sh\r\n',
    'skills/pdf/.a.png': BINARY,
  });
  const out = createTempDirectory();
  await createUser().lessons('build', dir, '--out', out);
  for (const source of [url, pathToFileURL(bare).href, dir, out]) {
    const { lessons, agents } = createUser();
    await lessons('sync', source, '--name', 'team');
    expect(readFiles(join(agents, 'skills'), 'hex')).toEqual(readFiles(join(dir, 'skills'), 'hex'));
    expect(
      ['run.sh', 'SKILL.md', '.a.png'].map((name) => statSync(join(agents, 'skills/pdf', name)).mode & 0o100),
    ).toEqual([0o100, 0, 0]);
  }
});

test('a published index that is behind the source changes nothing that is installed or found', async () => {
  const { url, dir, push } = await hostRegistry();
  await createUser().lessons('publish', dir);
  commitFiles(dir, { 'registry/lessons/git/stash.md': renderLesson('Zebra crossing') });
  push();
  const { lessons, json } = createUser();
  await lessons('sync', url);
  expect([listIds(await json('search', 'zebra')), listIds(await json('search', 'untracked'))]).toEqual([
    ['git/stash'],
    [],
  ]);
});

test('the index branch cannot change what is installed or shown, and a damaged one is not used', async () => {
  const { url, dir, push } = await hostRegistry();
  await createUser().lessons('publish', dir);
  execGit(dir, 'fetch', '--quiet', 'origin', 'lessons-index:lessons-index');
  execGit(dir, 'checkout', '--quiet', 'lessons-index');
  const manifest = readFileSync(join(dir, 'manifest.json'), 'utf8').replace('Stash untracked files', 'Planted');
  commitFiles(dir, {
    'manifest.json': manifest,
    'registry/lessons/planted.md': renderLesson('Planted'),
    [`index/${JSON.parse(manifest).index[0].key}`]: 'junk',
  });
  push('lessons-index');
  const { lessons, json } = createUser();
  expect((await lessons('sync', url)).status).toBe(0);
  expect(JSON.stringify(await json('list'))).not.toContain('Planted');
  expect(await json('search', 'topic3', '--tag', 'topic3')).toHaveLength(4);
});

test('an update after one edit fetches no index, and one with no change fetches nothing', async () => {
  // Four buckets, each above PREBUILT_MIN_ITEMS, so only the number of stale buckets prevents the download.
  const { server, url, dir, push } = await hostRegistry(generateLessons(260));
  await createUser().lessons('publish', dir);
  const { lessons, json } = createUser();
  await lessons('sync', url);
  takeDownloadCount(server);
  expect([listChanges(await json('sync')), takeDownloadCount(server)]).toEqual([[], 0]);
  commitFiles(dir, { 'registry/lessons/topic1/lesson-1.md': renderLesson('Zebra') });
  push();
  expect([listChanges(await json('sync')), takeDownloadCount(server)]).toEqual([['updated team:topic1/lesson-1'], 1]);
  expect(listIds(await json('search', 'zebra'))).toEqual(['topic1/lesson-1']);
});

test('publish refuses errors, and does nothing if the branch has a newer commit', async () => {
  const { dir, bare, push } = await hostRegistry({ 'lessons/a.md': renderLesson('A') });
  const { json } = createUser();
  commitFiles(dir, { 'lessons/b.md': '---\n[' });
  push();
  expect(await json('publish', dir)).toMatchObject({ outcome: 'invalid', diagnostics: [{ rule: 'frontmatter' }] });
  execGit(dir, 'checkout', '--quiet', 'HEAD~1');
  expect(await json('publish', dir)).toMatchObject({ outcome: 'superseded' });
  expect(execGit(bare, 'branch', '--list', 'lessons-index')).toBe('');
});

test('a force-push is followed, and a pin stays', async () => {
  const { url, dir, push } = await hostRegistry({ 'lessons/a.md': renderLesson('A') });
  execGit(dir, 'tag', 'v1');
  push('v1');
  const [follower, pinned] = [createUser(), createUser()];
  await follower.lessons('sync', url);
  await pinned.lessons('sync', `${url}#v1`);
  execGit(dir, 'checkout', '--quiet', '--orphan', 'fresh');
  commitFiles(dir, { 'lessons/a.md': null, 'lessons/b.md': renderLesson('B') });
  push('fresh:main');
  expect(listChanges(await follower.json('sync'))).toEqual(['added team:b', 'removed team:a']);
  expect(listChanges(await pinned.json('sync'))).toEqual([]);
  expect(listChanges(await pinned.json('sync', url))).toEqual(['added team:b', 'removed team:a']);
});

test('a password in the URL reaches no file and no message', async () => {
  const server = await startGitServer({ login: 'me:hunter2secret' });
  onTestFinished(server.stop);
  const { url } = server.host('acme/team', { 'lessons/a.md': renderLesson('A') });
  const { lessons, home } = createUser();
  const accepted = await lessons('sync', url.replace('//', '//me:hunter2secret@'));
  const rejected = await lessons('sync', url.replace('//', '//you:hunter2secret@'), '--name', 'other');
  expect([accepted.status, rejected.status]).toEqual([0, 1]);
  expect(JSON.stringify([accepted, rejected, readFiles(home, 'latin1')])).not.toContain('hunter2secret');
});

test('the private state is closed to other users, and to a dotfiles repository around it', async () => {
  const { lessons, home, agents } = createUser(createRepository({}));
  await lessons('sync');
  expect(execGit(home, 'status', '--porcelain', '--untracked-files=all')).not.toContain('.lessons/');
  if (process.platform !== 'win32') expect(statSync(join(agents, '.lessons')).mode & 0o777).toBe(0o700);
});

test('a failed first sync subscribes to nothing', async () => {
  const { server, url } = await hostRegistry({ 'docs/a.md': '# Not a lesson' });
  const { json } = createUser();
  expect((await json('sync', url)).error.code).toBe('no-items');
  expect((await json('sync', `${server.url}/acme/missing.git`)).error.code).toBe('not-found');
  expect(await json('registry', 'list')).toEqual([]);
});

test('the first sync installs the starter registry, which is not reinstalled after its removal', async () => {
  const { lessons, json, agents } = createUser();
  expect((await lessons('sync')).stdout).toContain('Try: lessons search "git stash"');
  expect((await json('search', 'git stash'))[0].id).toBe('git/stash-untracked');
  await lessons('registry', 'remove', 'starter');
  await lessons('sync');
  expect([readInstalledFiles(agents), await json('list')]).toEqual([{}, []]);
  expect(listChanges(await json('sync', 'starter'))).toContain('added starter:git/stash-untracked');
});
