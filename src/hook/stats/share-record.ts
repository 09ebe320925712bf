// usage/shared.json: for each registry, this machine's random id and what it last shared.
import { join } from 'node:path';
import { LessonsError } from '../../format/errors.ts';
import { withMutex } from '../../home/mutex.ts';
import type { Home } from '../../home/paths.ts';
import { readText } from '../../home/read-file.ts';
import { writeAtomic } from '../../home/write-file.ts';
import type { UsageWeek } from './usage-file.ts';

export interface ShareRecord {
  machineId: string;
  /** The subscription names that this registry was the first to be shared under. Logs of 0.1.0 have only names. */
  names: string[];
  sharedAt?: number;
  weeks: UsageWeek[];
}

/** By the result of `getRegistryIdentity`. */
export type ShareRecords = Record<string, ShareRecord>;

const getShareDirectory = (user: Home): string => join(user.state, 'usage');
const getRecordsFile = (user: Home): string => join(getShareDirectory(user), 'shared.json');

/** A damaged file is an error, because a new id would count this machine twice. */
export function readShareRecords(user: Home): ShareRecords {
  const text = readText(getRecordsFile(user)) ?? '{}';
  try {
    const records: ShareRecords = JSON.parse(text);
    const isValid = ({ machineId, names, weeks }: ShareRecord): boolean =>
      /^[0-9a-f]{32}$/.test(machineId) && [names, weeks].every(Array.isArray);
    if (Object.values(records).every(isValid)) return records;
  } catch {
    // Reported below.
  }
  throw new LessonsError('bad-state', `${getRecordsFile(user)} is damaged`, {
    hint: 'Restore it, or delete it. The team then counts what this machine has shared twice, until that expires.',
  });
}

export const isSharedName = (records: ShareRecords, name: string): boolean =>
  Object.values(records).some(({ names }) => names.includes(name));

export function writeShareRecords(user: Home, records: ShareRecords): void {
  writeAtomic(getRecordsFile(user), JSON.stringify(records));
}

/** Separate from the home's mutex, so that a slow push does not block a sync. */
export function withShareLock<T>(user: Home, callback: () => Promise<T>): Promise<T> {
  return withMutex({ ...user, state: getShareDirectory(user) }, callback);
}
