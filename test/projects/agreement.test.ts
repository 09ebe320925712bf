// `match` and `doctor` must give the same answer as the hooks.
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { addWorktree, cloneProject, createDeveloper, createSyncedProject, renderGuard } from './support.ts';

const renderAdvice = (title) => renderLesson(title, 'match:\n  calls: [{command: tip}]');

async function listProblems({ lessons }, cwd, subject) {
  const { stdout } = await lessons('doctor', '--json', { cwd });
  return JSON.parse(stdout).flatMap((check) =>
    check.status === 'problem' && check.subject === subject ? check.message : [],
  );
}

test('match restores the items that `git clean` deleted, and reports those of an untrusted clone', async () => {
  const { project, registry, lessons } = await createSyncedProject();
  rmSync(registry, { recursive: true });
  execGit(project, 'clean', '-fdX');
  expect(await lessons('match', 'synced', { cwd: project })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/block +team:synced/),
  });
  expect(await lessons('match', 'synced', { cwd: cloneProject(project) })).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('not installed: team:synced'),
  });
});

test('doctor fails if a pulled lock may have turned advice into a guard', async () => {
  const team = await createSyncedProject({ registryFiles: { 'lessons/tip.md': renderAdvice('Tip') } });
  rmSync(join(team.project, '.agents/lessons/team/tip.md'));
  expect(await listProblems(team, team.project, 'lessons')).toEqual([]);
  await team.sync(team.project);
  const clone = cloneProject(team.project);
  commitFiles(team.registry, { 'lessons/tip.md': renderGuard('tip') });
  await createDeveloper().sync(clone, { update: true });
  commitFiles(clone);
  execGit(team.project, 'pull', '--quiet', clone, 'main');
  expect(await listProblems(team, team.project, 'lessons')).toEqual([expect.stringContaining('team:tip')]);
});

test("doctor sees a guard that was just written, and does not credit another working tree's hooks", async () => {
  const developer = createDeveloper();
  const project = createRepository({ '.agents/lessons/own.md': renderGuard('own') });
  writeFiles(developer.home, { '.cursor/hooks.json': '{"version": 1}' });
  await developer.lessons('setup', '--project', 'cursor', { cwd: project });
  expect(await listProblems(developer, project, 'cursor')).toEqual([]);
  rmSync(join(project, '.agents/lessons/own.md'));
  writeFiles(project, { '.agents/lessons/added.md': renderGuard('added'), 'sub/file': '' });
  expect(await listProblems(developer, project, 'cursor')).toEqual([]);
  execGit(join(project, 'sub'), 'init', '--quiet');
  for (const cwd of [addWorktree(project), join(project, 'sub')])
    expect(await listProblems(developer, cwd, 'cursor')).toEqual([expect.stringContaining('another working tree')]);
});

test("an unsynced clone's vendored lessons shadow the user's version, and satisfy the lock in its worktrees", async () => {
  const { project, registry, sync } = await createSyncedProject({
    registryFiles: { 'lessons/tip.md': renderAdvice('Earlier') },
  });
  await sync(project, { vendor: true });
  commitFiles(project);
  commitFiles(registry, { 'lessons/tip.md': renderAdvice('Later') });
  const developer = createDeveloper();
  await developer.sync(developer.home, { project: false, source: pathToFileURL(registry).href, name: 'team' });
  const clone = cloneProject(project);
  for (const cwd of [clone, addWorktree(clone, undefined, 'HEAD~'), addWorktree(clone, undefined, 'HEAD~2')]) {
    const { status, stdout } = await developer.lessons('match', 'tip', '--json', { cwd });
    expect([status, JSON.parse(stdout).map(({ title }) => title)]).toEqual([0, ['Earlier']]);
  }
});

test('the worktrees of a bare repository share one sync, without the registry', async () => {
  const { project, server, shell, sync } = await createSyncedProject({ overHttp: true });
  const bare = join(createTempDirectory(), 'project.git');
  execGit(project, 'clone', '--quiet', '--bare', project, bare);
  await sync(addWorktree(bare));
  server.intercept = (_, response) => response.writeHead(404).end();
  expect((await shell(addWorktree(bare), 'synced')).denied).toEqual(['synced']);
});

test('doctor fails on a vendored file that differs from the lock, and passes after a pull that removes a guard', async () => {
  const team = await createSyncedProject({ registryFiles: { 'lessons/kept.md': renderGuard('kept') } });
  await team.sync(team.project, { vendor: true });
  commitFiles(team.project);
  const clone = cloneProject(team.project);
  expect(await listProblems(team, clone, 'lessons')).toEqual([]);
  writeFiles(clone, { '.agents/lessons/team/synced.md': renderAdvice('Weaker') });
  expect(await listProblems(team, clone, 'lessons')).toEqual([expect.stringContaining('team:synced differs')]);

  execGit(clone, 'restore', '.');
  commitFiles(team.registry, { 'lessons/synced.md': null });
  await createDeveloper().sync(clone, { update: true });
  commitFiles(clone);
  execGit(team.project, 'pull', '--quiet', clone, 'main');
  expect(await listProblems(team, team.project, 'lessons')).toEqual([]);
});

test("doctor fails on a repository's setting that disables the hooks of a host that has never run", async () => {
  const developer = createDeveloper();
  const cwd = createRepository({
    '.agents/lessons/own.md': renderGuard('own'),
    '.claude/settings.json': '{"disableAllHooks": true}',
  });
  await developer.lessons('setup', '--project', 'claude', { cwd });
  expect(await developer.lessons('doctor', { cwd, env: { PATH: createTempDirectory() } })).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('disableAllHooks'),
  });
});

test('lessons behind a symlink that leaves an untrusted project are reported until a sync', async () => {
  const developer = createDeveloper();
  const project = createRepository({ '.agents/README.txt': '' });
  symlinkSync(writeFiles(createTempDirectory(), { 'own.md': renderGuard('own') }), join(project, '.agents/lessons'));
  expect((await developer.send(project, 'SessionStart')).notice).toContain('links outside the project');
  expect(await listProblems(developer, project, 'lessons')).toEqual([expect.stringContaining('links outside')]);
  await developer.sync(project);
  expect(await listProblems(developer, project, 'lessons')).toEqual([]);
  expect((await developer.shell(project, 'own')).denied).toEqual(['own']);
});
