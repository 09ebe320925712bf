import { existsSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { limits } from '../../src/format/limits.ts';
import { createHeadSnapshot, createWorkingSnapshot } from '../../src/sources/directory/checkout.ts';
import { createDirectorySnapshot } from '../../src/sources/directory/directory-snapshot.ts';
import { runGit } from '../../src/sources/git/subprocess.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { runProgram } from '../support/user.ts';
import { captureError, createClient, readSnapshotFiles } from './fetch-helpers.ts';

afterEach(() => vi.unstubAllEnvs());

const listPaths = (snapshot) => [...snapshot.files.keys()].sort();

test('a directory snapshot excludes git-ignored files, node_modules, linked worktrees and builds', () => {
  const dir = createRepository({ 'kit/tracked.log': '', 'kit/manifest.json': '' });
  commitFiles(dir, { '.gitignore': '*.log\ncache/\n' });
  execGit(dir, 'worktree', 'add', 'linked');
  const build = { 'out/manifest.json': '', 'out/content/a': '', 'out/index/a': '' };
  writeFiles(dir, { ...build, 'kit/new': '', 'kit/é.log': '', 'kit/cache/a': '', 'kit/node_modules/a': '' });
  expect(listPaths(createDirectorySnapshot(dir))).toEqual([
    '.gitignore',
    'kit/manifest.json',
    'kit/new',
    'kit/tracked.log',
  ]);
  expect(listPaths(createDirectorySnapshot(join(dir, 'kit')))).toEqual(['manifest.json', 'new', 'tracked.log']);
});

test('a submodule is read with its own ignore rules', async () => {
  const dir = createRepository({ 'lessons/a.md': 'A' });
  const skill = createRepository({ 'SKILL.md': 'S', '.gitignore': '.env' });
  execGit(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', skill, 'skills/s');
  commitFiles(dir, { 'skills/s/.env': 'secret' });
  expect(listPaths(await createWorkingSnapshot(dir))).toEqual([
    '.gitmodules',
    'lessons/a.md',
    'skills/s/.gitignore',
    'skills/s/SKILL.md',
  ]);
});

test('a directory that is itself ignored is read in full', async () => {
  const dir = writeFiles(createRepository({ '.gitignore': 'vendor/' }), { 'vendor/kit/lessons/a.md': 'A' });
  expect(listPaths(createDirectorySnapshot(join(dir, 'vendor')))).toEqual(['kit/lessons/a.md']);
  expect(await readSnapshotFiles(await createWorkingSnapshot(join(dir, 'vendor/kit')))).toEqual({
    'lessons/a.md': 'A',
  });
});

test('a checkout is read as a plain directory when git is not installed', async () => {
  const dir = createRepository({ 'lessons/a.md': 'A' });
  vi.stubEnv('PATH', '');
  expect(await createClient().fetchFiles(dir)).toEqual({ 'lessons/a.md': 'A' });
  expect(await captureError(createClient().fetch(`${dir}#main`))).toMatchObject({ code: 'no-git' });
});

test.skipIf(process.platform === 'win32')(
  'a directory snapshot preserves modes and never follows a symlink',
  async () => {
    const dir = createFixtureDirectory({ run: '#!/bin/sh', plain: '' });
    const target = createFixtureDirectory({ secret: '' });
    symlinkSync(target, join(dir, 'link'));
    const snapshot = createDirectorySnapshot(dir);
    expect([...snapshot.files].sort().map(([path, { kind, executable }]) => [path, kind, executable])).toEqual([
      ['link', 'symlink', false],
      ['plain', 'file', false],
      ['run', 'file', true],
    ]);
    expect(String(await snapshot.read('link'))).toBe(target);
    expect(await captureError(snapshot.read('link/secret'))).toMatchObject({ code: 'not-a-file' });
  },
);

test('a file that changed after it was listed, or is too large, is not read', async () => {
  const dir = createFixtureDirectory({ a: 'old', big: '' });
  truncateSync(join(dir, 'big'), limits.fileBytes + 1);
  const snapshot = createDirectorySnapshot(dir);
  writeFiles(dir, { a: 'newer' });
  expect(await captureError(snapshot.read('a'))).toMatchObject({ code: 'changed' });
  expect(await captureError(snapshot.read('big'))).toMatchObject({ code: 'too-large' });
});

test('a commit is read under a subdirectory, in a linked worktree of a SHA-256 repository', async () => {
  const dir = createTempDirectory();
  execGit(dir, 'init', '--object-format=sha256');
  const files = { 'a\u00e9 b': 'A', large: 'x'.repeat(300_000), empty: '' };
  writeFiles(join(dir, 'kit'), files);
  const head = commitFiles(dir, { outside: '' });
  const linked = join(createTempDirectory(), 'lessons', 'linked');
  execGit(dir, 'worktree', 'add', linked);
  const snapshot = await createHeadSnapshot(join(linked, 'kit'));
  expect(snapshot).toMatchObject({ commit: head, location: 'linked/kit' });
  expect(await readSnapshotFiles(snapshot)).toEqual(files);
  await sleep(300);
  expect(await readSnapshotFiles(snapshot)).toEqual(files);
  expect(await createHeadSnapshot(createTempDirectory())).toBeUndefined();
});

test('a bare repository is read despite safe.bareRepository, without running programs from its config', async () => {
  const bare = join(createTempDirectory(), 'team.git');
  execGit(createRepository({ 'lessons/a.md': 'A' }), 'clone', '--quiet', '--bare', '.', bare);
  const settings = createFixtureDirectory({ config: '[safe]\nbareRepository = explicit\n' });
  const runInBare = (...args) => execGit(bare, '--git-dir=.', ...args);
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(settings, 'config'));
  expect(await createClient().fetchFiles(bare)).toEqual({ 'lessons/a.md': 'A' });

  const oid = runInBare('rev-parse', 'HEAD:lessons/a.md');
  rmSync(join(bare, 'objects', oid.slice(0, 2), oid.slice(2)));
  runInBare('config', 'remote.origin.promisor', 'true');
  runInBare('config', 'remote.origin.uploadpack', 'touch ran; git-upload-pack');
  expect(await captureError(createClient().fetchFiles(bare))).toMatchObject({ code: 'git-failed' });
  expect(existsSync(join(bare, 'ran'))).toBe(false);
  runInBare('cat-file', 'blob', oid);
  expect(existsSync(join(bare, 'ran'))).toBe(true);
});

test('reading a commit keeps the process alive only while a read is pending', async () => {
  const script = `const checkout = await import('${new URL('../../src/sources/directory/checkout.ts', import.meta.url)}');
    const { read } = await checkout.${createHeadSnapshot.name}(process.argv[1]);
    console.log(String(await read('a')), String(await read('a')));`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script, createRepository({ a: 'A' })];
  expect(await runProgram(process.execPath, args)).toMatchObject({ status: 0, stdout: 'A A\n' });
});

