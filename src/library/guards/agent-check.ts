// An agent may not weaken a guard. Before it writes, an operation describes its effect on the installed lessons, and
// this check compares the guards that are enforced before and after.

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { computeSha256 } from '../../format/digest.ts';
import { LessonsError } from '../../format/errors.ts';
import { formatList } from '../../format/format-list.ts';
import type { BuiltItem, ItemRef } from '../../format/item.ts';
import { readItem } from '../../format/read-item.ts';
import { isRunByAgent } from '../../home/agent.ts';
import { listSyncedProjects } from '../../home/homes.ts';
import { getInstallPath, type ItemVersion } from '../../home/installed.ts';
import { type Home, resolveWorkspace, type Workspace } from '../../home/paths.ts';
import type { RegistryItem } from '../registries/registry.ts';
import type { Origin } from '../view.ts';
import {
  findUncoveredGuards,
  getEnforcedGuards,
  getQualifiedId,
  type LessonEntry,
  listGuardRelevantLessons,
} from './coverage.ts';

/** Returns the installed lessons as they would be after an operation. */
export type LibraryChange = (lessons: readonly LessonEntry[]) => readonly LessonEntry[];

/** Throws `needs-person` if `change` weakens a guard. */
export type GuardCheck = (change: LibraryChange) => void;

interface GuardCheckOptions {
  /** Also checks every project that has been synced, for a change whose effect is not limited to `workspace`. */
  allProjects?: boolean;
  /** Checks even if no host's environment variable is set, as for an MCP tool. */
  byAgent?: boolean;
}

const MAX_LISTED_IDS = 10;

/**
 * Loads the installed lessons and returns the check, or undefined if a user runs this process. Call it before taking
 * a home's mutex: loading the library takes that mutex to repair a damaged cache.
 */
export async function createGuardCheck(
  workspace: Workspace,
  options: GuardCheckOptions = {},
): Promise<GuardCheck | undefined> {
  if (!options.byAgent && !isRunByAgent()) return undefined;
  const libraries: LessonEntry[][] = [];
  for (const checked of [workspace, ...(options.allProjects ? listOtherProjects(workspace) : [])])
    libraries.push((await listGuardRelevantLessons(checked)).filter(({ path }) => path !== null));
  return (change) => {
    const weakened = libraries.flatMap((lessons) =>
      findUncoveredGuards(getEnforcedGuards(lessons), getEnforcedGuards(change(lessons))),
    );
    if (weakened.length > 0) throw createWeakeningError([...new Set(weakened.map(getQualifiedId))]);
  };
}

/** Creates the check and applies it to `change`. */
export async function assertGuardsPreserved(
  workspace: Workspace,
  change: LibraryChange,
  options?: GuardCheckOptions,
): Promise<void> {
  (await createGuardCheck(workspace, options))?.(change);
}

function listOtherProjects({ user, project }: Workspace): Workspace[] {
  return listSyncedProjects(user)
    .filter(({ root }) => root !== project?.root && existsSync(root))
    .map(({ root }) => resolveWorkspace({ cwd: root, userFolder: user.root }));
}

function createWeakeningError(ids: string[]): LessonsError {
  const message = `Only a person can weaken a guard, and this would weaken ${formatList(ids, MAX_LISTED_IDS)}`;
  return new LessonsError('needs-person', message, {
    hint: 'Nothing was changed. Ask the user to run this command in a terminal of their own.',
  });
}

// The effect of each operation on the installed lessons, as input for the guard check. Nothing here writes to disk.

/** Disabling the product or removing a host's hooks leaves no guard enforced. */
export const removeAllLessons: LibraryChange = () => [];

/** Without its committed hooks, a clone enforces none of the project's guards. */
export const removeProjectLessons: LibraryChange = (lessons) =>
  lessons.filter(({ origin }) => origin.home !== 'project');

/** Archiving uninstalls a registry's item from every home. */
export function planArchive({ type, id }: ItemRef, registry: string): LibraryChange {
  return (lessons) =>
    lessons.filter(({ item, origin }) => !(origin.registry === registry && item.type === type && item.id === id));
}

/** Writing `text` to `path` replaces the lesson at that path, or adds a local lesson `id` to `home`. */
export function planLessonWrite(home: Home, id: string, path: string, text: string): LibraryChange {
  return (lessons) => {
    const index = lessons.findIndex((lesson) => lesson.path === path);
    const origin = lessons[index]?.origin ?? createLocalOrigin(home, join(home.dir, 'lessons'));
    const added = parseLessonEntry(id, path, Buffer.from(text), origin);
    if (index !== -1) return lessons.toSpliced(index, 1, ...added);
    // The project's local lessons precede the user's, and both precede synced lessons.
    const isPreceding = ({ origin }: LessonEntry): boolean => origin.registry === null && origin.home === 'project';
    return lessons.toSpliced(home.scope === 'project' ? 0 : lessons.filter(isPreceding).length, 0, ...added);
  };
}

/** Sync and reset delete the files of `removed` and write those of `installed`. */
export function planInstall(
  home: Home,
  removed: readonly ItemVersion[],
  installed: readonly RegistryItem[],
): LibraryChange {
  const getPath = (item: ItemVersion): string => join(home.dir, getInstallPath(item));
  const replacedPaths = new Set([...removed, ...installed].map(getPath));
  const added = installed
    .filter(({ type }) => type === 'lesson')
    .map((item) => ({
      item,
      path: getPath(item),
      origin: { home: home.scope, registry: item.registry, location: home.dir, commit: null },
    }));
  return (lessons) => [...lessons.filter(({ path }) => !replacedPaths.has(path ?? '')), ...added];
}

export function createLocalOrigin(home: Home, location: string): Origin {
  return { home: home.scope, registry: null, location, commit: null };
}

/** Returns one entry, or none if `bytes` is not a readable lesson. */
export function parseLessonEntry(id: string, path: string, bytes: Uint8Array, origin: Origin): LessonEntry[] {
  const { item } = readItem({ type: 'lesson', id, main: path }, bytes);
  if (!item) return [];
  const digest = computeSha256(bytes);
  const files = [{ path: basename(path), sha256: digest, size: bytes.length, executable: false }];
  return [{ item: { ...item, digest, files } satisfies BuiltItem, origin, path }];
}
