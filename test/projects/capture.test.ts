import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listCandidates, scan } from '../../src/api/index.ts';
import { renderConversationFiles, renderLessonBlock } from '../capture/support.ts';
import { writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { addWorktree, createDeveloper } from './support.ts';

test.each([
  ['nested', 'off', 'project', []],
  ['beside', 'off', 'project', []],
  ['beside', 'off', 'worktree', []],
  ['beside', 'observe', 'project', [['acme/shop']]],
])('a deleted %s worktree keeps `capture: %s` of the %s, and its scope', async (layout, capture, owner, expected) => {
  const { home, shell } = createDeveloper();
  const project = createRepository({ 'src/a.txt': '' });
  execGit(project, 'remote', 'add', 'origin', 'git@git.example.com:acme/shop.git');
  const worktree = addWorktree(project, layout === 'nested' ? join(project, '.claude/worktrees/w') : undefined);
  writeFiles({ project, worktree }[owner], { '.agents/lessons.json': JSON.stringify({ capture }) });
  const cwd = join(worktree, 'src');
  if (layout === 'beside') await shell(cwd, 'true');
  writeFiles(home, renderConversationFiles([{ agent: renderLessonBlock() }], { cwd }));
  execGit(project, 'worktree', 'remove', '--force', worktree);
  const options = { cwd: home, userFolder: home };
  expect((await scan({ ...options, paths: [join(home, '.claude/projects')] })).transcripts).toBe(1);
  expect((await listCandidates(options)).map(({ projects }) => projects)).toEqual(expected);
});
