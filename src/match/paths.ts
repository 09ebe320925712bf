import { normalizePathText } from '../format/typography.ts';
import type { Call } from './observation.ts';

export const isAbsolute = (path: string): boolean => /^(?:[A-Za-z]:)?[\\/]/.test(path);

function normalizePath(path: string): string {
  const segments: string[] = [];
  for (const segment of normalizePathText(path)
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase())
    .split(/[\\/]/)) {
    if (segment === '..' && segments.length > 0 && segments.at(-1) !== '..') segments.pop();
    else if (segment !== '.' && segment !== '') segments.push(segment);
  }
  return (/^[\\/]/.test(path) ? '/' : '') + segments.join('/');
}

/** Expands a leading `~/`, as the file tools of hosts do. */
export const expandHome = (path: string, home: string | undefined): string =>
  home !== undefined && path.startsWith('~/') ? home + path.slice(1) : path;

/** Returns `rawPath` with `/` separators. It is absolute if the call has a `cwd` or `root`. */
export function resolveCallPath(rawPath: string, { root, cwd = root, home }: Call): string {
  const path = expandHome(rawPath, home);
  return normalizePath(cwd === undefined || isAbsolute(path) ? path : `${cwd}/${path}`);
}

/** Returns `path` relative to `directory`, or unchanged if it is outside. */
export function getRelativePath(directory: string | undefined, path: string): string {
  if (directory === undefined) return path;
  const prefix = normalizePath(directory).replace(/\/?$/, '/');
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}

/** In a path from a shell line, stands for text that the line does not determine. No real path contains it. */
export const UNKNOWN = '\0';
/** PATH_MAX on Linux. The limit keeps the time for repeated `cd` linear. */
export const MAX_PATH_LENGTH = 4096;

export const formatPath = (path: string): string => path.replaceAll(UNKNOWN, '…');

/** Resolves `path` against the resolved `directory`. The result is absolute, or starts with `UNKNOWN`. */
export function resolvePath(directory: string, path: string): string {
  // Text after an unknown prefix cannot make the path known, even with `..`.
  if (path.startsWith(UNKNOWN)) return path.includes('..') ? UNKNOWN : normalizePath(path);
  const normalized = normalizePath(path);
  const [parents = ''] = /^\/?(?:\.\.(?:\/|$))*/.exec(normalized) ?? [];
  const rest = normalized.slice(parents.length);
  if (isAbsolute(path)) return (parents && '/') + rest;
  let base = directory;
  for (let count = Math.ceil(parents.length / 3); count > 0 && base.includes('/'); count--)
    base = base.slice(0, base.lastIndexOf('/')) || '/';
  if (base.length + rest.length >= MAX_PATH_LENGTH) return UNKNOWN;
  return rest ? `${base === '/' ? '' : base}/${rest}` : base;
}

/** Returns true if `path` is `directory` or is below it. Both must be resolved. */
export const containsPath = (directory: string, path: string): boolean =>
  path === directory || path.startsWith(directory.endsWith('/') ? directory : `${directory}/`);

export interface Directories {
  /** Where the shell line starts. */
  cwd: string;
  root: string;
  home: string;
  temp: string;
  /** The path of `root` as the host names it. It differs from `root` if it contains a symlink. */
  hostRoot: string;
}

export type CallDirectories = Pick<Call, 'cwd' | 'root' | 'home' | 'temp' | 'workdir' | 'hostCwd'>;

export const DEFAULT_HOME = '/home/user';

/** Returns resolved directories. A call that has none runs in /project. */
export function getDirectories(call: CallDirectories): Directories {
  const home = resolvePath('/', call.home ?? DEFAULT_HOME);
  const root = resolvePath('/', call.root ?? (call.cwd && isAbsolute(call.cwd) ? call.cwd : '/project'));
  const cwd = resolvePath(root, call.cwd ?? '.');
  const hostCwd = resolvePath(cwd, call.hostCwd ?? '.');
  const suffix = cwd.slice(root.length);
  const hasSameSuffix = containsPath(root, cwd) && hostCwd.endsWith(suffix);
  const hostRoot = (hasSameSuffix && hostCwd.slice(0, hostCwd.length - suffix.length)) || root;
  const workdir = replaceHostRoot(call.workdir ?? '.', { root, hostRoot });
  return { cwd: resolvePath(cwd, workdir), root, home, temp: resolvePath('/', call.temp ?? '/tmp'), hostRoot };
}

export function replaceHostRoot(path: string, { root, hostRoot }: Pick<Directories, 'root' | 'hostRoot'>): string {
  return containsPath(hostRoot, path) && !containsPath(root, path) ? root + path.slice(hostRoot.length) : path;
}
