import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { addWorktree, createDeveloper, renderGuard } from './support.ts';

const renderPathGuard = (title, glob) => renderGuard(title, `tool: write, path: '${glob}'`);

test("a relative path glob starts only at the root of its lesson's project", async () => {
  const { agents, write } = createDeveloper();
  writeFiles(agents, { 'lessons/user.md': renderPathGuard('user', 'secrets/**') });
  const project = createRepository({
    '.agents/lessons/outer.md': renderPathGuard('outer', 'gen/**'),
    '.agents/lessons/both.md': renderPathGuard('both', 'dist/**'),
    'pkg/.agents/lessons/inner.md': renderPathGuard('inner', 'lib/**'),
    'pkg/.agents/lessons/both.md': renderPathGuard('both', 'dist/**'),
  });
  const worktree = addWorktree(project);
  for (const [file, expected] of [
    ['gen/a', []],
    ['../gen/a', ['outer']],
    ['lib/a', ['inner']],
    ['../lib/a', []],
    ['dist/a', ['both']],
    ['../dist/a', ['both']],
    ['secrets/a', ['user']],
    [join(worktree, 'pkg/lib/a'), ['inner']],
    [join(worktree, 'pkg/gen/a'), []],
  ])
    expect((await write(join(project, 'pkg'), file)).denied, file).toEqual(expected);
});

test("an enclosing project's `when` starts at its own root", async () => {
  const { shell } = createDeveloper();
  const project = createRepository({
    '.agents/lessons/apply.md': renderGuard('apply', "command: apply, when: {cwd: 'infra/**'}"),
    '.agents/lessons/npm.md': renderGuard('npm', 'command: npm, when: {file: pnpm-lock.yaml}'),
    'pnpm-lock.yaml': '',
    'infra/.agents/lessons/inner.md': renderGuard('inner'),
  });
  expect((await shell(join(project, 'infra'), 'apply; npm')).denied.sort()).toEqual(['apply', 'npm']);
  expect((await shell(project, 'cd infra && apply')).denied).toEqual(['apply']);
  expect((await shell(project, 'apply')).denied).toEqual([]);
});

test('a guard that git cherry-picks applies from the next call', async () => {
  const { shell } = createDeveloper();
  const project = createRepository({ '.agents/lessons/own.md': renderGuard('own') });
  execGit(project, 'switch', '--quiet', '--create', 'side');
  commitFiles(project, { '.agents/lessons/picked.md': renderGuard('picked') });
  execGit(project, 'switch', '--quiet', 'main');
  expect((await shell(project, 'picked')).denied).toEqual([]);
  execGit(project, 'cherry-pick', 'side');
  expect((await shell(project, 'picked')).denied).toEqual(['picked']);
});

test('a symlink makes `when.file` or the lock read outside the project only after a sync', async () => {
  const { lessons, sync } = createDeveloper();
  const outside = writeFiles(createTempDirectory(), { 'data.json': '{"format": 1, "registries": {"PRIVATE": {}}}' });
  const rules = ['{path: link/data.json, contains: format}', 'link/data.json', 'link/*.json'].map(
    (file) => `{command: probe, when: {file: [${file}]}}`,
  );
  const cwd = createRepository({ '.agents/lessons/probe.md': renderLesson('Probe', `match:\n  calls: [${rules}]`) });
  symlinkSync(outside, join(cwd, 'link'));
  const countMatches = async () => JSON.parse((await lessons('match', 'probe', '--json', { cwd })).stdout).length;
  expect(await countMatches()).toBe(0);
  await sync(cwd);
  expect(await countMatches()).toBe(1);

  const untrusted = createRepository({ '.agents/lessons/own.md': renderGuard('own') });
  symlinkSync(join(outside, 'data.json'), join(untrusted, '.agents/lessons.lock'));
  const { stderr } = await lessons('match', 'own', { cwd: untrusted });
  expect(stderr).toContain('outside the untrusted project');
  expect(stderr).not.toContain('PRIVATE');
});
