// A view is the cached list of a workspace's sources, with precedence applied. It records every path that it depends
// on, so validating it costs one stat per path.
import { join } from 'node:path';
import type { Diagnostic } from '../format/diagnostic.ts';
import type { ItemRef } from '../format/item.ts';
import { getCacheDirectory, type Home, type Workspace } from '../home/paths.ts';
import { listProjectHomes } from '../home/projects.ts';
import { getStatSignature, readCache, tryStat } from '../home/read-file.ts';
import type { BucketLayout } from '../store/bucket-file.ts';
import { getMirrorFormat } from '../store/mirror.ts';

export interface Origin {
  home: Home['scope'];
  /** Null for the local items of the user or the project. */
  registry: string | null;
  /** The registry's source, or the directory of local items. */
  location: string;
  /** The result of `hashRegistry`. Absent for local items. */
  registryHash?: number;
  commit: string | null;
  /** The `.agents` directory that holds the installed files. Absent for files that are read in place. */
  installedIn?: string;
  /** Set for a project that encloses the nearest one: 1 for the innermost, and so on. */
  level?: number;
  /** Synced files that are no longer the registry's current version. */
  edited?: true;
}

export interface ViewBucket extends BucketLayout {
  /** Ordinals of items that are shadowed, or are copies of another. */
  hidden: number[];
  /** Ordinals of items that are not installed. */
  uninstalled: number[];
  /** Ordinals of synced items that the user has archived. */
  archived: number[];
  /** By ordinal, the qualified ids that each item shadows. */
  shadows: Record<number, string[]>;
  /** By ordinal, `LibraryEntry.projectLevels` of each item that hides an identical copy. */
  projectLevels?: Record<number, number[]>;
  /** By ordinal, the checksum of each guard's record. */
  guardChecksums: Record<number, number>;
}

/** Why a guard, or one of its rules, is not enforced. */
export interface GuardError {
  /** `SOURCE:ID`, or absent for a directory or file whose guards are unknown. */
  key?: string;
  error: Diagnostic;
  /** Set for a registry's file that is not installed. It matters only if the subscription selects `item`. */
  upstream?: { home: Home['scope']; registry: string; item: ItemRef };
}

/** An item that a project's lock lists, and whose locked version is not in force. */
export interface UninstalledItem extends ItemRef {
  registry: string;
  /** The digest in the lock. */
  digest: string;
  /** `outdated` means that another version is in force. */
  reason: 'missing' | 'outdated';
}

/** How a project's installed items differ from its lock. */
export interface LockStatus {
  /** The root of the project that holds the lock. */
  root: string;
  items: UninstalledItem[];
  /** `items` is not empty, or an item is in force that the lock does not list. */
  needsSync: boolean;
  /** The project is a worktree, and some of its items are read from the main checkout. */
  isInherited: boolean;
  /** Why the lock cannot be read. */
  error?: string;
}

export interface ViewSource {
  origin: Origin;
  /** The mirror directory. */
  dir: string;
  buckets: ViewBucket[];
}

export interface View {
  format: string;
  /** A hash of `sources`. */
  key: string;
  dependencies: [path: string, signature: string][];
  /** In order of precedence. */
  sources: ViewSource[];
  /** Files that could not be used. */
  problems: Diagnostic[];
  guardErrors: GuardError[];
  /** Omits each lock that is installed exactly. */
  locks: LockStatus[];
}

/** The SOURCE of `SOURCE:ID`. */
export const getSourceName = ({ registry, home }: Origin): string => registry ?? home;

/** Returns the levels of `origins`, or none if one of them is the user's. */
export const listProjectLevels = (origins: Origin[]): number[] =>
  origins.some(({ home }) => home === 'user') ? [] : origins.map(({ level = 0 }) => level);

export const getViewFile = (workspace: Workspace): string => join(getCacheDirectory(workspace), 'view.json');

/** Includes the environment variables that determine the root directories. */
export function getViewFormat(workspace: Workspace): string {
  const roots = [...listProjectHomes(workspace), workspace.user].map(({ root }) => root);
  const { LESSONS_DIRS, CLAUDE_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  return JSON.stringify([6, getMirrorFormat(), roots, LESSONS_DIRS, CLAUDE_CONFIG_DIR, XDG_CONFIG_HOME]);
}

export function readFreshView(workspace: Workspace): View | undefined {
  const view = readCache<View>(getViewFile(workspace), getViewFormat(workspace));
  return view && areDependenciesFresh(view.dependencies) ? view : undefined;
}

export function areDependenciesFresh(dependencies: View['dependencies']): boolean {
  try {
    return dependencies.every(([path, signature]) => getStatSignature(tryStat(path)) === signature);
  } catch {
    return false;
  }
}
