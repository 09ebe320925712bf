import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { generateLessons } from '../bench/corpus.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';

const { lessons, json } = createUser();
const FILES = {
  'registry/lessons/git/a.md': renderLesson('A'),
  'registry/skills/s/SKILL.md': renderSkill('s'),
  'registry/skills/s/run.sh': '#!/bin/sh\n',
};
const readManifest = (outputDirectory) => JSON.parse(readFileSync(join(outputDirectory, 'manifest.json'), 'utf8'));

async function runBuild(dir, outputDirectory = createTempDirectory()) {
  expect(await lessons('build', dir, '--out', outputDirectory)).toMatchObject({ status: 0 });
  return outputDirectory;
}

test('the manifest follows its schema, and names the commit and the hash and mode of each file', async () => {
  const dir = createRepository(FILES);
  const outputDirectory = await runBuild(dir);
  const manifest = readManifest(outputDirectory);
  expect(
    new Ajv({ allowUnionTypes: true }).validate(
      JSON.parse(readFileSync('schemas/manifest.schema.json', 'utf8')),
      manifest,
    ),
  ).toBe(true);
  expect(manifest).toMatchObject({
    format: 1,
    commit: execGit(dir, 'rev-parse', 'HEAD'),
    items: [
      { id: 'git/a', type: 'lesson' },
      { id: 's', type: 'skill' },
    ],
  });
  const sha256 = hash('sha256', '#!/bin/sh\n');
  expect(manifest.items[1].files[1]).toEqual({
    path: 'run.sh',
    sha256,
    executable: process.platform !== 'win32',
    size: 10,
  });
  expect(readFileSync(join(outputDirectory, 'content', sha256), 'utf8')).toBe('#!/bin/sh\n');
});

test('two builds of one commit are identical, regardless of untracked files', async () => {
  const dir = createRepository({ ...FILES, '.gitignore': '.env\n' });
  const clone = join(createTempDirectory(), 'other');
  execGit(dir, '-c', 'core.autocrlf=true', 'clone', '--quiet', '--config', 'core.autocrlf=true', dir, clone);
  writeFiles(clone, { 'registry/skills/s/.env': 'SECRET=1', 'notes.txt': 'untracked' });
  await runBuild(clone, join(clone, 'first'));
  expect(readFiles(await runBuild(clone, join(clone, 'second')), 'hex')).toEqual(readFiles(await runBuild(dir), 'hex'));
});

test('uncommitted changes are built, and the manifest commit is null', async () => {
  const dir = writeFiles(createRepository(FILES), { 'registry/lessons/git/a.md': renderLesson('Changed') });
  expect(readManifest(await runBuild(dir))).toMatchObject({ commit: null, items: [{ title: 'Changed' }, {}] });
});

test('a build with errors writes nothing', async () => {
  const dir = createFixtureDirectory(FILES);
  const previousBuild = await runBuild(dir);
  const before = readFiles(previousBuild, 'hex');
  writeFiles(dir, {
    'registry/lessons/bad.md': renderLesson('Bad', 'priority: high'),
    'registry/lessons/new.md': renderLesson('New'),
  });
  const fresh = join(createTempDirectory(), 'out');
  for (const outputDirectory of [previousBuild, fresh]) {
    expect(await lessons('build', '--out', outputDirectory, { cwd: dir })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('registry/lessons/bad.md:2'),
    });
  }
  expect([readFiles(previousBuild, 'hex'), existsSync(fresh)]).toEqual([before, false]);
});

test('error output contains no credential', async () => {
  const token = `ghp_${'a1B2c3D4e'.repeat(4)}`;
  const { status, stdout } = await lessons(
    'build',
    createFixtureDirectory({ 'lessons/a.md': renderLesson('A', `priority: ${token}`) }),
    '--out',
    createTempDirectory(),
  );
  expect([status, stdout.includes('priority'), stdout.includes(token)]).toEqual([1, true, false]);
});

test('updating a corrupt build gives the bytes of a clean build and keeps unrelated files', async () => {
  const dir = createRepository(generateLessons(300));
  const outputDirectory = await runBuild(dir);
  const before = readManifest(outputDirectory);
  commitFiles(dir, { 'registry/lessons/topic1/lesson-1.md': renderLesson('Edited') });
  writeFiles(outputDirectory, {
    CNAME: 'example.com',
    [`index/${before.index[0].key}`]: 'cut',
    [`content/${before.items[0].files[0].sha256}`]: 'cut',
  });
  await runBuild(dir, outputDirectory);
  expect(readFiles(outputDirectory, 'hex')).toEqual({
    ...readFiles(await runBuild(dir), 'hex'),
    CNAME: Buffer.from('example.com').toString('hex'),
  });
  expect(
    readManifest(outputDirectory).index.filter(({ key }) => !before.index.some((old) => old.key === key)),
  ).toHaveLength(1);
  expect(before.index.length).toBeGreaterThan(1);
});

test("another program's manifest.json, and the registry itself, are never overwritten", async () => {
  const dir = createFixtureDirectory(FILES);
  const outputDirectory = createFixtureDirectory({ 'manifest.json': '{"name": "My app"}' });
  expect((await json('build', dir, '--out', outputDirectory)).error.code).toBe('foreign-output');
  for (const registryDirectory of [dir, join(dir, 'registry')])
    expect((await json('build', dir, '--out', registryDirectory)).error.code).toBe('usage');
  expect([readFiles(outputDirectory), readFiles(dir)]).toEqual([{ 'manifest.json': '{"name": "My app"}' }, FILES]);
});

test('a build directory installs the same files as its source', async () => {
  const [user, other] = [createUser(), createUser()];
  const dir = createFixtureDirectory({
    'lessons/a.md': renderLesson('A'),
    'rules/r.mdc': renderLesson('R', 'globs: *.ts'),
    'x/s/SKILL.md': renderSkill('s'),
    'x/s/.dot': 'd',
  });
  await user.lessons('sync', dir, '--name', 'team');
  await other.lessons('sync', await runBuild(dir), '--name', 'team');
  for (const directory of ['lessons', 'skills'])
    expect(readFiles(join(other.agents, directory))).toEqual(readFiles(join(user.agents, directory)));
  expect(Object.keys(readFiles(join(other.agents, 'lessons')))).toEqual(['team/a.md', 'team/r.mdc']);
});

test('a clean checkout is built as its commit, with the node_modules that a skill bundles', async () => {
  const dir = createRepository({ 'skills/s/SKILL.md': renderSkill('s'), 'skills/s/node_modules/x/index.js': '' });
  const outputDirectory = createTempDirectory();
  await createUser().lessons('build', dir, '--out', outputDirectory);
  const { commit, items } = JSON.parse(readFiles(outputDirectory)['manifest.json']);
  expect([commit, items[0].files.length]).toEqual([execGit(dir, 'rev-parse', 'HEAD'), 2]);
});
