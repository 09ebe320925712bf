import { rmSync, utimesSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { removeRegistry } from '../../src/api/registries.ts';
import { shareDueStats, shareStats } from '../../src/api/share-stats.ts';
import { getStats } from '../../src/api/stats.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { limits } from '../../src/format/limits.ts';
import { listLogs } from '../../src/home/log-file.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { compactOldLogs } from '../../src/hook/stats/history.ts';
import { readSiteUsage } from '../../src/hook/stats/site-usage.ts';
import { WEEK_MS } from '../../src/hook/stats/weeks.ts';
import { createInProcessConversation, STASH } from '../hosts/support.ts';
import { createClient, generateIncompressibleText, serveRepository, stubGitConfig } from '../sources/fetch-helpers.ts';
import { writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { getWeekAgo, renderUsageFile, writeConversation, writeUsageBranch } from './support.ts';

const FILES = { 'lessons/stash.md': STASH };

afterEach(() => vi.unstubAllEnvs());

async function createMachine(source, name = 'team') {
  const user = createUser();
  const workspace = { userFolder: user.home, cwd: user.home };
  await syncRegistries({ ...workspace, source, name });
  const share = (options) => shareStats({ ...workspace, ...options });
  return { ...user, workspace, share, getTeamStats: (options) => getStats({ ...workspace, team: true, ...options }) };
}

const listUsageFiles = (bare) => execGit(bare, 'ls-tree', '-r', '--name-only', 'lessons-usage').split('\n');

test('a share pushes what the dry run shows: counts of that registry, and nothing of the user', async () => {
  const { url, bare, server } = await serveRepository(FILES);
  const machine = await createMachine(url, 'private-name');
  expect((await machine.share()).outcome).toBe('empty');
  for (const [index, key] of ['private-name:stash', 'user:stash', 'other:stash', 'private-name:absent'].entries())
    writeConversation(machine, index, key, 'followed');
  server.requests.length = 0;
  const preview = await machine.share({ dryRun: true });
  expect(server.requests).toEqual([]);
  expect(JSON.parse(preview.content).weeks).toEqual([
    { week: getWeekAgo(0), conversations: 1, rows: [['stash', 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 100]] },
  ]);
  stubGitConfig({ 'user.name': 'Person', 'user.email': 'person@example.com', 'push.gpgSign': 'true' });
  vi.stubEnv('TZ', 'Asia/Tokyo');
  expect(await machine.share()).toEqual({ ...preview, outcome: 'shared' });
  expect(listUsageFiles(bare)).toEqual([preview.path]);
  expect(`${execGit(bare, 'show', `lessons-usage:${preview.path}`)}\n`).toBe(preview.content);
  const identity = `lessons <lessons@invalid> ${Date.parse(getWeekAgo(0)) / 1000} +0000`;
  expect(execGit(bare, 'cat-file', 'commit', 'lessons-usage').replace(/^tree \w+\n/, '')).toBe(
    `author ${identity}\ncommitter ${identity}\n\nUsage counts [skip ci]`,
  );
});

test('sums survive repeats, expired and deleted logs, and a new address, in a branch of one commit', async () => {
  const { url, bare } = await serveRepository(FILES);
  const [first, second] = [await createMachine(url), await createMachine(url, 'acme')];
  const logs = [
    writeConversation(first, 'a', 'team:stash', 'followed', 40),
    writeConversation(first, 'b', 'team:stash', 'overridden'),
  ];
  writeConversation(second, 'a', 'acme:stash', 'followed');
  await Promise.all([first.share(), second.share()]);
  utimesSync(logs[0], 1, 1);
  compactOldLogs(resolveWorkspace(first.workspace).user);
  rmSync(logs[1]);
  expect((await first.share()).outcome).toBe('unchanged');
  await syncRegistries({ ...second.workspace, source: bare, name: 'moved' });
  await expect(second.share()).rejects.toMatchObject({ code: 'usage' });
  const config = { registries: [{ name: 'acme', source: bare }] };
  writeFiles(second.agents, { 'lessons.json': JSON.stringify(config) });
  await syncRegistries(second.workspace);
  await second.share();
  expect(await first.getTeamStats()).toMatchObject({
    team: { machines: 2, skipped: [] },
    overall: {
      conversations: 3,
      lessons: [{ id: 'team:stash', paused: 3, bytes: 300, outcomes: { followed: 2, overridden: 1 } }],
    },
  });
  expect((await first.getTeamStats({ since: '14d' })).overall.lessons).toMatchObject([{ paused: 2 }]);
  expect(execGit(bare, 'rev-list', '--count', 'lessons-usage')).toBe('1');
});

test('a registry gets its own counts under any name, and none of another with its name', async () => {
  const files = { ...FILES, 'skills/pdf/SKILL.md': renderSkill('pdf') };
  const [first, second] = [createRepository(files), createRepository(files)];
  const { home, agents, shell, send } = createInProcessConversation('claude', {});
  const workspace = { userFolder: home, cwd: home };
  const subscribe = async (name, source) => {
    writeFiles(agents, { 'lessons.json': JSON.stringify({ registries: [{ name, source }] }) });
    await syncRegistries(workspace);
  };
  const listRows = async () =>
    JSON.parse((await shareStats({ ...workspace, dryRun: true })).content).weeks.flatMap(({ rows }) => rows);
  await subscribe('team', first);
  expect((await shell('git stash')).denied).toEqual(['Stash']);
  await send('PreToolUse', { tool_name: 'Skill', tool_input: { skill: 'pdf' } });
  const { user } = resolveWorkspace(workspace);
  utimesSync(listLogs(user)[0].file, 1, 1);
  compactOldLogs(user);
  await removeRegistry('team', workspace);
  await subscribe('team', second);
  expect(await listRows()).toEqual([]);
  await removeRegistry('team', workspace);
  await subscribe('renamed', `${pathToFileURL(first)}#main`);
  expect((await listRows()).map(([id]) => id)).toEqual(['skill:pdf', 'stash']);
});

test('bad files are named and skipped, and a share drops expired and foreign ones', async () => {
  const { url, bare } = await serveRepository(FILES);
  const valid = renderUsageFile({ 0: { stash: { paused: 5, overridden: 5 }, unknown: { advised: 1 } } });
  const [week, oldWeek] = [getWeekAgo(0), getWeekAgo(30)];
  await writeUsageBranch(bare, {
    [`${week}/a.json`]: valid,
    [`${getWeekAgo(1)}/a.json`]: valid,
    [`${week}/other-registry.json`]: renderUsageFile({ 0: { unknown: { advised: 1 } } }),
    [`${week}/b.json`]: valid.replace('0,5', '0,-5'),
    [`${week}/c.json`]: valid.padEnd(3_000_000),
    [`${oldWeek}/d.json`]: renderUsageFile({ 30: { stash: { paused: 1 } } }),
    '.github/workflows/a|b.yml': 'on: push',
  });
  const machine = await createMachine(url);
  const { status, stdout, stderr } = await machine.lessons('stats', '--team', '--format', 'markdown');
  expect(status).toBe(0);
  expect(stderr).toMatch(/a\|b.yml: .*c.json: It is over 2 MiB.*b.json: \/weeks\/0\/rows\/0\/2 must be >= 0/s);
  expect(stdout).toMatch(
    /## What to do\n\n- `team:stash`: Overridden after 5 of 5.*\| `team:stash` \| paused 5 \| overridden 5 \|.*a\\\|b/s,
  );
  expect(stdout).toContain('(1 machine, 1 conversation)');
  expect(stdout).not.toContain('unknown');
  writeConversation(machine, 'a', 'team:stash', 'followed');
  const { path } = await machine.share();
  expect(listUsageFiles(bare).sort()).toEqual(
    [`${week}/a.json`, `${week}/b.json`, `${week}/other-registry.json`, path].sort(),
  );
});

test('the weekly share needs the setting, waits a week, and returns its failures', async () => {
  const { url } = await serveRepository(FILES);
  const machine = await createMachine(url);
  const shareWhenDue = async (name) => {
    writeConversation(machine, name, 'team:stash', 'followed');
    expect(await shareDueStats(resolveWorkspace(machine.workspace))).toEqual([]);
    return (await machine.getTeamStats()).overall.conversations;
  };
  expect(await shareWhenDue('a')).toBe(0);
  vi.stubEnv('LESSONS_SHARE_STATS_WEEKLY', 'team');
  expect([await shareWhenDue('b'), await shareWhenDue('c')]).toEqual([2, 2]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + WEEK_MS });
  onTestFinished(() => void vi.useRealTimers());
  expect(await shareWhenDue('d')).toBe(4);
  vi.stubEnv('LESSONS_SHARE_STATS_WEEKLY', 'taem');
  expect(await shareDueStats(resolveWorkspace(machine.workspace))).toMatchObject([{ code: 'unknown-registry' }]);
});

test('a branch over the download limit is refused', async () => {
  const { url, bare, dir } = await serveRepository(FILES);
  const machine = await createMachine(url);
  await writeUsageBranch(bare, { large: generateIncompressibleText(1, 200_000) });
  const { downloadBytes } = limits;
  limits.downloadBytes = 100_000;
  onTestFinished(() => void Object.assign(limits, { downloadBytes }));
  await expect(machine.getTeamStats()).rejects.toThrow(/lessons-usage has/);
  await expect(readSiteUsage(dir, [])).rejects.toThrow(/lessons-usage has/);
});

test('a share without write access says what it needs', async () => {
  const { url, bare } = await serveRepository(FILES);
  execGit(bare, 'config', 'http.receivepack', 'false');
  const machine = await createMachine(url);
  writeConversation(machine, 'a', 'team:stash', 'followed');
  await expect(machine.share()).rejects.toMatchObject({
    code: 'push-failed',
    hint: expect.stringContaining('write access'),
  });
  expect((await machine.getTeamStats()).team.machines).toBe(0);
});

test.each([
  ['the built-in client', {}],
  ['the git program', { 'http.extraHeader': 'X-Test: 1' }],
])('%s downloads no usage, even when it searches the history', async (_, settings) => {
  stubGitConfig(settings);
  const { url, dir, bare, push, server } = await serveRepository(FILES);
  const firstCommit = execGit(dir, 'rev-parse', '--short=12', 'HEAD');
  commitFiles(dir);
  push();
  await writeUsageBranch(bare, { large: generateIncompressibleText(1, 200_000) });
  for (const source of [url, `${url}#${firstCommit}`]) expect(await createClient().fetchFiles(source)).toEqual(FILES);
  expect(Math.max(...server.requests.map(({ bytes }) => bytes))).toBeLessThan(20_000);
});
