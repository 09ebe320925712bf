import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { LESSONS } from '../support/user.ts';
import { createContributor, createRegistry, renderLongLesson } from './support.ts';

/** Runs `propose mine`, and kills its process group while the registry runs the git hook `hookName`. */
async function killProposeInHook(user, registry, hookName) {
  const marker = join(createTempDirectory(), 'reached');
  writeFiles(registry.bare, { [`hooks/${hookName}`]: `#!/bin/sh\ntouch '${marker}'\nsleep 5\nexit 1\n` });
  const options = { cwd: user.home, env: user.env, detached: true, stdio: 'ignore' };
  const child = spawn(process.execPath, [LESSONS, 'propose', 'mine', '--yes'], options);
  await vi.waitFor(() => expect(existsSync(marker)).toBe(true), { timeout: 30_000 });
  process.kill(-child.pid, 'SIGKILL');
  await once(child, 'exit');
  writeFiles(registry.bare, { [`hooks/${hookName}`]: null });
}

async function createRegistryWithContributor() {
  const registry = createRegistry({ 'lessons/theirs.md': renderLongLesson('theirs') });
  const user = await createContributor(registry.url);
  user.write({ 'lessons/mine.md': renderLongLesson('mine') });
  return { registry, user };
}

describe.skipIf(process.platform === 'win32')('a killed propose', () => {
  test.each([
    ['post-receive', 1],
    ['pre-receive', 0],
  ])('in %s leaves one branch, which gets every later edit', async (hookName, expectedBranchCount) => {
    const { registry, user } = await createRegistryWithContributor();
    const proposeAndReadBranches = async () => {
      expect((await user.propose('mine')).outcome).toBe('pushed');
      return registry.branches().map((branch) => registry.show(branch, 'lessons/mine.md'));
    };
    await killProposeInHook(user, registry, hookName);
    expect(registry.branches()).toHaveLength(expectedBranchCount);
    expect(await proposeAndReadBranches()).toEqual([renderLongLesson('mine')]);

    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 2: 'First edit.', 8: 'Retained edit.' }) });
    await killProposeInHook(user, registry, hookName);
    const expectedText = renderLongLesson('mine', { 2: 'Second edit.', 8: 'Retained edit.' });
    user.write({ 'lessons/mine.md': expectedText });
    expect(await proposeAndReadBranches()).toEqual([expectedText]);
  });

  test('whose branch is merged is reconciled by sync', async () => {
    const { registry, user } = await createRegistryWithContributor();
    await killProposeInHook(user, registry, 'post-receive');
    registry.squash(registry.branches()[0]);
    await user.sync();
    expect([user.read('lessons/mine.md'), user.read('lessons/team/mine.md')]).toEqual([
      undefined,
      renderLongLesson('mine'),
    ]);
  });
});
