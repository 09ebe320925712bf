import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { archive, build, list, reset, restore, search, show, sync } from '../../src/api/index.ts';
import { listSilencedGuards } from '../../src/api/silenced-guards.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { handleHookEvent } from '../../src/hook/handle-event.ts';
import { listGuardErrors } from '../../src/library/guards/list-errors.ts';
import { listUnmetLocks } from '../../src/library/lock-status.ts';
import { withEnvironment } from '../hosts/support.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';
import { cloneRepository } from '../support/vendored-project.ts';

const renderGuard = (body = 'Ask first.') =>
  renderLesson('Deploy', 'action: block\nmatch:\n  calls: [{command: make deploy}]', body);
const FILES = {
  'lessons/deploy.md': renderGuard(),
  'lessons/note.md': renderLesson('Note'),
  'skills/tidy/SKILL.md': renderSkill('tidy'),
};
const REASON = 'Blocks the release script';
const renderConfig = (...entries) => ({
  'lessons.config.json': JSON.stringify({
    revoked: entries.map((entry) => ({ reason: REASON, ...(typeof entry === 'string' ? { id: entry } : entry) })),
  }),
});

function createMachine() {
  const userFolder = createTempDirectory();
  const home = { userFolder, cwd: userFolder };
  const createProject = (cwd = createFixtureDirectory({ '.git/HEAD': '' })) => ({ userFolder, cwd, project: true });
  return { home, createProject };
}

const runSync = async (where, options = {}) => listChanges(await sync({ ...where, ...options }));
const listFiles = ({ cwd }) => Object.keys(readInstalledFiles(join(cwd, '.agents')));
const readLockText = ({ cwd }) => readFileSync(join(cwd, '.agents/lessons.lock'), 'utf8');
const listWarnings = (report) =>
  report.homes.flatMap(({ registries }) => registries.flatMap(({ warnings = [] }) => warnings));

function sendEvent({ userFolder, cwd }, phase, observation) {
  const event = { phase, conversation: 'one', agent: '', cwd, observations: observation ? [observation] : [] };
  return withEnvironment({ HOME: userFolder, USERPROFILE: userFolder }, () => handleHookEvent('claude', event));
}
const getDenial = async (where) =>
  (await sendEvent(where, 'call', { kind: 'call', tool: 'shell', command: 'make deploy' })).denial;

async function subscribe(files = FILES) {
  const machine = createMachine();
  const upstream = createFixtureDirectory(files);
  await sync({ ...machine.home, source: upstream, name: 'team' });
  return { ...machine, upstream };
}

