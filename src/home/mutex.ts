// Allows one writer per home, or per repository for its worktrees, which share git stores.
// Each process creates a lock file with a unique name, and proceeds only if it then sees no
// other live lock file. With one shared lock file, two processes could both take over a stale lock. Here the lock file
// of a killed process is ignored immediately.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, LessonsError } from '../format/errors.ts';
import type { Home } from './paths.ts';
import { tryStat } from './read-file.ts';
import { ensureDirectory } from './state-directory.ts';
import { getSharedHome } from './trust.ts';

const HEARTBEAT_MS = 2000;
// Covers a reused process id, and a process on another machine or in another container.
const STALE_LOCK_MS = 60_000;
const LOCK_TIMEOUT_MS = 10 * 60_000;

/** The mtime of this directory is the time of the last sync of `home`. */
export const getWritersDirectory = (home: Home): string => join(home.state, 'writers');

export async function withMutex<T>(
  home: Home,
  callback: () => T | Promise<T>,
  onWait?: () => void,
  timeoutMs = LOCK_TIMEOUT_MS,
): Promise<T> {
  const dir = getWritersDirectory(getSharedHome(home));
  const machine = encodeURIComponent(hostname());
  const lockName = `${process.pid}@${machine}@${Math.random().toString(36).slice(2)}`;
  const file = join(dir, lockName);
  const deadline = Date.now() + timeoutMs;
  ensureDirectory(dir);
  for (;;) {
    writeFileSync(file, '');
    const holder = readdirSync(dir).find((name) => name !== lockName && isLive(dir, name, machine));
    if (!holder) break;
    rmSync(file, { force: true });
    if (Date.now() > deadline) {
      throw new LessonsError('busy', `Process ${Number.parseInt(holder, 10)} is still changing ${home.dir}`, {
        hint: 'Try again when it ends.',
      });
    }
    onWait?.();
    await sleep(10 + Math.random() * 60);
  }
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  try {
    return await callback();
  } finally {
    clearInterval(heartbeat);
    rmSync(file, { force: true });
  }
}

function isLive(dir: string, name: string, machine: string): boolean {
  const [pid, holderMachine] = name.split('@');
  const heartbeatMs = tryStat(join(dir, name))?.mtimeMs;
  if (heartbeatMs === undefined) return false;
  if (Date.now() - heartbeatMs < STALE_LOCK_MS && (holderMachine !== machine || isRunning(Number(pid)))) return true;
  rmSync(join(dir, name), { force: true });
  return false;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}
