import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createSubscriber as createCliSubscriber, listChanges, readInstalledFiles, readJson } from '../support/team.ts';
import { createSubscriber, createUser } from './support.ts';

const renderTaggedLesson = (title, tag) => renderLesson(title, `tags: [${tag}]\nmatch:\n  keywords: [some phrase]`);
const createSkillFiles = (name, ...ids) => ({
  [`skills/${name}/SKILL.md`]: renderSkill(name, '', `depends: [${ids}]`),
});

describe('several registries', () => {
  test.each(['user', 'project', 'lesson', 'skill'])('none is named %s, which qualifies an id', async (name) => {
    const { json } = createUser();
    const source = join(createFixtureDirectory({ [`${name}/lessons/a.md`]: renderLesson('A') }), name);
    expect((await json('sync', source)).error).toMatchObject({ code: 'name-taken' });
    expect(listChanges(await json('sync', source, '--name', 'team'))).toEqual(['added team:a']);
  });

  test('an id with brackets or braces selects that item alone', async () => {
    const ids = ['a[1]', 'a1', '{b,c}', 'b'];
    const files = Object.fromEntries(ids.map((id) => [`lessons/${id}.md`, renderLesson(id)]));
    const { first, sync } = await createSubscriber(files, { args: ['--only', 'a[1]'] });
    expect(first).toEqual([0, 'added team:a[1]']);
    expect(await sync('team', '--include={b,c}')).toEqual([0, 'added team:{b,c}']);
  });

  test('lessons of all apply; a skill goes to the earlier, and to the next when that drops it', async () => {
    const { sync, change, installed, json, lessons } = await createSubscriber({
      'lessons/a.md': renderLesson('One'),
      'skills/s/SKILL.md': renderSkill('s', 'one'),
      ...createSkillFiles('same'),
    });
    const second = createFixtureDirectory({
      'lessons/a.md': renderLesson('Two'),
      'skills/s/SKILL.md': renderSkill('s', 'two'),
      ...createSkillFiles('same'),
    });
    expect(await sync(second, '--name', 'second')).toEqual([3, 'added second:a', 'clash second:s']);
    expect((await lessons('sync')).stdout).toContain('team:s has its name, and is subscribed earlier');
    expect((await json('list')).map(({ source, id }) => `${source}:${id}`)).toEqual([
      'team:a',
      'second:a',
      'team:s',
      'team:same',
    ]);
    change({ skills: null });
    expect([await sync(), installed()['skills/s/SKILL.md']]).toEqual([
      [0, 'updated second:s'],
      renderSkill('s', 'two'),
    ]);
  });

  test('a clash in `name` is reported, with another registry, within one, or with an own skill', async () => {
    const files = {
      'registry/skills/a/SKILL.md': renderSkill('shared'),
      'registry/skills/b/SKILL.md': renderSkill('shared', 'b'),
      'registry/skills/c/SKILL.md': renderSkill('c'),
    };
    const { first, sync } = await createSubscriber(files, {
      own: { '.agents/skills/mine/SKILL.md': renderSkill('c') },
    });
    expect(first.filter((line) => /clash/.test(line))).toEqual(['clash team:b', 'clash team:c']);
    expect(
      await sync(createFixtureDirectory({ 'd/SKILL.md': renderSkill('shared', 'd') }), '--name', 'second'),
    ).toEqual([3, 'clash second:d', 'clash team:b', 'clash team:c']);
  });

  test('one that is unreachable does not block the others', async () => {
    const { sync, upstream, installed } = await createSubscriber({ 'lessons/a.md': renderLesson('A') });
    const second = createFixtureDirectory({ 'lessons/b.md': renderLesson('B') });
    await sync(second, '--name', 'second');
    writeFiles(upstream, { '.': null });
    writeFiles(second, { 'lessons/b.md': renderLesson('B2') });
    expect([await sync(), Object.keys(installed())]).toEqual([
      [1, 'updated second:b'],
      ['lessons/second/b.md', 'lessons/team/a.md'],
    ]);
    expect(await sync('second')).toEqual([0]);
  });

  test('a skill at the root is named by its frontmatter, which cannot lead elsewhere', async () => {
    const { installed, sync, change, home } = await createSubscriber({
      'SKILL.md': renderSkill('solo'),
      'lessons/x.md': 'x',
    });
    expect(Object.keys(installed())).toEqual(['skills/solo/SKILL.md', 'skills/solo/lessons/x.md']);
    change({ 'SKILL.md': renderSkill('../../out') });
    expect([(await sync())[0], existsSync(join(home, 'out')), Object.keys(installed()).length]).toEqual([3, false, 2]);
  });

  test("a build's manifest cannot write outside its install path", async () => {
    const { lessons, home, agents } = createUser();
    const out = createTempDirectory();
    await lessons(
      'build',
      createFixtureDirectory({
        'lessons/a.md': renderLesson('A'),
        'lessons/ok.md': renderLesson('Ok'),
        ...createSkillFiles('s'),
        'skills/s/x': 'x',
      }),
      '--out',
      out,
    );
    const text = readFileSync(join(out, 'manifest.json'), 'utf8');
    writeFiles(out, {
      'manifest.json': text.replace('"a.md"', '"../../../evil.md"').replace('"path":"x"', '"path":"../../../evil"'),
    });
    expect((await lessons('sync', out, '--name', 'team')).status).not.toBe(0);
    expect(readdirSync(home)).toEqual(['.agents']);
    expect(Object.keys(readInstalledFiles(agents)).filter((path) => path !== 'lessons/team/ok.md')).toEqual([]);
  });
});

