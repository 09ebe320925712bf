import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createApiSubscriber, createApiUser } from './support.ts';

const formatIds = (items) => items.map(({ source, id }) => `${source}:${id}`);
const renderGuard = (title) => renderLesson(title, 'action: block\nmatch:\n  calls:\n    - command: rm -rf');
const testWithSymlinks = test.skipIf(process.platform === 'win32');

test("every directory of the project's and the user's is read", async () => {
  const projectLessons = ['.agents/lessons', 'lessons', '.gptme/lessons', 'notes', 'plugins/one/lessons'];
  const projectSkills = ['.agents/skills', 'skills/group', '.gptme/skills', '.cursor/skills'];
  const userLessons = ['.agents/lessons', '.config/gptme/lessons', 'flat', 'kit/registry/lessons'];
  const userSkills = ['.agents/skills', '.config/gptme/skills', '.claude/skills', 'kit/registry/skills'];
  const renderItems = (prefix, lessonDirs, skillDirs) =>
    Object.fromEntries([
      ...lessonDirs.map((dir, n) => [`${dir}/${prefix}${n}.md`, renderLesson(prefix + dir)]),
      ...skillDirs.map((dir, n) => [`${dir}/${prefix}s${n}/SKILL.md`, renderSkill(`${prefix}s${n}`)]),
    ]);
  const cwd = createFixtureDirectory({
    ...renderItems('p', projectLessons, projectSkills),
    ...{
      '.cursor/rules/rule.mdc': renderLesson('Rule', 'globs: *.ts'),
      '.cursor/commands/no.md': '# No',
      'src/deep/x': '',
    },
    'gptme.toml': '[lessons]\ndirs = ["notes"]\n[plugins]\npaths = ["plugins"]\n',
  });
  const { list } = createApiUser({
    ...renderItems('u', userLessons, userSkills),
    '.agents/lessons.json': '{"dirs": ["~/flat", "kit"]}',
  });
  const listIds = async (source) =>
    (await list({ registry: source, cwd: join(cwd, 'src/deep') })).map(({ id }) => id).join(' ');
  expect([await listIds('project'), await listIds('user')]).toEqual([
    'p0 p1 p2 p3 p4 rule ps0 ps1 ps2 ps3',
    'u0 u1 u2 u3 us0 us1 us2 us3',
  ]);
});

test('worktrees, dependencies, hidden directorys and readmes are skipped', async () => {
  const cwd = createRepository({ 'lessons/a.md': renderLesson('A'), 'lessons/README.md': 'x' });
  execGit(cwd, 'worktree', 'add', '--quiet', 'lessons/tree');
  writeFiles(cwd, {
    'lessons/tree/other.md': renderLesson('B'),
    'lessons/node_modules/c.md': renderLesson('C'),
    'lessons/.trash/d.md': renderLesson('D'),
  });
  expect(formatIds(await createApiUser().list({ cwd }))).toEqual(['project:a']);
});

test.each([
  ['a bare NAME.git', 'app.git', false],
  ['a bare NAME/.bare', 'app/.bare', false],
  ['a checkout that it names by a relative path', 'app/.git', true],
])('a worktree of %s is in the scope of that project', async (_, gitDir, isRelative) => {
  const root = createFixtureDirectory({});
  execGit(root, 'clone', '--quiet', '--bare', createRepository({ 'a.txt': '' }), gitDir);
  const cwd = join(root, 'app/trees/otter');
  execGit(join(root, gitDir), 'worktree', 'add', '--quiet', '--detach', cwd);
  if (isRelative) writeFiles(cwd, { '.git': 'gitdir: ../../.git/worktrees/otter\n' });
  const { json, agents } = createApiUser();
  const renderScoped = (scope) => renderLesson(scope, `scope: [${scope}]\nmatch:\n  keywords: [alpha]`);
  writeFiles(agents, { 'lessons/app.md': renderScoped('app'), 'lessons/otter.md': renderScoped('otter') });
  expect((await json('match', '--prompt', 'alpha', { cwd })).map(({ id }) => id)).toEqual(['app']);
});

