import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { listUnmetLocks } from '../../src/library/lock-status.ts';
import { writeFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { renderSkill } from '../support/items.ts';
import { cloneProject, createDeveloper, createSyncedProject, renderGuard } from './support.ts';

/** A teammate locks a commit of `registry` that has `files`, and `project` pulls that lock. */
async function pullNewerLock({ project, registry }, files) {
  const clone = cloneProject(project);
  commitFiles(registry, files);
  await createDeveloper().sync(clone, { update: true });
  commitFiles(clone);
  execGit(project, 'pull', '--quiet', clone, 'main');
}

function expectReport({ stdout, notice }, id) {
  expect(notice).toMatch(new RegExp(`${id}.*lessons sync`));
  expect(JSON.parse(stdout).hookSpecificOutput.additionalContext).toContain(id);
}

test('a pulled lock applies from the next call, and changes no tracked file', async () => {
  const team = await createSyncedProject();
  const { project, shell } = team;
  expect((await shell(project, 'synced; newer')).denied).toEqual(['synced']);
  await pullNewerLock(team, { 'lessons/newer.md': renderGuard('newer'), 'lessons/synced.md': null });
  expect((await shell(project, 'synced; newer')).denied).toEqual(['newer']);
  expect(execGit(project, 'status', '--porcelain')).toBe('');
});

test("a project's own guard that git checks out applies from the next call", async () => {
  const { project, shell } = await createSyncedProject();
  const clone = cloneProject(project);
  commitFiles(clone, { '.agents/lessons/deep/pulled.md': renderGuard('pulled') });
  expect((await shell(project, 'pulled')).denied).toEqual([]);
  execGit(project, 'pull', '--quiet', clone, 'main');
  expect((await shell(project, 'pulled')).denied).toEqual(['pulled']);
});

test('guards hold after each `git clean -fdX`, without the registry', async () => {
  const { project, registry, shell, send } = await createSyncedProject();
  rmSync(registry, { recursive: true });
  for (const hasPrompt of [false, true, true]) {
    execGit(project, 'clean', '-fdX');
    if (hasPrompt) expect((await send(project, 'UserPromptSubmit', { prompt: 'Go on' })).stdout).toBe('');
    expect((await shell(project, 'synced')).denied).toEqual(['synced']);
  }
});

test('a lock that cannot be installed is reported once, and the earlier guards stay', async () => {
  const team = await createSyncedProject();
  const { home, project, registry, shell } = team;
  await pullNewerLock(team, { 'lessons/newer.md': renderGuard('newer') });
  rmSync(registry, { recursive: true });
  expectReport(await shell(project, 'true'), 'team:newer');
  expect((await shell(project, 'true')).stdout).toBe('');
  expect((await shell(project, 'synced')).denied).toEqual(['synced']);
  expect(await listUnmetLocks(resolveWorkspace({ cwd: project, userFolder: home }))).toMatchObject([
    { root: project, items: [{ registry: 'team', id: 'newer', reason: 'missing' }] },
  ]);
});

test('a start does not wait for a registry that never responds', async () => {
  const team = await createSyncedProject({ overHttp: true });
  await pullNewerLock(team, { 'lessons/newer.md': renderGuard('newer') });
  expect((await team.shell(team.project, 'newer')).denied).toEqual(['newer']);
  await pullNewerLock(team, { 'lessons/newest.md': renderGuard('newest') });
  team.server.intercept = () => true;
  expectReport(await team.send(team.project, 'SessionStart'), 'team:newest');
});

test('a failed fetch is not repeated on each denied call', async () => {
  const team = await createSyncedProject({ overHttp: true });
  const { project, server, shell } = team;
  await pullNewerLock(team, { 'lessons/newer.md': renderGuard('newer') });
  server.intercept = (_, response) => response.writeHead(404).end();
  expect((await shell(project, 'synced')).denied).toEqual(['synced']);
  server.intercept = undefined;
  expect((await shell(project, 'synced; newer')).denied).toEqual(['synced']);
  expectReport(await shell(project, 'true'), 'team:newer');
});

test('a start installs the lock, but holds and reports a new script', async () => {
  const team = await createSyncedProject();
  const files = {
    'lessons/newer.md': renderGuard('newer'),
    'skills/tool/SKILL.md': renderSkill('tool'),
    'skills/tool/run.sh': '',
  };
  await pullNewerLock(team, files);
  expectReport(await team.send(team.project, 'SessionStart'), 'team:tool');
  const isInstalled = (path) => existsSync(join(team.project, '.agents', path));
  expect(['lessons/team/newer.md', 'skills/tool'].map(isInstalled)).toEqual([true, false]);
});

test('nothing is fetched for an untrusted clone, whose own guards deny and whose lock is reported', async () => {
  const { project, shell, send, lessons } = await createSyncedProject();
  const cwd = cloneProject(project);
  expect((await shell(cwd, 'own')).denied).toEqual(['own']);
  expectReport(await shell(cwd, 'synced'), 'team:synced');
  expectReport(await send(cwd, 'SessionStart', { session_id: 'two' }), 'team:synced');
  expect((await lessons('sync', '--project', '--unattended', { cwd })).stderr).toContain('only for a project');
  expect(existsSync(join(cwd, '.agents/lessons/team'))).toBe(false);
});

test('a lock with conflict markers is reported, and the installed guards stay', async () => {
  const { project, shell } = await createSyncedProject();
  writeFiles(project, { '.agents/lessons.lock': '<<<<<<< HEAD\n' });
  expectReport(await shell(project, 'true'), 'merge-conflict');
  expect((await shell(project, 'synced')).denied).toEqual(['synced']);
});