describe('selection', () => {
  const FILES = {
    'lessons/git/a.md': renderTaggedLesson('Alpha', 'tool:git'),
    'lessons/git/deep/b.md': renderTaggedLesson('Beta', 'risky'),
    'lessons/c.md': renderTaggedLesson('Gamma', 'Tool:Git'),
    ...createSkillFiles('pdf'),
  };

  test.each([
    [
      ['--only', 'git/*'],
      ['git/a', 'git/deep/b'],
    ],
    [
      ['--only', 'git'],
      ['git/a', 'git/deep/b'],
    ],
    [
      ['--only', 'b', '--only', 'pdf'],
      ['git/deep/b', 'pdf'],
    ],
    [
      ['--only', 'tag:tool:git'],
      ['c', 'git/a'],
    ],
    [
      ['--only', '*', '--except', 'tag:tool:*'],
      ['git/deep/b', 'pdf'],
    ],
  ])('%j', async (args, ids) => {
    const { first, sync } = await createSubscriber(FILES, { args });
    expect([first, await sync()]).toEqual([[0, ...ids.map((id) => `added team:${id}`)], [0]]);
  });

  test('it is remembered, changed and cleared, and a typo uninstalls nothing', async () => {
    const { sync, change, json, upstream } = await createCliSubscriber(FILES, { args: ['--only', 'git/*'] });
    change({ 'lessons/git/new.md': renderLesson('New'), 'lessons/other.md': renderLesson('Other') });
    expect(await sync(upstream)).toEqual([0, 'added team:git/new']);
    expect((await json('sync', '--only', 'gti/*')).error.code).toBe('no-match');
    expect(await sync('--except', 'tag:risky')).toEqual([0, 'removed team:git/deep/b']);
    expect(await sync('--only', '')).toEqual([0, 'added team:c', 'added team:other', 'added team:pdf']);
  });

  test('search covers what was left out, and the command that it gives installs that', async () => {
    const files = { ...FILES, 'lessons/git/deep/b/below.md': 'In a directory that has the same id.' };
    const { lessons, json, sync } = await createCliSubscriber(files, { args: ['--except', 'git/*'] });
    expect(await json('search', 'beta')).toMatchObject([{ id: 'git/deep/b', installed: false, path: null }]);
    expect((await json('show', 'deep/b')).body).toContain('Beta');
    const [, command] = /Install it with: lessons sync (.*)/.exec((await lessons('search', 'beta')).stdout);
    expect([await sync(...command.split(' ')), await sync()]).toEqual([[0, 'added team:git/deep/b'], [0]]);
  });

  test('dependencies are installed, also from another registry; cycles and missing ones are reported', async () => {
    const files = {
      ...createSkillFiles('a', 'b'),
      ...createSkillFiles('b', 'c', 'far', 'mine'),
      ...createSkillFiles('c', 'b'),
      ...createSkillFiles('unused'),
    };
    const { first, sync } = await createSubscriber(files, {
      args: ['--only', 'a'],
      own: { '.agents/skills/mine/SKILL.md': renderSkill('mine') },
    });
    expect(first).toEqual([
      3,
      'added team:a',
      'added team:b',
      'added team:c',
      'cycle team:c',
      'missing-dependency team:b',
    ]);
    const second = createFixtureDirectory({
      ...createSkillFiles('far'),
      ...createSkillFiles('x'),
      ...createSkillFiles('y'),
    });
    expect(await sync(second, '--name', 'second', '--only', 'x')).toEqual([
      0,
      'added second:far',
      'added second:x',
      'cycle team:c',
    ]);
  });

  test('an archived skill does not miss its dependencies', async () => {
    const { sync, lessons } = await createSubscriber(createSkillFiles('a', 'absent'));
    await lessons('archive', 'a');
    expect(await sync()).toEqual([0]);
  });

  test('an archived item is uninstalled, stays in the lock, and is found only on request', async () => {
    const { sync, edit, agents, json } = await createSubscriber(FILES);
    edit({
      'lessons.json': JSON.stringify({
        ...readJson(agents, 'lessons.json'),
        archived: [{ registry: 'team', type: 'lesson', id: 'c' }],
      }),
    });
    expect([await sync(), await sync()]).toEqual([[0, 'removed team:c'], [0]]);
    expect(readJson(agents, 'lessons.lock').registries.team.lessons).toHaveProperty('c');
    expect(await json('search', 'gamma')).toEqual([]);
    for (const command of [['search', 'gamma'], ['list']])
      expect(await json(...command, '--status', 'archived')).toMatchObject([{ id: 'c', status: 'archived' }]);
  });
});

