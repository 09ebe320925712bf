import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { getProjectName, listProjectNames } from '../../src/home/project-names.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { addWorktree, cloneProject, createDeveloper, renderGuard } from './support.ts';

const clone = cloneProject(createRepository({}), 'renamed');

test.each([
  'https://git.example.com/acme/shop.git',
  'https://user:token@git.example.com:8443/acme/shop/',
  'git@git.example.com:acme/shop.git',
  'work:acme/shop',
  'ssh://git@git.example.com:2222/group/acme/shop.git',
  'https://git.example.com/org/acme/_git/shop',
])('the remote %s names the project acme/shop', (url) => {
  execGit(clone, 'remote', 'set-url', 'origin', url);
  const workspace = resolveWorkspace({ cwd: clone, userFolder: createTempDirectory() });
  expect(getProjectName(workspace)).toBe('acme/shop');
  expect(listProjectNames(workspace)).toEqual(expect.arrayContaining(['renamed', 'shop', 'acme/shop']));
  expect(listProjectNames(workspace).join()).not.toMatch(/token|example/);
});

test('`scope` matches any remote, in a clone and in its worktree', async () => {
  const { agents, shell } = createDeveloper();
  const scopes = { upstream: 'Acme/Shop', bare: 'shop', directory: 'renamed', other: 'other/shop' };
  for (const [name, scope] of Object.entries(scopes))
    writeFiles(join(agents, 'lessons'), { [`${name}.md`]: renderGuard(name, 'command: deploy', `scope: [${scope}]`) });
  execGit(clone, 'remote', 'set-url', 'origin', 'https://git.example.com/me/fork.git');
  execGit(clone, 'remote', 'add', 'upstream', 'git@git.example.com:acme/shop.git');
  for (const cwd of [clone, addWorktree(clone)])
    expect((await shell(cwd, 'deploy')).denied.sort()).toEqual(['bare', 'directory', 'upstream']);
});
