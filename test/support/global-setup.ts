import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const TMPFS_DIRECTORY = '/dev/shm';
const MIN_FREE_BYTES = 2 * 1024 ** 3;

const removeDirectory = (directory) => rmSync(directory, { recursive: true, force: true, maxRetries: 3 });

/** Containers often mount /dev/shm with 64 MB or `noexec`, and fixtures include executable scripts. */
function isTmpfsUsable() {
  if (process.platform !== 'linux' || !existsSync(TMPFS_DIRECTORY)) return false;
  const { bavail, bsize } = statfsSync(TMPFS_DIRECTORY);
  if (bavail * bsize < MIN_FREE_BYTES) return false;
  const script = join(TMPFS_DIRECTORY, `lessons-probe-${process.pid}`);
  try {
    writeFileSync(script, '#!/bin/sh\n', { mode: 0o700, flag: 'wx' });
  } catch {
    return false;
  }
  const { status } = spawnSync(script);
  rmSync(script);
  return status === 0;
}

/** Creates the parent of this run's temporary directories, on tmpfs if possible, and returns its teardown. */
export default function createTempRoot() {
  const root = mkdtempSync(join(isTmpfsUsable() ? TMPFS_DIRECTORY : tmpdir(), 'lessons-run-'));
  process.env.TEST_TEMP_ROOT = root;
  return () => removeDirectory(root);
}
