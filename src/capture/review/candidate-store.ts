// Candidates are markdown files in the user's private state, in one directory per status. Accepted and rejected
// candidates are kept, so that a scan does not create them again.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile } from '../../format/errors.ts';
import { withMutex } from '../../home/mutex.ts';
import type { Home } from '../../home/paths.ts';

export type CandidateStatus = 'pending' | 'accepted' | 'rejected';

export const getCandidatesDirectory = (user: Home): string => join(user.state, 'candidates');

export const getCandidateFile = (user: Home, status: CandidateStatus, id: string): string =>
  join(getCandidatesDirectory(user), status, `${id}.md`);

export function listCandidateIds(user: Home, status: CandidateStatus): string[] {
  const names = ignoreMissingFile(() => readdirSync(join(getCandidatesDirectory(user), status))) ?? [];
  return names.filter((name) => name.endsWith('.md')).map((name) => name.slice(0, -'.md'.length));
}

/** Separate from the home's mutex, so that a long scan does not block a sync. */
export function withCandidatesLock<T>(user: Home, callback: () => T | Promise<T>): Promise<T> {
  return withMutex({ ...user, state: getCandidatesDirectory(user) }, callback);
}
