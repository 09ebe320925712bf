// Runs the current command on files that release 54a404f wrote. Never regenerate the fixture with a later version.
import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, readFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { readInstalledFiles } from '../support/team.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { getPlaceholders, restoreFixture } from './fixture.ts';

const FIXTURE = JSON.parse(readFileSync(new URL('./54a404f.json', import.meta.url), 'utf8'));
const EDITED_REBASE = { action: 'edited', registry: 'team', id: 'git/rebase' };

function restoreRelease() {
  const root = createTempDirectory();
  restoreFixture(FIXTURE, root, getPlaceholders(root, LESSONS));
  const user = createUser(join(root, 'home'));
  const runJson = async (args, cwd = user.home) => {
    const { status, stdout, stderr } = await user.lessons(...args, '--json', { cwd });
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const readText = (path) => readFileSync(join(root, path), 'utf8');
  return { ...user, root, runJson, readText };
}

test('a home keeps its subscriptions, settings, items and edit', async () => {
  const { agents, runJson, readText } = restoreRelease();
  const readState = () => [readInstalledFiles(agents), readText('home/.agents/lessons.json')];
  const expectedState = readState();

  for (const args of [['status', '--offline'], ['sync']]) {
    const [{ registries, changes }] = (await runJson(args)).homes;
    expect(registries).toMatchObject([
      { name: 'team', items: 4 },
      { name: 'vendor', items: 1 },
    ]);
    expect(changes).toMatchObject([EDITED_REBASE]);
  }
  expect(readState()).toEqual(expectedState);
  expect((await runJson(['list'])).map(({ source, id }) => `${source}:${id}`).sort()).toEqual([
    'team:git/rebase',
    'team:git/stash',
    'team:pdf',
    'user:quote-globs',
    'user:teach',
    'vendor:docker',
  ]);
  expect(JSON.stringify(await runJson(['diff', 'git/rebase']))).toContain('+Then run the tests.');
  expect(await runJson(['config', 'get', 'maxLessonsPerInjection'])).toBe(2);
});

test('a home is searchable before its first sync, without its registries', async () => {
  const { root, lessons } = restoreRelease();
  for (const source of ['team.git', 'public']) rmSync(join(root, source), { recursive: true });
  expect((await lessons('search', 'untracked')).stdout).toContain('git/stash');
  expect((await lessons('match', 'git stash')).stdout).toContain('team:git/stash');
  expect((await lessons('show', 'docker')).stdout).toContain('Café: prune the volumes.');
});

test('installed items are still owned by their subscription', async () => {
  const { agents, runJson } = restoreRelease();
  await runJson(['registry', 'remove', 'vendor']);
  expect(readFiles(join(agents, 'lessons/vendor'))).toEqual({});
});

test('an archived item stays archived and can be restored', async () => {
  const { runJson, readText } = restoreRelease();
  expect(await runJson(['list', '--status', 'archived'])).toMatchObject([{ id: 'obsolete', installed: false }]);
  await runJson(['restore', 'obsolete']);
  expect(readText('home/.agents/lessons/team/obsolete.md')).toContain('Use the fax.');
});

test('a candidate keeps its fields, is not duplicated by a scan, and can be accepted', async () => {
  const { agents, runJson } = restoreRelease();
  await runJson(['scan']);
  const candidates = await runJson(['review', '--list']);
  expect(candidates).toMatchObject([
    {
      problem: 'frob sync hangs without a terminal',
      solution: 'Run frob sync --batch',
      trigger: ['frob sync'],
      tags: ['tool:frob'],
      projects: ['app'],
      conversations: 1,
    },
  ]);
  await runJson(['review', '--accept', candidates[0].id, '--global']);
  expect(Object.values(readInstalledFiles(agents)).join()).toContain('Run frob sync --batch');
});

test('an open proposal keeps its branch, and sync reconciles it after the merge', async () => {
  const { root, agents, runJson } = restoreRelease();
  const registry = join(root, 'team.git');
  const branch = execGit(registry, 'branch', '--format=%(refname:short)', '--list', 'propose/*');
  expect(await runJson(['propose', 'quote-globs', '--dry-run'])).toMatchObject({ registry: 'team', branch });

  const expectedText = readInstalledFiles(agents)['lessons/quote-globs.md'];
  execGit(registry, 'update-ref', 'refs/heads/main', branch);
  await runJson(['sync']);
  expect(readInstalledFiles(agents)['lessons/team/quote-globs.md']).toBe(expectedText);
  expect(readInstalledFiles(agents)).not.toHaveProperty(['lessons/quote-globs.md']);
});

test('a conversation log counts in stats and prevents a second injection', async () => {
  const { home, lessons, runJson } = restoreRelease();
  expect((await runJson(['stats'])).last).toMatchObject({
    host: 'claude',
    lessons: [{ id: 'vendor:docker', advised: 1 }],
  });
  const submitPrompt = async (session_id) => {
    const payload = { hook_event_name: 'UserPromptSubmit', session_id, cwd: home, prompt: 'The disk is full' };
    return (await lessons('hook', 'claude', { input: JSON.stringify(payload) })).stdout;
  };
  expect(await submitPrompt('one')).not.toContain('Prune volumes');
  expect(await submitPrompt('two')).toContain('Prune volumes');
});

test('a project lock installs the same bytes for a new user, after the registry has changed', async () => {
  const { root, runJson, readText } = restoreRelease();
  const [project, registry] = [join(root, 'app'), join(root, 'team.git')];
  const expectedFiles = readFiles(join(project, '.agents'));
  expect((await runJson(['sync', '--project', '--frozen'], project)).homes).toMatchObject([{ changes: [] }]);

  const emptyTree = execGit(registry, 'hash-object', '-w', '-t', 'tree', '/dev/null');
  execGit(
    registry,
    'update-ref',
    'refs/heads/main',
    execGit(registry, 'commit-tree', emptyTree, '-p', 'main', '-m', 'Empty'),
  );
  rmSync(join(project, '.agents/lessons'), { recursive: true });
  expect(await createUser().lessons('sync', '--project', '--frozen', { cwd: project })).toMatchObject({ status: 0 });
  expect(readFiles(join(project, '.agents'))).toEqual(expectedFiles);
  expect(readText('app/.gitignore')).toBe(FIXTURE['app/.gitignore'].text);
});

test('a static build can be synced, and updated in place', async () => {
  const { root, runJson } = restoreRelease();
  const expectedFiles = { 'lessons/vendor/docker.md': FIXTURE['vendor/registry/lessons/docker.md'].text };
  const syncNewUser = async () => {
    const { agents, lessons } = createUser();
    expect(await lessons('sync', join(root, 'public'), '--name', 'vendor')).toMatchObject({ status: 0 });
    return readInstalledFiles(agents);
  };
  expect(await syncNewUser()).toEqual(expectedFiles);
  await runJson(['build', join(root, 'vendor'), '--out', join(root, 'public')]);
  expect(await syncNewUser()).toEqual(expectedFiles);
});

test('setup recognizes its entries in host settings, and keeps the hooks that Codex approved', async () => {
  const { runJson, readText } = restoreRelease();
  const hosts = ['claude', 'codex', 'gemini'];
  const expectedCodexHooks = JSON.parse(readText('home/.codex/hooks.json'));
  await runJson(['setup', ...hosts]);
  expect(JSON.parse(readText('home/.codex/hooks.json'))).toMatchObject(expectedCodexHooks);
  expect(JSON.parse(readText('home/.claude/settings.json')).hooks.SessionStart).toHaveLength(1);
});

test('setup --remove leaves only the settings of the user', async () => {
  const { home, runJson, readText } = restoreRelease();
  await runJson(['setup', 'claude', 'codex', 'gemini', '--remove']);
  expect(JSON.parse(readText('home/.claude/settings.json'))).toEqual({ model: 'opus' });
  expect(JSON.parse(readText('home/.gemini/settings.json'))).toEqual({ theme: 'dark' });
  expect(readText('home/.codex/config.toml').trim()).toBe('# A comment\nmodel = "o3"');
  expect(readFiles(join(home, '.claude/commands'))).toEqual({});
  expect(statSync(join(home, '.claude/skills/pdf/fill.sh')).mode & 0o100).toBe(0o100);
});
