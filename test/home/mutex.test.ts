import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { getWritersDirectory, withMutex } from '../../src/home/mutex.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { createTempDirectory } from '../support/files.ts';

function createHome() {
  const root = createTempDirectory();
  return resolveWorkspace({ cwd: root, userFolder: root }).user;
}

test('a second writer fails with `busy` when a live holder outlasts `timeoutMs`', async () => {
  const home = createHome();
  const [callback, onWait] = [vi.fn(), vi.fn()];
  await withMutex(home, async () => {
    const lockFiles = readdirSync(getWritersDirectory(home));
    await expect(withMutex(home, callback, onWait, 150)).rejects.toMatchObject({
      code: 'busy',
      message: expect.stringContaining(`Process ${process.pid} `),
    });
    expect(readdirSync(getWritersDirectory(home))).toEqual(lockFiles);
  });
  expect(onWait).toHaveBeenCalled();
  expect(callback).not.toHaveBeenCalled();
  expect(await withMutex(home, () => 'acquired', undefined, 0)).toBe('acquired');
});

test('the default timeout is 10 minutes', async () => {
  const home = createHome();
  const startTime = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: startTime });
  onTestFinished(() => vi.useRealTimers());
  await withMutex(home, async () => {
    const directory = getWritersDirectory(home);
    const [lockName] = readdirSync(directory);
    // Each retry advances the clock by one minute, and renews the lock file as the holder's heartbeat would.
    const advanceClock = () => {
      vi.setSystemTime(Date.now() + 60_000);
      utimesSync(join(directory, lockName), new Date(), new Date());
    };
    await expect(withMutex(home, vi.fn(), advanceClock)).rejects.toMatchObject({ code: 'busy' });
  });
  expect(Date.now() - startTime).toBe(11 * 60_000);
});
