import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../format/errors.ts';
import { getProposalsDirectory, listSyncedProjects } from '../home/homes.ts';
import { getInstallRecordFile, readInstallRecord } from '../home/installed.ts';
import { readLock } from '../home/lock.ts';
import { getRegistriesDirectory, type Home } from '../home/paths.ts';
import { renameWithRetry } from '../home/rename.ts';
import { matchesStatSignatures } from './inspect.ts';

/**
 * Moves a relocated project's state from its old path. The project is identified by the ctime of a synced file, which a
 * rename preserves and no copy or checkout can set. The caller holds the project's mutex.
 */
export function migrateMovedProject(project: Home, user: Home): void {
  if (existsSync(getInstallRecordFile(project)) || !hasLockedItems(project)) return;
  const previous = listSyncedProjects(user).find((other) => !existsSync(other.root) && matchesRecord(other, project));
  if (!previous) return;
  // The record is moved last, so that an interrupted migration is repeated.
  for (const getPath of [getRegistriesDirectory, getProposalsDirectory, getInstallRecordFile]) {
    if (existsSync(getPath(previous)) && !existsSync(getPath(project)))
      renameWithRetry(getPath(previous), getPath(project));
  }
}

/** False for a new clone or worktree, which then skips reading the record of every deleted project. */
function hasLockedItems(project: Home): boolean {
  return [...readLock(project)]
    .flatMap(([name, { skills }]) => [`lessons/${name}`, ...Object.keys(skills).map((id) => `skills/${id}`)])
    .some((directory) => existsSync(join(project.dir, directory)));
}

function matchesRecord(previous: Home, project: Home): boolean {
  try {
    return [...readInstallRecord(previous).items.values()].some((item) => matchesStatSignatures(project, item));
  } catch (error) {
    if (hasCode(error, 'bad-state')) return false;
    throw error;
  }
}