describe('a project', () => {
  const FILES = {
    'lessons/a.md': renderLesson('A'),
    'skills/s/SKILL.md': renderSkill('s'),
    'skills/s/run.sh': '#!/bin/sh\n',
  };

  const PROJECT_FILES = { '.gitignore': 'dist', '.agents/skills/own/SKILL.md': renderSkill('own'), 'src/x': '' };
  const copyDirectory = (from, to = createTempDirectory()) => {
    cpSync(from, to, { recursive: true });
    return to;
  };
  let server, registry, lockedCommit, latestCommit, projectTemplate;
  const setHead = (commit) => writeFiles(registry.bare, { 'refs/heads/main': `${commit}\n` });
  beforeAll(async () => {
    server = await startGitServer();
    registry = server.host('acme/team', FILES);
    lockedCommit = execGit(registry.dir, 'rev-parse', 'HEAD');
    latestCommit = commitFiles(registry.dir, { 'lessons/a.md': renderLesson('Updated') });
    registry.push();
    projectTemplate = createRepository(PROJECT_FILES);
    return server.stop;
  });

  /** Pushes a commit with `files` on top of `latestCommit`. */
  function pushFiles(files) {
    const dir = copyDirectory(registry.dir);
    commitFiles(dir, files);
    execGit(dir, 'push', '--quiet', 'origin', 'main');
  }

  /** Creates a project that is locked one commit behind its registry. `clone` is created when it is destructured. */
  async function createTeam() {
    const cwd = copyDirectory(projectTemplate);
    const lead = createUser(createFixtureDirectory({ '.claude/settings.json': '{}' }));
    server.intercept = undefined;
    setHead(lockedCommit);
    expect((await lead.runSync(registry.url, '--project', { cwd: join(cwd, 'src') })).status).toBe(0);
    commitFiles(cwd);
    setHead(latestCommit);
    server.requests.length = 0;
    return {
      cwd,
      lead,
      teammate: createUser(),
      get clone() {
        const clone = createTempDirectory();
        execGit(cwd, 'clone', '--quiet', '--config', 'core.autocrlf=false', cwd, clone);
        return clone;
      },
    };
  }

  test("git holds the subscription and the lock, and a teammate's plain sync gives the same bytes", async () => {
    const { cwd, clone, teammate, lead } = await createTeam();
    expect(execGit(cwd, 'ls-files').split('\n')).toEqual([
      '.agents/lessons.json',
      '.agents/lessons.lock',
      '.agents/skills/own/SKILL.md',
      '.gitignore',
      'src/x',
    ]);
    expect([
      existsSync(join(cwd, '.claude/skills/s/SKILL.md')),
      existsSync(join(cwd, '.agents/.lessons')),
      readInstalledFiles(lead.agents),
    ]).toEqual([true, false, {}]);
    expect((await teammate.runSync({ cwd: clone })).status).toBe(0);
    expect([readInstalledFiles(join(clone, '.agents')), execGit(clone, 'status', '--porcelain')]).toEqual([
      readInstalledFiles(join(cwd, '.agents')),
      '',
    ]);
    expect(await teammate.json('show', 'a', { cwd: clone })).toMatchObject({ title: 'A', home: 'project' });
    expect(await teammate.json('list')).toEqual([]);
  });

  test('it installs its lock until --update, and asks only whether the revocations have changed', async () => {
    const { cwd, lead } = await createTeam();
    expect(listChanges(await lead.json('sync', { cwd }))).toEqual([]);
    server.requests.length = 0;
    expect([listChanges(await lead.json('sync', { cwd })), server.requests]).toMatchObject([[], [{ method: 'GET' }]]);
    expect(listChanges(await lead.json('sync', '--update', { cwd }))).toEqual(['updated team:a']);
    expect(readJson(cwd, '.agents/lessons.lock').registries.team.commit).toBe(latestCommit);
    execGit(cwd, 'checkout', '.');
    expect(listChanges(await lead.json('sync', '--offline', { cwd }))).toEqual(['updated team:a']);
    expect(readInstalledFiles(join(cwd, '.agents'))['lessons/team/a.md']).toBe(renderLesson('A'));
  });

  test('a wrong digest in the lock is refused', async () => {
    const { clone, teammate } = await createTeam();
    const lock = readFileSync(join(clone, '.agents/lessons.lock'), 'utf8').replace(
      /sha256:\w{64}/,
      `sha256:${'0'.repeat(64)}`,
    );
    writeFiles(clone, { '.agents/lessons.lock': lock });
    for (const flags of [[], ['--frozen']]) {
      expect(await teammate.lessons('sync', ...flags, { cwd: clone })).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('not what the lock records'),
      });
    }
    expect([
      Object.keys(readInstalledFiles(join(clone, '.agents'))),
      readFileSync(join(clone, '.agents/lessons.lock'), 'utf8'),
    ]).toEqual([['skills/own/SKILL.md'], lock]);
  });

  test("--frozen leaves the lock's bytes, or fails and changes nothing", async () => {
    const { clone, teammate } = await createTeam();
    const syncFrozen = () => teammate.json('sync', '--frozen', { cwd: clone });
    expect(listChanges(await syncFrozen())).toEqual(['added team:a', 'added team:s']);
    writeFiles(clone, { '.agents/lessons/team/a.md': 'mine' });
    expect([(await syncFrozen()).error.code, readInstalledFiles(join(clone, '.agents'))['lessons/team/a.md']]).toEqual([
      'not-frozen',
      'mine',
    ]);
    writeFiles(clone, { '.agents/lessons.lock': null });
    expect((await syncFrozen()).error.code).toBe('lock-outdated');
  });

  test('nothing is fetched for it until the user syncs in it', async () => {
    const { clone, teammate } = await createTeam();
    for (const command of [['status'], ['list'], ['search', 'a'], ['sync', '--unattended'], ['refresh'], ['diff', 'a']])
      await teammate.lessons(...command, { cwd: clone });
    expect(server.requests).toEqual([]);
  });

  test('.gitignore is the same on a machine that cannot fetch, has its own files there, or moved the project', async () => {
    const { cwd, clone, teammate, lead } = await createTeam();
    const getGitStatus = (dir) => execGit(dir, 'status', '--porcelain');
    server.intercept = (_, response) => response.writeHead(403).end();
    expect([(await teammate.runSync({ cwd: clone })).status, getGitStatus(clone)]).toEqual([1, '']);
    server.intercept = undefined;
    writeFiles(clone, {
      '.agents/skills/s/SKILL.md': renderSkill('s', 'mine'),
      '.claude/skills/s/SKILL.md': renderSkill('s'),
    });
    expect([(await teammate.runSync({ cwd: clone })).status, getGitStatus(clone)]).toEqual([3, '']);
    const moved = join(createTempDirectory(), 'moved');
    renameSync(cwd, moved);
    expect([(await lead.runSync({ cwd: moved })).status, getGitStatus(moved)]).toEqual([0, '']);
  });

  test('a conversation in a clone that is not synced yet starts with a notice, and doctor warns', async () => {
    const { clone, teammate } = await createTeam();
    await teammate.lessons('config', 'set', 'capture', 'explicit');
    writeFiles(teammate.agents, { '.lessons/background-sync.json': '' });
    const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 's', cwd: clone });
    const findNotices = async () =>
      [await teammate.lessons('hook', 'claude', { input }), await teammate.lessons('doctor', { cwd: clone })].map(
        ({ stdout }) => stdout.includes('Locked items that are not installed'),
      );
    expect(await findNotices()).toEqual([true, true]);
    await teammate.runSync({ cwd: clone });
    expect(await findNotices()).toEqual([false, false]);
  });

  test('a moved project is still updated and pruned, but a copy of it is not', async () => {
    const { cwd, lead } = await createTeam();
    pushFiles({ 'skills/s/SKILL.md': null });
    const [copy, moved] = [join(createTempDirectory(), 'copy'), join(createTempDirectory(), 'moved')];
    cpSync(cwd, copy, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    renameSync(cwd, moved);
    expect(listChanges(await lead.json('sync', '--update', { cwd: copy }))).toEqual(['clash team:a']);
    expect(listChanges(await lead.json('sync', '--update', { cwd: moved }))).toEqual([
      'removed team:s',
      'updated team:a',
    ]);
  });

  test.skipIf(!process.getuid?.())('an old cache that cannot be deleted does not fail a sync', async () => {
    const { agents, lessons } = createUser(
      createFixtureDirectory({ '.agents/.lessons/projects/other/cache/view.json': '' }),
    );
    const cache = join(agents, '.lessons/projects/other/cache');
    utimesSync(cache, 1, 1);
    chmodSync(cache, 0o555);
    const { status } = await lessons('sync');
    chmodSync(cache, 0o755);
    expect(status).toBe(0);
  });

  test('the downloads of a project that was deleted long ago are pruned, and its records stay', async () => {
    const { cwd, lead } = await createTeam();
    await lead.lessons('list', { cwd });
    const projects = join(lead.agents, '.lessons/projects');
    const state = join(projects, readdirSync(projects)[0]);
    const listStateAfterSync = async () => {
      await lead.runSync('--offline');
      return ['cache', 'registries', 'installed.json'].filter((name) => existsSync(join(state, name)));
    };
    expect(await listStateAfterSync()).toEqual(['cache', 'registries', 'installed.json']);
    for (const name of readdirSync(state)) utimesSync(join(state, name), 1, 1);
    expect(await listStateAfterSync()).toEqual(['registries', 'installed.json']);
    rmSync(cwd, { recursive: true });
    expect(await listStateAfterSync()).toEqual(['installed.json']);
  });

  test('--frozen works after --update has met an unreadable item', async () => {
    const { cwd, lead } = await createTeam();
    pushFiles({ 'lessons/a.md': '---\nmatch: [\n---\n' });
    expect(listChanges(await lead.json('sync', '--update', { cwd }))).toEqual(['unreadable team:a']);
    const { status, stdout } = await lead.lessons('sync', '--frozen', '--json', { cwd });
    expect([status, listChanges(JSON.parse(stdout))]).toEqual([0, ['removed team:a']]);
  });

  test("the user's lines in .gitignore keep their bytes", async () => {
    const own = Buffer.from('\xef\xbb\xbfcaf\xe9\n', 'latin1');
    const cwd = createFixtureDirectory({ '.agents/.keep': '', '.gitignore': own });
    const { lessons } = createUser();
    await lessons(
      'sync',
      createFixtureDirectory({ 'skills/à/SKILL.md': renderSkill('à') }),
      '--name',
      'team',
      '--project',
      { cwd },
    );
    expect(readFileSync(join(cwd, '.gitignore'), 'utf8')).toContain('/.agents/skills/à/\n');
    await lessons('registry', 'remove', 'team', { cwd });
    expect(readFileSync(join(cwd, '.gitignore'))).toEqual(own);
  });

  test.each([[[]], [['--offline']]])('--update %j with no server never moves the lock back', async (flags) => {
    const { cwd, clone, teammate, lead } = await createTeam();
    await teammate.runSync('--update', { cwd: clone });
    commitFiles(clone);
    execGit(cwd, 'pull', '--quiet', clone);
    server.intercept = (_, response) => response.writeHead(403).end();
    const { status } = await lead.lessons('sync', '--update', ...flags, { cwd });
    expect([status, execGit(cwd, 'status', '--porcelain')]).toEqual([1, '']);
  });

  test('a skill stays in the lock while the registry that depends on it cannot be fetched', async () => {
    const cwd = createFixtureDirectory({ '.agents/.keep': '' });
    const [base, top] = [
      createFixtureDirectory({ ...createSkillFiles('x'), ...createSkillFiles('y') }),
      createFixtureDirectory(createSkillFiles('z', 'y')),
    ];
    const { lessons } = createUser();
    await lessons('sync', base, '--name', 'base', '--only', 'x', '--project', { cwd });
    await lessons('sync', top, '--name', 'top', '--project', { cwd });
    const before = readFiles(cwd);
    writeFiles(top, { '': null });
    expect((await createUser().runSync({ cwd })).status).toBe(1);
    expect(readFiles(cwd)).toEqual(before);
  });

  test('--frozen fails where there is no lock', async () => {
    const cwd = createRepository({ x: '' });
    expect((await createUser().json('sync', '--project', '--frozen', { cwd })).error.code).toBe('lock-outdated');
  });

  test
    .skipIf(process.platform === 'win32')
    .each(['.lessons-staging', '.lessons-staging/old', 'skills/.lessons-staging', 'lessons/.lessons-staging'])(
    'a link at .agents/%s moves and deletes nothing elsewhere',
    async (link) => {
      const files = { 'old/file': 'mine', 'new/file': 'mine' };
      const outside = createFixtureDirectory(files);
      const cwd = createFixtureDirectory({ [`.agents/${link}`]: '' });
      writeFiles(cwd, {
        [`.agents/${link}`]: null,
        ...(link.endsWith('old') && { '.agents/.lessons-staging/new/old': '' }),
      });
      symlinkSync(outside, join(cwd, '.agents', link));
      expect((await createUser().runSync(createFixtureDirectory(FILES), '--project', { cwd })).status).toBe(0);
      expect(readFiles(outside)).toEqual(files);
    },
  );

  test('removing its registry removes the generated lines from .gitignore', async () => {
    const { cwd, lead } = await createTeam();
    await lead.lessons('registry', 'remove', 'team', { cwd });
    expect([readFileSync(join(cwd, '.gitignore'), 'utf8'), readdirSync(join(cwd, '.claude/skills'))]).toEqual([
      'dist\n',
      [],
    ]);
  });

  test('a directory inside it is stored by its relative path, and what was added since the lock waits for --update', async () => {
    const cwd = createFixtureDirectory({ '.agents/.keep': '', 'kit/lessons/a.md': renderLesson('A') });
    await createUser().runSync('kit', '--project', { cwd });
    expect(readJson(cwd, '.agents/lessons.json')).toEqual({ registries: [{ name: 'kit', source: './kit' }] });
    const copy = writeFiles(createFixtureDirectory(readFiles(cwd)), {
      '.agents/lessons': null,
      'kit/lessons/b.md': renderLesson('B'),
    });
    const { json } = createUser();
    expect([
      listChanges(await json('sync', { cwd: copy })),
      listChanges(await json('sync', '--update', { cwd: copy })),
    ]).toEqual([['added kit:a'], ['added kit:b']]);
  });

  test
    .skipIf(process.platform === 'win32')
    .each(['.agents/skills', '.agents/lessons', '.agents/lessons.lock', '.gitignore'])(
    'it cannot use a link at %s to write elsewhere',
    async (link) => {
      const source = pathToFileURL(createRepository(FILES)).href;
      const cwd = createFixtureDirectory({
        '.agents/lessons.json': JSON.stringify({ registries: [{ name: 'team', source }] }),
      });
      const outside = createFixtureDirectory({ file: '{"format":1,"registries":{}}' });
      symlinkSync(/lock|ignore/.test(link) ? join(outside, 'file') : outside, join(cwd, link));
      expect((await createUser().json('sync', { cwd })).error.code).toBe('outside-project');
      expect(readFiles(outside)).toEqual({ file: '{"format":1,"registries":{}}' });
    },
  );

  test("the user's home directory is never one", async () => {
    const { json } = createUser(createRepository({ x: '' }));
    expect((await json('sync', createFixtureDirectory(FILES), '--project')).error.code).toBe('usage');
  });
});

