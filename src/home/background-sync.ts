// The result of the last background sync. The file's mtime is the time at which that sync started or ended.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from './paths.ts';
import { readCache, tryStat } from './read-file.ts';
import { readStamp } from './stamp.ts';
import { ensureDirectory } from './state-directory.ts';

export interface BackgroundSync {
  errors: string[];
}

const FORMAT = '1';
const HOUR_MS = 60 * 60_000;

const getResultFile = (user: Home): string => join(user.state, 'background-sync.json');

export function hasSyncedRecently(user: Home): boolean {
  return Math.abs(Date.now() - (tryStat(getResultFile(user))?.mtimeMs ?? 0)) < HOUR_MS;
}

/** The result is valid until the stamp changes. */
export function readBackgroundSync(user: Home): BackgroundSync | undefined {
  const saved = readCache<BackgroundSync & { format: string; stamp: string }>(getResultFile(user), FORMAT);
  return saved?.stamp === readStamp(user) ? saved && { errors: saved.errors } : undefined;
}

export function writeBackgroundSync(user: Home, { errors }: BackgroundSync): void {
  ensureDirectory(user.state);
  writeFileSync(getResultFile(user), JSON.stringify({ format: FORMAT, stamp: readStamp(user), errors }));
}
