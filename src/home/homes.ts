// Selects the homes that an operation applies to, locks them for writing, and prunes the state of unused projects.

import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile, LessonsError } from '../format/errors.ts';
import { getInstallRecordFile } from './installed.ts';
import { getWritersDirectory, withMutex } from './mutex.ts';
import {
  getProjectHome,
  getProjectsDirectory,
  getRegistriesDirectory,
  type Home,
  listHomes,
  type Workspace,
  type WorkspaceOptions,
} from './paths.ts';
import { readProjectRecord } from './project-record.ts';
import { tryStat } from './read-file.ts';
import { replaceStamp } from './stamp.ts';
import { assertInProject, isTrusted, readProjectRoot } from './trust.ts';

/** Outside any project, the working directory becomes one. */
export function requireProject({ project, user, cwd }: Workspace): Home {
  if (project) return project;
  if (cwd !== user.root) return getProjectHome(user, cwd);
  throw new LessonsError('usage', 'Your home directory cannot be a project', {
    hint: 'Go to the project, or leave out --project.',
  });
}

export function hasSubscriptions(home: Home): boolean {
  return existsSync(home.config) || existsSync(getInstallRecordFile(home));
}

/** Returns the homes in which `sync` has run, the project's first. */
export function listSyncedHomes(workspace: Workspace): Home[] {
  return listHomes(workspace).filter((home) => isTrusted(home) && hasSubscriptions(home));
}

/** Calls `callback` under the mutex of `home`, then replaces the stamp, which invalidates the trigger indexes. */
export function withHomeWriteLock<T>(
  workspace: Workspace,
  home: Home,
  callback: () => T | Promise<T>,
  onWait?: () => void,
): Promise<T> {
  const runAndInvalidate = async (): Promise<T> => {
    try {
      return await callback();
    } finally {
      replaceStamp(workspace.user);
    }
  };
  return withMutex(home, runAndInvalidate, onWait);
}

export interface TargetHomeOptions extends WorkspaceOptions {
  /** Writes to the project's home instead of the user's. */
  project?: boolean;
}

/** Returns the home in which new items are saved. */
export function getTargetHome(workspace: Workspace, { project }: TargetHomeOptions): Home {
  if (!project) return workspace.user;
  const home = requireProject(workspace);
  for (const directory of ['lessons', 'skills']) assertInProject(home, join(home.dir, directory));
  return home;
}

const UNUSED_CACHE_TTL_MS = 30 * 24 * 3600_000;

/** Returns the projects in which `sync` has run. Their root directories may no longer exist. */
export function listSyncedProjects(user: Home): Home[] {
  const roots = listStateDirectories(user).flatMap((state) => readProjectRoot(state) ?? []);
  return roots.map((root) => getProjectHome(user, root));
}

/**
 * Agents create and delete many worktrees, each of which is a project with its own caches. Install records and backups
 * are kept, because a missing root may be on an unmounted disk.
 */
export function pruneUnusedCaches(user: Home): void {
  const deleteIfExpired = (dir: string, timestampPath = dir): void => {
    try {
      const mtimeMs = tryStat(timestampPath)?.mtimeMs ?? Date.now();
      if (Date.now() - mtimeMs > UNUSED_CACHE_TTL_MS) rmSync(dir, { recursive: true, force: true });
    } catch {
      // A directory that root owns, or that is being written, must not fail every sync.
    }
  };
  for (const state of listStateDirectories(user)) {
    deleteIfExpired(join(state, 'cache'));
    const { root, mainRoot } = readProjectRecord(state) ?? {};
    if (root && mainRoot && !existsSync(root)) deleteIfExpired(getRegistriesDirectory(getProjectHome(user, root)));
  }
  for (const project of listSyncedProjects(user)) {
    if (!existsSync(project.root)) deleteIfExpired(getRegistriesDirectory(project), getWritersDirectory(project));
  }
}

function listStateDirectories(user: Home): string[] {
  const dir = getProjectsDirectory(user);
  const entries = ignoreMissingFile(() => readdirSync(dir, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(dir, name));
}

export const PROPOSAL_SUFFIX = '.proposal';

export const getProposalsDirectory = (home: Home): string => join(home.state, 'proposals');

/** Every sync calls this function, so it is separate from the code that parses proposals. */
export function listProposalFiles(home: Home): string[] {
  const names = ignoreMissingFile(() => readdirSync(getProposalsDirectory(home))) ?? [];
  return names.filter((name) => name.endsWith(PROPOSAL_SUFFIX)).map((name) => join(getProposalsDirectory(home), name));
}