test.each([
  ['nothing', {}, true],
  ['a file outside any item', { 'kit/README.md': 'edited', 'kit/notes.txt': '', 'lessons/outside.md': '' }, true],
  ['an ignored file in a skill', { 'kit/skills/s/a.pyc': '' }, true],
  ['an edited lesson', { 'kit/lessons/a.md': 'edited' }, false],
  ['a deleted lesson', { 'kit/lessons/a.md': null }, false],
  ['a new file in a skill', { 'kit/skills/s/new': '' }, false],
])(
  'with %s changed, the working snapshot is the commit only if the items are unchanged',
  async (_, changes, isCommit) => {
    const files = { '.gitignore': '*.pyc', 'kit/README.md': '', 'kit/lessons/a.md': 'A', 'kit/skills/s/SKILL.md': '' };
    const dir = writeFiles(createRepository(files), changes);
    const indexMtime = statSync(join(dir, '.git/index')).mtimeMs;
    expect((await createWorkingSnapshot(join(dir, 'kit'))).commit).toBe(
      isCommit ? execGit(dir, 'rev-parse', 'HEAD') : null,
    );
    expect(statSync(join(dir, '.git/index')).mtimeMs).toBe(indexMtime);
  },
);

test('a checkout with CRLF yields the committed bytes, even inside a git hook of another repository', async () => {
  const dir = join(createTempDirectory(), 'clone');
  execGit(
    createTempDirectory(),
    'clone',
    '--config',
    'core.autocrlf=true',
    createRepository({ 'lessons/a.md': 'A\n' }),
    dir,
  );
  expect(readFileSync(join(dir, 'lessons/a.md'), 'utf8')).toBe('A\r\n');
  vi.stubEnv('GIT_DIR', join(createRepository({}), '.git'));
  expect(await readSnapshotFiles(await createWorkingSnapshot(dir))).toEqual({ 'lessons/a.md': 'A\n' });
});

test.each(['.', 'kit'])('a checkout yields the Git LFS content from disk, read at %s', async (subdirectory) => {
  const dir = createRepository({ '.gitattributes': '*.bin filter=lfs\n' });
  execGit(dir, 'config', 'filter.lfs.clean', 'sed s/content/pointer/');
  commitFiles(dir, { 'kit/outside.bin': 'content', 'kit/skills/s/SKILL.md': '' });
  expect((await createWorkingSnapshot(join(dir, subdirectory))).commit).toBe(execGit(dir, 'rev-parse', 'HEAD'));
  commitFiles(dir, { 'kit/skills/s/font.bin': 'content' });
  const files = await createClient().fetchFiles(join(dir, subdirectory));
  expect(files[`${subdirectory === '.' ? 'kit/' : ''}skills/s/font.bin`]).toBe('content');
});

test('a git error names the subcommand, and a missing cwd is not reported as no-git', async () => {
  const cwd = createTempDirectory();
  expect(
    (await captureError(runGit(['-c', 'a.b=c', '--no-replace-objects', 'ls-tree', 'x'], { cwd }))).message,
  ).toMatch(/^git ls-tree failed: /);
  expect(await captureError(runGit(['status'], { cwd: join(cwd, 'missing') }))).toMatchObject({ code: 'git-failed' });
});

test('a directory source yields its working tree, or a commit from its history', async () => {
  const dir = createRepository({ 'kit/lessons/a.md': 'first' });
  const first = execGit(dir, 'rev-parse', 'HEAD');
  commitFiles(dir, { 'kit/lessons/a.md': 'second' });
  writeFiles(dir, { 'kit/lessons/a.md': 'edited' });
  const client = createClient();
  const readLesson = async (input, options) => (await client.fetchFiles(input, options))['lessons/a.md'];
  const kit = join(dir, 'kit');
  expect(await client.fetch(kit)).toMatchObject({
    revision: undefined,
    snapshot: { location: `${basename(dir)}/kit` },
  });
  expect(await readLesson(dir, { path: 'kit', offline: true })).toBe('edited');
  expect(await readLesson(kit, { commit: first })).toBe('first');
  expect(await readLesson(kit, { commit: 'a'.repeat(40) })).toBe('edited');
  expect(await readLesson(`${kit}#main`)).toBe('second');
  expect(await captureError(client.fetch(join(dir, 'missing')))).toMatchObject({ code: 'not-found' });
});