describe('in a user home', () => {
  test('an unattended sync removes revoked items under `review`, and backs up edits', async () => {
    const { home, upstream } = await subscribe();
    writeFiles(home.cwd, {
      '.agents/lessons/team/deploy.md': renderGuard('Mine'),
      '.agents/skills/tidy/notes.txt': 'Notes',
    });
    writeFiles(upstream, renderConfig('deploy', 'skill:tidy', 'skill:note'));
    expect(await runSync(home, { dryRun: true })).toEqual(['revoked team:deploy', 'revoked team:tidy']);
    expect(await getDenial(home)).toBe('block');

    const { changes } = (await sync({ ...home, unattended: true })).homes[0];
    expect(changes.map(({ action, detail }) => [action, detail.startsWith(REASON)])).toEqual(
      Array(2).fill(['revoked', true]),
    );
    expect(listFiles(home)).toEqual(['lessons/team/note.md']);
    expect(Object.values(readFiles(join(home.cwd, '.agents/.lessons/backups'))).sort()).toEqual(
      [renderGuard('Mine'), renderSkill('tidy'), 'Notes'].sort(),
    );
    expect(await getDenial(home)).toBeUndefined();
    expect(await runSync(home)).toEqual([]);
    expect(await runSync(home, { frozen: true })).toEqual([]);

    writeFiles(upstream, renderConfig());
    expect(await runSync(home, { unattended: true })).toEqual(['held team:deploy', 'held team:tidy']);
    expect(await runSync(home)).toEqual(['added team:deploy', 'added team:tidy']);
    expect([await getDenial(home), await listSilencedGuards(home)]).toEqual(['block', []]);
  });

  test('a guard that is deleted and revoked is reported to the user, the model and `doctor`', async () => {
    const { home, upstream } = await subscribe();
    writeFiles(upstream, { 'lessons/deploy.md': null, ...renderConfig('deploy', 'note') });
    await sync({ ...home, unattended: true });
    const prompted = await sendEvent(home, 'prompt');
    for (const text of [prompted.notice, prompted.text])
      expect(text).toMatch(new RegExp(`guard team:deploy is revoked.*${REASON}.*lesson team:note is revoked`, 's'));
    expect(await sendEvent(home, 'prompt')).toEqual({});
    const started = await sendEvent(home, 'start');
    for (const text of [started.notice, started.text]) expect(text.match(/team:\w+/g)).toEqual(['team:deploy']);

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 8 * 24 * 3600_000 });
    onTestFinished(() => vi.useRealTimers());
    expect(await sendEvent(home, 'start')).toEqual({});
    expect(await listSilencedGuards(home)).toMatchObject([
      { id: 'deploy', source: 'team', action: 'block', cause: 'revoked', message: expect.stringContaining(REASON) },
    ]);
  });

  test('`digest` revokes one version, whether it is installed or incoming', async () => {
    const { home, upstream } = await subscribe();
    const { digest } = await show('deploy', home);
    writeFiles(upstream, { 'lessons/deploy.md': renderGuard('Two'), ...renderConfig({ id: 'deploy', digest }) });
    expect(await runSync(home, { dryRun: true })).toEqual(['revoked team:deploy', 'updated team:deploy']);
    expect(await runSync(home, { unattended: true })).toEqual(['held team:deploy', 'revoked team:deploy']);
    expect(await listSilencedGuards(home)).toContainEqual(expect.objectContaining({ cause: 'revoked' }));
    expect(await runSync(home)).toEqual(['added team:deploy']);
    expect(await listSilencedGuards(home)).toEqual([]);

    const third = await subscribe({ 'lessons/deploy.md': renderGuard('Three') });
    const config = renderConfig({ id: 'deploy', digest: (await show('deploy', third.home)).digest });
    writeFiles(upstream, { 'lessons/deploy.md': renderGuard('Three'), ...config });
    expect(await runSync(home)).toEqual(['revoked team:deploy']);
    expect(readFileSync(join(home.cwd, '.agents/lessons/team/deploy.md'), 'utf8')).toBe(renderGuard('Two'));
    expect([await getDenial(home), await listSilencedGuards(home)]).toEqual(['block', []]);
  });

  test('no command finds or reinstalls a revoked item', async () => {
    const { home, upstream } = await subscribe();
    await archive('note', home);
    writeFiles(upstream, renderConfig('deploy', 'note'));
    await sync(home);
    expect((await list(home)).map(({ id }) => id)).toEqual(['tidy']);
    expect(JSON.stringify(await search('deploy', home))).not.toContain('team');
    expect(await show('deploy', home)).toMatchObject({ installed: false, revoked: REASON });
    await expect(reset('deploy', home)).rejects.toMatchObject({
      code: 'revoked',
      message: expect.stringContaining(REASON),
    });
    await expect(restore('note', home)).rejects.toMatchObject({ code: 'revoked' });
    await sync({ ...home, name: 'team', include: ['deploy'] });
    expect(listFiles(home)).toEqual(['skills/tidy/SKILL.md']);
  });

  test("a registry revokes neither another registry's items nor the user's", async () => {
    const { home } = await subscribe();
    writeFiles(home.cwd, { '.agents/skills/mine/SKILL.md': renderSkill('mine') });
    const before = listFiles(home);
    const other = {
      ...FILES,
      'skills/mine/SKILL.md': renderSkill('mine'),
      ...renderConfig('deploy', 'team:deploy', 'note', 'tidy', 'mine'),
    };
    await sync({ ...home, source: createFixtureDirectory(other), name: 'other' });
    await sync(home);
    expect([listFiles(home), await getDenial(home)]).toEqual([before, 'block']);
  });

  test('a config that cannot be parsed withdraws no revocation', async () => {
    const { home, upstream } = await subscribe({ ...FILES, ...renderConfig('deploy') });
    writeFiles(upstream, { 'lessons.config.json': '{\n<<<<<<< HEAD\n}' });
    const report = await sync(home);
    expect(listChanges(report)).toEqual([]);
    expect(listWarnings(report)).toEqual([
      expect.stringMatching(/^lessons.config.json:2: .*last known revocations apply/),
    ]);
  });

  test('a skill that depends on a revoked skill is reported', async () => {
    const { home, upstream } = await subscribe({
      ...FILES,
      'skills/top/SKILL.md': '---\nname: top\ndescription: Top\ndepends: [tidy]\n---\n',
    });
    writeFiles(upstream, renderConfig('tidy'));
    expect(await runSync(home)).toEqual(['missing-dependency team:top', 'revoked team:tidy']);
  });
});

test("a static build's revocation reaches a locked project", async () => {
  const [dir, out] = [createFixtureDirectory(FILES), createTempDirectory()];
  const project = createMachine().createProject();
  await build({ dir, out });
  await sync({ ...project, source: out, name: 'team' });
  await build({ dir: writeFiles(dir, renderConfig('deploy')), out });
  expect(await runSync(project)).toEqual(['revoked team:deploy']);
});

