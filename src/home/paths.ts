// The paths of homes and of their state.
import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import { getHostConfigDirectory } from './host-directories.ts';
import { getWritableStateDirectory } from './runtime-state.ts';

export interface WorkspaceOptions {
  /** The working directory, which determines the project. Defaults to the process's. */
  cwd?: string;
  /** The parent of the user's `.agents`. Defaults to the user's home directory. */
  userFolder?: string;
}

/** An `.agents` directory. */
export interface Home {
  scope: 'user' | 'project';
  /** The parent of `dir`. */
  root: string;
  dir: string;
  config: string;
  lock: string;
  /** The state directory, which is always inside the user's home so that a repository cannot forge it. */
  state: string;
}

/** The homes that apply in one working directory. */
export interface Workspace {
  cwd: string;
  user: Home;
  project: Home | undefined;
}

export function resolveWorkspace({ cwd = process.cwd(), userFolder = homedir() }: WorkspaceOptions = {}): Workspace {
  const root = resolveRealPath(userFolder);
  const user = createHome(root, 'user', join(root, '.agents', '.lessons'));
  const start = resolveRealPath(cwd);
  for (let dir = start; dir !== root; dir = dirname(dir)) {
    if (existsSync(join(dir, '.agents')) || existsSync(join(dir, '.git'))) {
      return { cwd: start, user, project: getProjectHome(user, dir) };
    }
    if (dir === dirname(dir)) break;
  }
  return { cwd: start, user, project: undefined };
}

export const getProjectsDirectory = (user: Home): string => join(user.state, 'projects');

export function getProjectHome(user: Home, root: string): Home {
  return createHome(root, 'project', join(getProjectsDirectory(user), encodePathAsFileName(root)));
}

/** Returns the project's home, if there is one, and then the user's. */
export function listHomes({ project, user }: Workspace): Home[] {
  return project ? [project, user] : [user];
}

function createHome(root: string, scope: Home['scope'], state: string): Home {
  const dir = join(root, '.agents');
  return { scope, root, dir, config: join(dir, 'lessons.json'), lock: join(dir, 'lessons.lock'), state };
}

/** Encodes `path` as a unique file name. Hashes only a long path, because loading node:crypto slows each hook. */
export function encodePathAsFileName(path: string): string {
  const escaped = path.replace(/[^a-z0-9.-]/g, (char) => (char === sep ? '+' : `%${char.charCodeAt(0).toString(36)}%`));
  return escaped.length <= 120 ? escaped : process.getBuiltinModule('node:crypto').hash('sha256', path);
}

export const getRegistriesDirectory = (home: Home): string => join(home.state, 'registries');

/** Holds a subscription's git store and its mirror. */
export function getRegistryStateDirectory(home: Home, name: string): string {
  return join(getRegistriesDirectory(home), name);
}

export function getMirrorDirectory(home: Home, name: string): string {
  return join(getRegistryStateDirectory(home, name), 'mirror');
}

/**
 * Holds the caches that can be rebuilt from the files of `home`. The committed runtime shares none with an installed
 * `lessons` or with another project's runtime, which may have other formats.
 */
export function getCacheDirectory({ project, user }: Workspace, home: Home = project ?? user): string {
  if (!import.meta.runtimeId) return join(home.state, 'cache');
  const state = join(getWritableStateDirectory(user.state), relative(user.state, home.state));
  return join(state, 'cache', `runtime-${import.meta.runtimeId}`);
}

export function getClaudeDirectory(user: Home): string {
  return getHostConfigDirectory('claude', user.root);
}

/** Resolves symlinks in the existing prefix of `path`, including a dangling symlink at the end of that prefix. */
export function resolveRealPath(path: string): string {
  const absolutePath = resolve(path);
  const real = ignoreMissingFile(() => realpathSync.native(absolutePath));
  if (real || absolutePath === dirname(absolutePath)) return real ?? absolutePath;
  const parent = resolveRealPath(dirname(absolutePath));
  const last = join(parent, relative(dirname(absolutePath), absolutePath));
  const isLink = ignoreMissingFile(() => lstatSync(last, { throwIfNoEntry: false }))?.isSymbolicLink();
  return isLink ? resolveRealPath(resolve(parent, readlinkSync(last))) : last;
}

/** A faster `join` for per-file loops. `directory` and the `/`-separated `path` must be normalized. */
export function joinNormalizedPath(directory: string, path: string): string {
  return directory + sep + (sep === '/' ? path : path.replaceAll('/', sep));
}

export function isInside(path: string, directory: string): boolean {
  const relativePath = relative(directory, path);
  return relativePath !== '..' && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** Resolves a path from a setting against `base`, and expands a leading `~`. */
export function resolveUserPath(rawPath: string, base: string, user: Home): string {
  return /^~($|[\\/])/.test(rawPath) ? join(user.root, rawPath.slice(1)) : resolve(base, rawPath);
}