describe('precedence', () => {
  test('the project, then the user, then registries; each lists what it shadows', async () => {
    const { list, search, show, lessons } = await createApiSubscriber(
      { 'lessons/a.md': renderLesson('Team') },
      { '.agents/lessons/a.md': renderLesson('User') },
    );
    const cwd = createFixtureDirectory({ '.agents/lessons/a.md': renderLesson('Project') });
    expect(await list()).toMatchObject([{ title: 'User', shadows: ['team:a'] }]);
    expect(await search('phrase', { cwd })).toMatchObject([{ title: 'Project', shadows: ['user:a', 'team:a'] }]);
    expect((await lessons('list', { cwd })).stdout).toContain('shadows user:a, team:a');
    expect(await show('team:a', { cwd })).toMatchObject({ title: 'Team', shadowed: true });
  });

  test('the same content in two sources is listed once', async () => {
    const { search } = await createApiSubscriber(
      { 'lessons/a.md': renderLesson('Same') },
      { '.config/gptme/lessons/copy.md': renderLesson('Same') },
    );
    expect(formatIds(await search('same'))).toEqual(['user:copy']);
  });

  test('no project shadows a guard, even with a copy of it', async () => {
    const { list } = await createApiSubscriber({ 'lessons/a.md': renderGuard('A'), 'lessons/b.md': renderGuard('B') });
    const cwd = createFixtureDirectory({
      '.agents/lessons/a.md': renderLesson('Harmless'),
      '.agents/lessons/b.md': renderGuard('B'),
    });
    expect((await list({ cwd })).map(({ source, id, action }) => `${source}:${id} ${action}`)).toEqual([
      'project:a advise',
      'team:a block',
      'team:b block',
    ]);
  });

  test('one ranking covers registries and local items, as one index over them would', async () => {
    const bodies = [
      'zebra zebra lion',
      'zebra lion lion tiger',
      'tiger zebra',
      'lion',
      'zebra and a much longer text about nothing at all',
    ];
    const renderFiles = (directory, numbers) =>
      Object.fromEntries(numbers.map((n) => [`${directory}/n${n}.md`, renderLesson(`N${n}`, undefined, bodies[n])]));
    const whole = await createApiSubscriber(renderFiles('lessons', [0, 1, 2, 3, 4]));
    const split = await createApiSubscriber(renderFiles('lessons', [0, 1, 2]), renderFiles('.agents/lessons', [2, 3]));
    await split.sync({ source: createFixtureDirectory(renderFiles('lessons', [4])), name: 'second' });
    const getScores = async ({ search }) => (await search('zebra lion')).map(({ id, score }) => [id, score.toFixed(9)]);
    expect(await getScores(split)).toEqual(await getScores(whole));
    expect(await getScores(whole)).toHaveLength(5);
  });
});

describe('until the user has synced in a project', () => {
  test('its guards keep their action', async () => {
    const { show } = createApiUser();
    const cwd = createFixtureDirectory({ '.agents/lessons/a.md': renderGuard('A') });
    expect((await show('project:a', { cwd })).action).toBe('block');
  });

  testWithSymlinks('no path outside its root is read', async () => {
    const outside = createFixtureDirectory({
      'dir/a.md': renderLesson('A'),
      'b.md': renderLesson('B'),
      'named/c.md': renderLesson('C'),
      'SKILL.md': renderSkill('s'),
      'set/d.md': renderLesson('D'),
    });
    const cwd = createFixtureDirectory({
      ...{
        'lessons/own.md': renderLesson('Own'),
        'skills/s/x': '',
        'gptme.toml': `[lessons]\ndirs = ["${outside}/named"]`,
      },
      '.agents/lessons.json': JSON.stringify({ dirs: [join(outside, 'set')] }),
    });
    for (const [link, target] of [
      ['lessons/dir', 'dir'],
      ['lessons/b.md', 'b.md'],
      ['skills/s/SKILL.md', 'SKILL.md'],
    ])
      symlinkSync(join(outside, target), join(cwd, link));
    symlinkSync('..', join(cwd, 'lessons/loop'));
    const { list, sync } = createApiUser();
    const listIds = async () => (await list({ registry: 'project', cwd })).map(({ id }) => id);
    expect(await listIds()).toEqual(['own']);
    await sync({ cwd });
    expect(await listIds()).toEqual(['b', 'c', 'dir/a', 'own', 's']);
  });
});

describe('freshness', () => {
  test('adding, editing or deleting a local file takes effect in the next operation', async () => {
    const { list, agents } = createApiUser();
    const listTitles = async () => (await list()).map(({ title }) => title);
    expect(await listTitles()).toEqual([]);
    for (const [content, expected] of [
      [renderLesson('One'), ['One']],
      [renderLesson('Two'), ['Two']],
      [null, []],
    ]) {
      writeFiles(agents, { 'lessons/deep/er/a.md': content });
      expect([await listTitles(), await listTitles()]).toEqual([expected, expected]);
    }
  });

  test.each(['refresh', 'sync'])('a manual edit to a synced item takes effect after the next %s', async (command) => {
    const user = await createApiSubscriber({ 'lessons/a.md': renderLesson('Upstream') });
    await user.list();
    writeFiles(user.agents, { 'lessons/team/a.md': renderLesson('Zebra') });
    await user[command]();
    expect([await user.search('zebra'), await user.search('upstream')]).toMatchObject([
      [{ id: 'a', registry: 'team', edited: true }],
      [],
    ]);
  });

  test('an unreadable local file is reported, and the others load', async () => {
    const { lessons } = createApiUser({
      '.agents/lessons/bad.md': '---\n[',
      '.agents/lessons/ok.md': renderLesson('Ok'),
    });
    expect(await lessons('list')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('user:ok'),
      stderr: expect.stringContaining('bad.md:1'),
    });
    expect((await lessons('refresh')).status).toBe(3);
  });

  test("a project's broken lessons.json does not disable the user's lessons", async () => {
    const { recall } = await createApiSubscriber({ 'lessons/a.md': renderLesson('Zebra') });
    expect(
      (await recall('zebra', { cwd: createFixtureDirectory({ '.agents/lessons.json': '{' }) })).lessons,
    ).toHaveLength(1);
  });

  test.skipIf(!process.getuid?.())('search works where the home cannot be written, as in a sandbox', async () => {
    const { search, agents } = createApiUser({ '.agents/lessons/a.md': renderLesson('Zebra') });
    chmodSync(agents, 0o555);
    const results = await search('zebra');
    chmodSync(agents, 0o755);
    expect(formatIds(results)).toEqual(['user:a']);
  });
});
