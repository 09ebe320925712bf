import { expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { createUser } from '../support/user.ts';
import { createRegistry, renderLongLesson } from './support.ts';

/** Returns a registry whose server rejects pushes to `branch`, and a function that runs `lessons publish` on it. */
function createProtectedRegistry(branch) {
  const { bare, dir } = createRegistry({ 'lessons/a.md': renderLongLesson('a') });
  writeFiles(bare, { 'hooks/update': `#!/bin/sh\n[ "$1" != refs/heads/${branch} ] || { echo protected; exit 1; }\n` });
  return { bare, runPublish: (...args) => createUser().lessons('publish', ...args, { cwd: dir }) };
}

const listIndexBranches = (bare) => execGit(bare, 'branch', '--format=%(refname:short)', '--list', 'lessons-*');

test('a rejected lessons-lunr is a warning, and the next run names both branches', async () => {
  const { bare, runPublish } = createProtectedRegistry('lessons-lunr');
  expect(await runPublish()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Published 1 item of commit \w+ to lessons-index\.$/m),
    stderr: expect.stringMatching(/warning: lessons-lunr was not updated: .*protected/),
  });
  expect(listIndexBranches(bare)).toBe('lessons-index');
  expect(JSON.parse((await runPublish('--json')).stdout)).toMatchObject({
    outcome: 'unchanged',
    lunrError: { code: 'push-failed' },
  });

  writeFiles(bare, { 'hooks/update': null });
  expect(await runPublish()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('to lessons-index and lessons-lunr.'),
    stderr: '',
  });
  expect(listIndexBranches(bare)).toBe('lessons-index\nlessons-lunr');
});

test('a rejected lessons-index is an error', async () => {
  const { bare, runPublish } = createProtectedRegistry('lessons-index');
  expect([(await runPublish()).status, listIndexBranches(bare)]).toEqual([1, '']);
});
