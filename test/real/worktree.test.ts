import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { commitFiles, createRepository } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createHostUser, HOSTS } from './support/hosts.ts';
import { installHosts } from './support/hosts-install.ts';

const renderGuard = (name) =>
  renderLesson(name, `action: block\nmatch:\n  calls: [{command: touch ${name}}]`, `MARK_${name}`);

beforeAll(installHosts);

test("Claude Code is denied by the project's own and synced guards after EnterWorktree", async () => {
  const user = createHostUser('claude');
  const { project } = user;
  const registry = createRepository({ 'lessons/synced.md': renderGuard('synced') });
  expect(await user.lessons('setup', 'claude')).toMatchObject({ status: 0 });
  const source = pathToFileURL(registry).href;
  expect(await user.lessons('sync', source, '--name', 'team', '--project', { cwd: project })).toMatchObject({
    status: 0,
  });
  commitFiles(project, { '.agents/lessons/own.md': renderGuard('own') });
  rmSync(registry, { recursive: true });

  const enterWorktree = async (name, env = {}) => {
    const names = ['synced', 'own', 'unguarded'];
    const calls = [
      { name: 'EnterWorktree', input: { name } },
      ...names.map((file) => HOSTS.claude.shell(`touch ${file}`)),
    ];
    const { main } = await user.converse('Work in a worktree', { main: calls.map((call) => ({ calls: [call] })), env });
    const createdFiles = names.filter((file) => existsSync(join(project, '.claude/worktrees', name, file)));
    return { createdFiles, lastRequest: main.at(-1).body };
  };
  const guarded = await enterWorktree('guarded');
  expect(guarded.createdFiles).toEqual(['unguarded']);
  for (const mark of ['MARK_synced', 'MARK_own']) expect(guarded.lastRequest).toContain(mark);
  const control = await enterWorktree('control', { LESSONS_ENABLED: 'false' });
  expect(control.createdFiles).toEqual(['synced', 'own', 'unguarded']);
});