describe('a lessons.json that was edited by hand', () => {
  const FILES = { 'lessons/a.md': renderLesson('A') };
  const createUserWithConfig = (text) => createUser(createFixtureDirectory({ '.agents/lessons.json': text }));

  test('credentials in a source are used, and reach no other file or message', async () => {
    const server = await startGitServer({ login: 'me:hunter2' });
    onTestFinished(server.stop);
    const source = server.host('acme/team', FILES).url.replace('//', '//me:hunter2@');
    const { lessons, agents } = createUserWithConfig(JSON.stringify({ registries: [{ name: 'team', source }] }));
    for (const args of [['sync'], ['registry', 'list'], ['show', 'a']]) {
      const result = await lessons(...args, '--json');
      expect([result.status, JSON.stringify(result).includes('hunter2')]).toEqual([0, false]);
    }
    const matchingFiles = Object.entries(readFiles(agents)).filter(([, text]) => text.includes('hunter2'));
    expect(matchingFiles.map(([path]) => path)).toEqual(['lessons.json']);
  });

  test('a source that cannot be read can be replaced', async () => {
    const { json } = createUserWithConfig('{"registries": [{"name": "team", "source": "git://127.0.0.1/x"}]}');
    expect(listChanges(await json('sync', createFixtureDirectory(FILES), '--name', 'team'))).toEqual(['added team:a']);
  });

  test('a key that is there twice is refused, with its line', async () => {
    const { json } = createUserWithConfig('{"registries": [],\n"registries": []}');
    expect((await json('sync', createFixtureDirectory(FILES))).error.message).toContain(
      'a second "registries" on line 2',
    );
  });

  test.each([[null], [''], [['']]])('"only": %j leaves nothing out', async (only) => {
    const { json } = createUserWithConfig(
      JSON.stringify({ registries: [{ name: 'team', source: createFixtureDirectory(FILES), only }] }),
    );
    expect(listChanges(await json('sync'))).toEqual(['added team:a']);
  });
});

test('a directory that contains the home it is synced into does not offer the installed copies', async () => {
  const cwd = createFixtureDirectory({ 'rules/a.mdc': renderLesson('A'), 'kit/s/SKILL.md': renderSkill('s') });
  const { json } = createUser();
  const sync = async (...args) => listChanges(await json('sync', '--project', ...args, { cwd }));
  expect(await sync('.', '--name', 'own')).toEqual(['added own:a', 'added own:s']);
  expect(await sync('--update')).toEqual([]);
});
