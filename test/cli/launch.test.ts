import { cpSync, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BYTECODE_DIRECTORY } from '../../src/cli/bytecode.ts';
import { createTempDirectory } from '../support/files.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';

test('under a Node that has no bytecode yet, commands work, and the first one stores it', async () => {
  const [built, dist] = [dirname(LESSONS), join(createTempDirectory(), 'dist')];
  cpSync(built, dist, { recursive: true, filter: (path) => !path.includes('bytecode-') });
  const { env, home } = createUser();
  const list = async () =>
    (await runProgram(process.execPath, [join(dist, 'lessons.cjs'), 'list', '--json'], { env, cwd: home })).stdout;
  expect(await Promise.all([list(), list()])).toEqual(['[]\n', '[]\n']);
  await vi.waitFor(() => expect(existsSync(join(dist, BYTECODE_DIRECTORY))).toBe(true), { timeout: 30_000 });
  expect(readdirSync(join(dist, BYTECODE_DIRECTORY))).toEqual(readdirSync(join(built, BYTECODE_DIRECTORY)));
  expect(await list()).toBe('[]\n');
});
