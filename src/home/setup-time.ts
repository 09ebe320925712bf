// The time of `lessons setup`. The background scan reads only conversations that started after it.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listLogs } from './log-file.ts';
import type { Home } from './paths.ts';
import { readCache, tryLstat, tryStat } from './read-file.ts';
import { writeAtomic } from './write-file.ts';

const FORMAT = '1';
/** A host writes the first line of a transcript shortly before it runs the first hook. */
const HOOK_DELAY_MS = 60_000;

const getSetupFile = (user: Home): string => join(user.state, 'setup.json');

export function hasSetupTime(user: Home): boolean {
  return tryStat(getSetupFile(user)) !== undefined;
}

export function recordSetupTime(user: Home, time: number): void {
  writeAtomic(getSetupFile(user), JSON.stringify({ format: FORMAT, time }));
}

/** Deletes the record, and the directories that only it needed, so that `setup --remove` leaves no file behind. */
export function deleteSetupTime(user: Home): void {
  if (!hasSetupTime(user)) return;
  rmSync(getSetupFile(user));
  if (readdirSync(user.state).some((name) => name !== '.gitignore')) return;
  for (const directory of [user.state, user.dir]) {
    const isEmpty = directory === user.state || readdirSync(directory).length === 0;
    if (isEmpty && tryLstat(directory)?.isDirectory()) rmSync(directory, { recursive: true });
  }
}

/**
 * Returns the recorded time in epoch milliseconds. If there is no record, as in a home that 0.1.0 set up, records the
 * time of the earliest file that a hook wrote, because hooks run only after `setup`.
 */
export function ensureSetupTime(user: Home): number {
  const recorded = readCache<{ format: string; time: unknown }>(getSetupFile(user), FORMAT)?.time;
  if (typeof recorded === 'number') return recorded;
  const hookFiles = [join(user.state, 'background-sync.json'), ...listLogs(user).map(({ file }) => file)];
  // `birthtimeMs` is 0 on a file system that does not store it.
  const firstHookTime = hookFiles
    .flatMap((file) => tryStat(file) ?? [])
    .reduce((earliest, stats) => Math.min(earliest, stats.birthtimeMs || Infinity, stats.mtimeMs), Date.now());
  const time = firstHookTime - HOOK_DELAY_MS;
  recordSetupTime(user, time);
  return time;
}