describe('over git', () => {
  let server;
  let repositoryCount = 0;
  beforeAll(async () => {
    server = await startGitServer();
  });
  afterAll(() => server.stop());

  function hostRegistry(files = FILES) {
    const repository = server.host(`team${repositoryCount++}`, files);
    const merge = (changedFiles) => {
      commitFiles(repository.dir, changedFiles);
      repository.push();
    };
    return { ...repository, merge };
  }

  async function countRequests(callback) {
    const start = server.requests.length;
    await callback();
    return server.requests.length - start;
  }

  test('a locked project keeps its lock, and `--frozen` fails until the lock moves', async () => {
    const { url, merge } = hostRegistry();
    const { home, createProject } = createMachine();
    const project = createProject();
    await sync({ ...project, source: url, name: 'team' });
    const lock = readLockText(project);
    merge({ 'lessons/note.md': renderLesson('Changed'), ...renderConfig('deploy') });
    expect(await runSync(project)).toEqual(['revoked team:deploy']);
    expect([readLockText(project), await getDenial(project)]).toEqual([lock, undefined]);
    expect(await listUnmetLocks(resolveWorkspace(project))).toEqual([]);
    expect(await countRequests(() => sync(project))).toBe(1);

    const clone = createMachine().createProject();
    writeFiles(clone.cwd, {
      '.agents/lessons.lock': lock,
      '.agents/lessons.json': readFileSync(join(project.cwd, '.agents/lessons.json'), 'utf8'),
    });
    await expect(sync({ ...clone, frozen: true })).rejects.toMatchObject({
      code: 'revoked',
      message: expect.stringContaining(`team:deploy (${REASON})`),
      hint: expect.stringContaining('lessons sync --project --update'),
    });
    await sync({ ...clone, update: true });
    expect(await runSync(clone, { frozen: true })).toEqual([]);

    server.intercept = (_, response) => response.writeHead(404).end();
    const report = await sync(project).finally(() => (server.intercept = undefined));
    expect([listChanges(report), listWarnings(report)]).toEqual([
      [],
      [expect.stringContaining('last known revocations')],
    ]);
    merge(renderConfig());
    expect(await runSync(project, { offline: true })).toEqual([]);
    expect(await runSync(project)).toEqual(['added team:deploy']);

    await sync({ ...home, source: url, name: 'team' });
    expect(await countRequests(() => sync({ ...project, project: false }))).toBe(1);
  });

  test.each(['v1', 'commit'])('a subscription pinned to %s reads the default branch', async (pin) => {
    const { url, dir, merge, push } = hostRegistry(
      Object.fromEntries(Object.entries(FILES).map(([path, text]) => [`kit/${path}`, text])),
    );
    execGit(dir, 'tag', 'v1');
    push('v1');
    const { home } = createMachine();
    await sync({
      ...home,
      source: `${url}#${pin === 'v1' ? pin : execGit(dir, 'rev-parse', 'HEAD')}`,
      path: 'kit',
      name: 'team',
    });
    merge({ 'kit/lessons/deploy.md': null, ...renderConfig('deploy') });
    expect(await runSync(home, { unattended: true })).toEqual(['revoked team:deploy']);
    expect(await countRequests(() => sync(home))).toBe(1);
    expect(await runSync(home, { offline: true })).toEqual([]);
  });

  test('the background sync reaches projects in other directories, with one request', async () => {
    const { url, merge } = hostRegistry();
    const { home, createProject } = createMachine();
    const projects = [createProject(), createProject()];
    for (const [index, project] of projects.entries()) await sync({ ...project, source: url, name: `team${index}` });
    expect(await countRequests(() => sync({ ...home, unattended: true }))).toBe(1);
    merge(renderConfig('deploy', 'tidy'));
    expect(await runSync(home, { unattended: true })).toHaveLength(4);
    expect(projects.map(listFiles)).toEqual([['lessons/team0/note.md'], ['lessons/team1/note.md']]);
    expect((await sendEvent(projects[1], 'start')).notice).toContain('guard team1:deploy is revoked');
  });

  test('a revocation applies although an include of the same commit cannot be fetched', async () => {
    const { url, merge } = hostRegistry();
    const { home } = createMachine();
    await sync({ ...home, source: url, name: 'team' });
    const includes = [{ name: 'kit', source: `${server.url}/missing.git`, commit: 'a'.repeat(40) }];
    merge({ 'lessons.config.json': JSON.stringify({ includes, revoked: [{ id: 'deploy', reason: REASON }] }) });
    const report = await sync({ ...home, unattended: true });
    expect([listChanges(report), report.homes[0].registries[0].error.code]).toEqual([
      ['revoked team:deploy'],
      'not-found',
    ]);
  });

  test('vendored files that git restores or clones stay revoked', async () => {
    const { url, merge } = hostRegistry();
    const { createProject } = createMachine();
    const project = createProject(createRepository({}));
    await sync({ ...project, source: url, name: 'team', vendor: true });
    commitFiles(project.cwd);
    merge(renderConfig('deploy', 'tidy'));
    expect(await runSync(project)).toEqual(['revoked team:deploy', 'revoked team:tidy']);
    execGit(project.cwd, 'checkout', '--', '.');
    expect((await list(project)).map(({ id }) => id)).toEqual(['note']);
    expect(await runSync(project, { unattended: true, offline: true })).toEqual([
      'revoked team:deploy',
      'revoked team:tidy',
    ]);
    expect(existsSync(join(project.cwd, '.agents/skills/tidy'))).toBe(false);

    const clone = createProject(cloneRepository(project.cwd));
    expect(await getDenial(clone)).toBeUndefined();
    expect(await listGuardErrors(resolveWorkspace(clone))).toMatchObject([
      { key: 'team:deploy', error: { rule: 'revoked' } },
    ]);
  });
});
