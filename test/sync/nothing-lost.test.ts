import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges } from '../support/team.ts';
import { createSubscriber, createUser } from './support.ts';

const FILES = {
  'lessons/git/a.md': renderLesson('A'),
  'skills/s/SKILL.md': renderSkill('s'),
  'skills/s/ref/one.md': 'one',
};
const INSTALLED = {
  'lessons/team/git/a.md': renderLesson('A'),
  'skills/s/SKILL.md': renderSkill('s'),
  'skills/s/ref/one.md': 'one',
};
const testWithSymlinks = test.skipIf(process.platform === 'win32');

describe('upstream changes are followed', () => {
  test('added, changed, renamed and deleted, with no stale copy or empty directory', async () => {
    const { first, sync, change, installed, agents } = await createSubscriber(FILES);
    expect([first, installed(), await sync()]).toEqual([[0, 'added team:git/a', 'added team:s'], INSTALLED, [0]]);
    change({
      'lessons/git': null,
      'lessons/b.md': renderLesson('A'),
      'skills/s/ref': 'a file now',
      'skills/s/new/x': 'x',
    });
    expect(await sync()).toEqual([0, 'added team:b', 'removed team:git/a', 'updated team:s']);
    expect(installed()).toEqual({
      'lessons/team/b.md': renderLesson('A'),
      'skills/s/SKILL.md': renderSkill('s'),
      'skills/s/ref': 'a file now',
      'skills/s/new/x': 'x',
    });
    expect(readdirSync(join(agents, 'lessons/team'))).toEqual(['b.md']);
    change({ skills: null, 'lessons/b.md': null, 'lessons/B.md': renderLesson('A') });
    await sync();
    expect([installed(), readdirSync(join(agents, 'skills'))]).toEqual([
      { 'lessons/team/B.md': renderLesson('A') },
      [],
    ]);
  });

  testWithSymlinks('a change of mode alone', async () => {
    const { sync, upstream, agents } = await createSubscriber(FILES);
    chmodSync(join(upstream, 'skills/s/ref/one.md'), 0o755);
    expect(await sync()).toEqual([0, 'updated team:s']);
    expect(statSync(join(agents, 'skills/s/ref/one.md')).mode & 0o100).toBe(0o100);
  });

  test('a Git LFS pointer is never installed in place of its file', async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 12345\n`;
    const { first, lessons, installed, change } = await createSubscriber({
      'skills/s/SKILL.md': renderSkill('s'),
      'skills/s/font.ttf': pointer,
      'lessons/lfs.md': `${pointer}\nThat is what a pointer looks like.\n`,
    });
    expect([first, Object.keys(installed())]).toEqual([
      [0, 'added team:lfs', 'added team:s'],
      ['lessons/team/lfs.md', 'skills/s/SKILL.md'],
    ]);
    change({ 'skills/s/SKILL.md': renderSkill('s', 'changed') });
    expect((await lessons('sync')).stdout).toContain('left out skills/s/font.ttf (The file is in Git LFS');
  });

  test('an unreadable item is named with its line, the rest installs, and its earlier version stays', async () => {
    const { change, lessons, installed, json, sync } = await createSubscriber(FILES);
    change({ 'lessons/git/a.md': renderLesson('A2', 'tags: [x]\npriority: high'), 'lessons/b.md': renderLesson('B') });
    expect(await lessons('sync')).toMatchObject({ status: 3, stdout: expect.stringContaining('lessons/git/a.md:3') });
    expect(installed()).toEqual({ ...INSTALLED, 'lessons/team/b.md': renderLesson('B') });
    expect(await json('show', 'git/a')).toMatchObject({ title: 'A', installed: true });
    change({ 'lessons/git/a.md': renderLesson('A3') });
    expect(await sync()).toEqual([0, 'updated team:git/a']);
  });

  test('a source directory that was deleted is a failure, not an empty registry', async () => {
    const { sync, upstream, installed } = await createSubscriber(FILES);
    writeFiles(upstream, { '.': null });
    expect([await sync(), installed()]).toEqual([[1], INSTALLED]);
  });
});

describe("the user's changes survive", () => {
  test('an edit is kept and reported, and is a conflict once upstream changes or deletes the item', async () => {
    const { sync, change, edit, installed } = await createSubscriber(FILES);
    const edits = { 'lessons/team/git/a.md': renderLesson('Mine'), 'skills/s/ref/one.md': 'mine' };
    edit(edits);
    expect(await sync()).toEqual([0, 'edited team:git/a', 'edited team:s']);
    change({ 'lessons/git/a.md': null, 'skills/s/SKILL.md': renderSkill('s', 'new') });
    for (const _ of [1, 2]) expect(await sync()).toEqual([3, 'conflict team:git/a', 'conflict team:s']);
    expect(installed()).toEqual({ ...INSTALLED, ...edits });
  });

  test('an edit that keeps the size and the time', async () => {
    const { sync, change, edit, installed, agents } = await createSubscriber(FILES);
    const file = join(agents, 'skills/s/ref/one.md');
    const { atime, mtime } = statSync(file);
    edit({ 'skills/s/ref/one.md': 'two' });
    utimesSync(file, atime, mtime);
    change({ 'skills/s': null });
    expect([await sync(), installed()['skills/s/ref/one.md']]).toEqual([[3, 'conflict team:s'], 'two']);
  });

  test('an edit that upstream then makes too is no conflict', async () => {
    const { sync, change, edit } = await createSubscriber(FILES);
    edit({ 'lessons/team/git/a.md': renderLesson('Same') });
    change({ 'lessons/git/a.md': renderLesson('Same') });
    expect([await sync(), await sync()]).toEqual([[0, 'updated team:git/a'], [0]]);
    change({ 'lessons/git/a.md': null });
    expect(await sync()).toEqual([0, 'removed team:git/a']);
  });

  test('extra files in a skill are no edit, and outlive updates, removal and a new install', async () => {
    const { sync, change, edit, installed } = await createSubscriber(FILES);
    const extras = { 'skills/s/notes.md': 'mine', 'skills/s/ref/__pycache__/x.pyc': 'cache' };
    edit(extras);
    expect(await sync()).toEqual([0]);
    change({
      'skills/s/SKILL.md': renderSkill('s', 'new'),
      'skills/s/ref/one.md': null,
      'lessons/git/a.md': renderLesson('A'),
    });
    expect([await sync(), installed()]).toMatchObject([
      [0, 'updated team:s'],
      { ...extras, 'skills/s/SKILL.md': renderSkill('s', 'new') },
    ]);
    change({ 'skills/s': null });
    expect([await sync(), installed()]).toEqual([
      [0, 'removed team:s'],
      { ...extras, 'lessons/team/git/a.md': renderLesson('A') },
    ]);
    change(FILES);
    expect([await sync(), installed()]).toEqual([[0, 'added team:s'], { ...extras, ...INSTALLED }]);
  });

  test.each([['notes'], ['notes/below'], ['NOTES']])(
    'upstream adding %s where the user has a file is a conflict',
    async (path) => {
      const { sync, change, edit, installed } = await createSubscriber(FILES);
      edit({ 'skills/s/notes': 'mine' });
      change({ [`skills/s/${path}`]: 'theirs' });
      expect([await sync(), installed()]).toEqual([[3, 'conflict team:s'], { ...INSTALLED, 'skills/s/notes': 'mine' }]);
    },
  );

  test('a deleted item comes back, but one deleted file of a skill is an edit', async () => {
    const { sync, edit } = await createSubscriber(FILES);
    edit({ 'lessons/team': null, 'skills/s/ref': null });
    expect(await sync()).toEqual([0, 'added team:git/a', 'edited team:s']);
  });

  test("a hand-written skill of the same name is never replaced or removed, nor is a file in the registry's directory", async () => {
    const localFiles = { 'skills/s/SKILL.md': renderSkill('s', 'mine'), 'lessons/team/mine.md': 'mine' };
    const { first, edit, lessons, installed } = await createSubscriber(FILES, {
      own: { '.agents/skills/s/SKILL.md': renderSkill('s', 'mine') },
    });
    expect(first).toEqual([3, 'added team:git/a', 'clash team:s']);
    edit(localFiles);
    await lessons('registry', 'remove', 'team');
    expect(installed()).toEqual(localFiles);
  });

  test('an equal copy that was there before the first sync is recorded, and never deleted', async () => {
    const own = { '.agents/skills/s/SKILL.md': renderSkill('s'), '.agents/skills/s/ref/one.md': 'one' };
    const { first, sync, change, installed } = await createSubscriber(FILES, { own });
    change({ 'skills/s': null });
    expect([first, await sync(), await sync(), installed()]).toEqual([
      [0, 'added team:git/a', 'adopted team:s'],
      [0, 'kept team:s'],
      [0],
      INSTALLED,
    ]);
  });

  testWithSymlinks(
    'nothing is written through a link that the user put in place of a skill, or inside one',
    async () => {
      for (const linked of ['skills/s', 'skills/s/ref']) {
        const { sync, change, agents, home } = await createSubscriber(FILES);
        renameSync(join(agents, linked), join(home, 'checkout'));
        symlinkSync(join(home, 'checkout'), join(agents, linked));
        const before = readFiles(join(home, 'checkout'));
        change({ 'skills/s/ref/one.md': 'changed' });
        expect([await sync(), readFiles(join(home, 'checkout'))]).toEqual([[3, 'conflict team:s'], before]);
      }
    },
  );

  test("a registry cannot take the name of the user's own directory, or of another registry", async () => {
    const { json, upstream } = await createSubscriber(FILES, {
      own: { '.agents/lessons/mine/x.md': renderLesson('X') },
    });
    expect((await json('sync', upstream, '--name', 'Mine')).error.code).toBe('name-taken');
    expect(
      (await json('sync', join(createFixtureDirectory({ 'team/lessons/a.md': renderLesson('A') }), 'team'))).error.code,
    ).toBe('name-taken');
    for (const name of ['../x', 'con', 'a.'])
      expect((await json('sync', upstream, '--name', name)).error.code).toBe('usage');
  });

  test('removing a registry keeps edits, and its source, even from inside that directory', async () => {
    const { edit, json, upstream, installed } = await createSubscriber({ ...FILES, '.agents/keep': '' });
    edit({ 'lessons/team/git/a.md': 'mine' });
    expect(listChanges(await json('registry', 'remove', 'team', { cwd: upstream }))).toEqual([
      'kept team:git/a',
      'removed team:s',
    ]);
    expect([installed(), readFiles(upstream)]).toEqual([
      { 'lessons/team/git/a.md': 'mine' },
      { ...FILES, '.agents/keep': '' },
    ]);
  });
});

describe('status, diff and reset', () => {
  test('status and --dry-run print the plan that sync then executes, and change nothing', async () => {
    const { change, edit, json, lessons, agents, installed } = await createSubscriber(FILES);
    edit({ 'skills/s/ref/one.md': 'mine' });
    change({ 'lessons/git/a.md': renderLesson('Zebra'), 'lessons/b.md': renderLesson('B') });
    const readState = async () => [installed(), readFileSync(join(agents, 'lessons.lock'), 'utf8'), await json('list')];
    const before = await readState();
    const plan = await json('sync', '--dry-run');
    expect((await json('status')).homes).toEqual(plan.homes);
    expect((await lessons('status')).stdout).toMatch(/to update +git\/a/);
    expect(await readState()).toEqual(before);
    expect((await json('sync')).homes).toEqual(plan.homes);
  });

  test('a dry run subscribes to nothing', async () => {
    const { json, agents } = createUser();
    expect(listChanges(await json('sync', createFixtureDirectory(FILES), '--name', 'team', '--dry-run'))).toHaveLength(
      2,
    );
    expect(readdirSync(agents)).toEqual(['.lessons']);
  });

  test('diff shows an edit, and reset discards it, keeping a backup and extra files', async () => {
    const { edit, change, sync, json, lessons, installed } = await createSubscriber(FILES);
    edit({ 'skills/s/ref/one.md': 'mine\n', 'skills/s/notes': 'extra' });
    change({ 'skills/s/ref/one.md': 'theirs\n' });
    await sync();
    expect((await lessons('diff', 's')).stdout).toMatch(
      /notes is your own\n--- registry\/ref\/one.md\n.*-theirs\n\+mine/s,
    );
    const { backup } = await json('reset', 'team:s');
    expect(readFiles(backup)).toEqual({ 'SKILL.md': renderSkill('s'), notes: 'extra', 'ref/one.md': 'mine\n' });
    expect([installed(), await sync()]).toEqual([
      { ...INSTALLED, 'skills/s/ref/one.md': 'theirs\n', 'skills/s/notes': 'extra' },
      [0],
    ]);
    expect(await json('reset', 'git/a')).toMatchObject({ backup: null });
  });

  test('reset removes an edited item that upstream deleted, and resolves a clash', async () => {
    const { edit, change, sync, json, installed } = await createSubscriber(FILES, {
      own: { '.agents/skills/s/SKILL.md': 'mine' },
    });
    edit({ 'lessons/team/git/a.md': 'edited' });
    change({ lessons: null });
    await sync();
    expect(readFileSync((await json('reset', 'git/a')).backup, 'utf8')).toBe('edited');
    expect(readFiles((await json('reset', 's')).backup)).toEqual({ 'SKILL.md': 'mine' });
    expect([installed(), await sync()]).toEqual([
      { 'skills/s/SKILL.md': renderSkill('s'), 'skills/s/ref/one.md': 'one' },
      [0],
    ]);
  });
});

describe('links for Claude Code', () => {
  test('are made only where it is installed, and go with the skill', async () => {
    const { sync, change, home } = await createSubscriber(FILES);
    expect(existsSync(join(home, '.claude'))).toBe(false);
    writeFiles(home, { '.claude/skills/own/SKILL.md': 'mine' });
    await sync();
    expect(realpathSync(join(home, '.claude/skills/s'))).toBe(join(home, '.agents/skills/s'));
    change({ skills: null });
    await sync();
    expect(readdirSync(join(home, '.claude/skills'))).toEqual(['own']);
  });

  test("never replace the user's own skill there", async () => {
    const { first, lessons, home } = await createSubscriber(FILES, { own: { '.claude/skills/s/SKILL.md': 'mine' } });
    await lessons('registry', 'remove', 'team');
    expect([first[0], readFiles(join(home, '.claude'))]).toEqual([3, { 'skills/s/SKILL.md': 'mine' }]);
  });

  testWithSymlinks('resolve when the directories and lessons.json are links into a dotfiles repository', async () => {
    const { lessons, home, agents } = createUser();
    const dotfiles = createFixtureDirectory({
      'deep/claude-skills/.keep': '',
      'skills/.keep': '',
      'lessons.json': '{\n\t// mine\n\t"minPriority": 3,\n}\n',
    });
    for (const dir of ['.claude', '.agents']) mkdirSync(join(home, dir));
    const links = {
      '.claude/skills': 'deep/claude-skills',
      '.agents/skills': 'skills',
      '.agents/lessons.json': 'lessons.json',
    };
    for (const [link, target] of Object.entries(links)) symlinkSync(join(dotfiles, target), join(home, link));
    expect((await lessons('sync', createFixtureDirectory(FILES), '--name', 'team')).status).toBe(0);
    expect(readFileSync(join(home, '.claude/skills/s/ref/one.md'), 'utf8')).toBe('one');
    expect(Object.keys(links).every((link) => lstatSync(join(home, link)).isSymbolicLink())).toBe(true);
    expect(readFileSync(join(agents, 'lessons.json'), 'utf8')).toMatch(
      /\t\/\/ mine\n\t"minPriority": 3,\n\t"registries"/,
    );
  });

  testWithSymlinks('are made through links whose targets do not exist yet, as lessons.json is', async () => {
    const { lessons, home } = createUser(
      createFixtureDirectory({ '.claude/x': '', '.agents/x': '', 'dotfiles/x': '' }),
    );
    symlinkSync('../dotfiles/skills', join(home, '.claude/skills'));
    symlinkSync('../dotfiles/lessons.json', join(home, '.agents/lessons.json'));
    expect((await lessons('sync', createFixtureDirectory(FILES), '--name', 'team')).status).toBe(0);
    expect(['lessons.json', 'skills/s/SKILL.md'].map((path) => existsSync(join(home, 'dotfiles', path)))).toEqual([
      true,
      true,
    ]);
  });

  testWithSymlinks('are not needed when its whole directory is a link to the skills directory', async () => {
    const { sync, home, json } = await createSubscriber(FILES);
    mkdirSync(join(home, '.claude'));
    symlinkSync('../.agents/skills', join(home, '.claude/skills'));
    expect([await sync(), (await json('list', '--type', 'skill')).length]).toEqual([[0], 1]);
  });
});

describe('corrupt files', () => {
  test.each([
    ['lessons.lock', '{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> other\n}', /merge-conflict markers.*--theirs/s],
    ['lessons.lock', '{"format": 2, "registries": {}}', /Upgrade/],
    ['lessons.json', '{"registries": [', /line 1/],
    ['lessons.json', '{"registries": [{"name": "../x", "source": "y"}]}', /name/],
    ['.lessons/installed.json', '{"format": 2}', /Upgrade/],
  ])('an invalid %s is reported and unchanged, never read as empty', async (file, text, message) => {
    const { edit, lessons, installed, agents } = await createSubscriber(FILES);
    edit({ [file]: text });
    expect(await lessons('sync')).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
    expect([installed(), readFileSync(join(agents, file), 'utf8')]).toEqual([INSTALLED, text]);
  });

  test.each([
    ['one flipped byte of content', (bytes) => bytes.fill('X', 10, 11)],
    ['zeros', (bytes) => bytes.fill(0)],
    ['truncated content', (bytes) => bytes.subarray(0, 40)],
  ])('a mirror with %s is rebuilt, and its bytes are never installed', async (_, corrupt) => {
    const { edit, sync, json, installed, agents } = await createSubscriber(FILES);
    const mirror = join(agents, '.lessons/registries/team/mirror');
    const corruptMirror = () => {
      for (const name of readdirSync(mirror).filter((other) => other !== 'mirror.json'))
        writeFiles(mirror, { [name]: corrupt(readFileSync(join(mirror, name))) });
    };
    corruptMirror();
    edit({ 'lessons/team': null });
    expect([await sync(), installed()]).toEqual([[0, 'added team:git/a'], INSTALLED]);
    await json('list');
    corruptMirror();
    expect(await json('search', 'phrase works')).toHaveLength(2);
  });
});

test('six syncs at once lose no subscription and no lock entry', async () => {
  const { lessons, json, agents } = createUser();
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const runs = names.map((name) =>
    lessons(
      'sync',
      createFixtureDirectory({ 'lessons/x.md': renderLesson(name), [`skills/${name}/SKILL.md`]: renderSkill(name) }),
      '--name',
      name,
    ),
  );
  expect((await Promise.all(runs)).map(({ status }) => status)).toEqual([0, 0, 0, 0, 0, 0]);
  expect(Object.keys(JSON.parse(readFileSync(join(agents, 'lessons.lock'), 'utf8')).registries)).toEqual(names);
  expect([(await json('list')).length, listChanges(await json('sync'))]).toEqual([12, []]);
});

test.skipIf(process.platform === 'win32')(
  'an unattended sync holds new executables, and never subscribes',
  async () => {
    const { sync, change, installed } = await createSubscriber(FILES, { args: ['--updates', 'auto'] });
    change({ 'skills/s/run.sh': '#!/bin/sh\n', 'lessons/b.md': renderLesson('B') });
    expect([await sync('--unattended'), installed()]).toEqual([
      [3, 'added team:b', 'held team:s'],
      { ...INSTALLED, 'lessons/team/b.md': renderLesson('B') },
    ]);
    expect(await sync()).toEqual([0, 'updated team:s']);
    change({ 'skills/s/ref/one.md': 'text only' });
    expect(await sync('--unattended')).toEqual([0, 'updated team:s']);
    expect(listChanges(await createUser().json('sync', '--unattended'))).toEqual([]);
  },
);

test("an update keeps the user's empty directories in a skill, and the times and modes of what else is there", async () => {
  const { agents, edit, change, sync } = await createSubscriber({ 'skills/s/SKILL.md': renderSkill('s') });
  const getPath = (path) => join(agents, 'skills/s', path);
  edit({ 'skills/s/private/key': 'mine' });
  mkdirSync(getPath('out/empty'), { recursive: true });
  chmodSync(getPath('private'), 0o700);
  utimesSync(getPath('private/key'), 1e9, 1e9);
  const { mode } = statSync(getPath('private'));
  change({ 'skills/s/more.txt': 'new' });
  expect(await sync()).toEqual([0, 'updated team:s']);
  expect([
    existsSync(getPath('out/empty')),
    statSync(getPath('private')).mode,
    statSync(getPath('private/key')).mtimeMs,
  ]).toEqual([true, mode, 1e12]);
});
