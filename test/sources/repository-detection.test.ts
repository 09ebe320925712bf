import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { createWorkingSnapshot } from '../../src/sources/directory/checkout.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository } from '../support/git.ts';

afterEach(() => vi.unstubAllEnvs());

test.skipIf(process.platform === 'win32')('git is spawned only for a directory inside a repository', async () => {
  const checkout = createRepository({ 'a.md': '# A' });
  const marker = join(createTempDirectory(), 'spawned');
  const bin = createFixtureDirectory({ git: `#!/bin/sh\n: > "${marker}"\nexit 1\n` });
  vi.stubEnv('PATH', bin + delimiter + process.env.PATH);
  await createWorkingSnapshot(createFixtureDirectory({ 'a.md': '# A' }));
  expect(existsSync(marker)).toBe(false);
  await createWorkingSnapshot(checkout);
  expect(existsSync(marker)).toBe(true);
});

test('ignore rules apply through a symlink from outside the checkout', async () => {
  const checkout = createRepository({ '.gitignore': 'secret.md\n', 'lessons/a.md': '# A' });
  writeFiles(checkout, { 'lessons/secret.md': '# Secret' });
  const link = join(createTempDirectory(), 'link');
  symlinkSync(join(checkout, 'lessons'), link, 'junction');
  expect([...(await createWorkingSnapshot(link)).files.keys()]).toEqual(['a.md']);
});
