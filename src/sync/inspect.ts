// Reads the actual state of one install path. Symlinks inside a skill are never followed.
import { readdirSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { foldPath, listParentPaths } from '../format/safe-path.ts';
import {
  getInstallDirectory,
  getInstalledFilePath,
  getInstallPath,
  type InstalledFile,
  type ItemVersion,
} from '../home/installed.ts';
import { type Home, joinNormalizedPath } from '../home/paths.ts';
import { getStatSignature, tryLstat, tryStat } from '../home/read-file.ts';

export interface ActualState {
  /** The expected and recorded files that exist, by path. */
  files: Map<string, InstalledFile>;
  /** Untracked files in a skill, and empty directories, which end in `/`. */
  extras: string[];
  /** An untracked entry, such as a directory or a symlink, occupies the path of a tracked file. */
  isBlocked: boolean;
  /** The install path is a symlink, whose target is never written. */
  isLink: boolean;
}

/** Compares stat signatures only, without hashing. Never use the result to authorize a delete or an overwrite. */
export function matchesStatSignatures(home: Home, recorded: ItemVersion): boolean {
  return recorded.files.every(
    ({ path, signature }) => getStatSignature(tryStat(getInstalledFilePath(home.dir, recorded, path))) === signature,
  );
}

/** Returns true if `actual` has exactly the files of `version`, plus any that are identical to a file of `next`. */
export function matchesVersion(actual: ActualState, version: ItemVersion, next?: ItemVersion): boolean {
  const isPresent = ({ path, sha256, executable }: InstalledFile): boolean =>
    actual.files.get(path)?.sha256 === sha256 && actual.files.get(path)?.executable === executable;
  const allowedPaths = new Set([...version.files, ...(next?.files.filter(isPresent) ?? [])].map(({ path }) => path));
  return !actual.isBlocked && version.files.every(isPresent) && allowedPaths.size === actual.files.size;
}

/** All `versions` must have the same install path. */
export function inspectInstallPath(home: Home, ...versions: (ItemVersion | undefined)[]): ActualState {
  const item = versions.find(Boolean) as ItemVersion;
  const directory = joinNormalizedPath(home.dir, getInstallDirectory(item));
  const installPath = joinNormalizedPath(home.dir, getInstallPath(item));
  const link = tryLstat(installPath);
  const actual: ActualState = { files: new Map(), extras: [], isBlocked: false, isLink: !!link?.isSymbolicLink() };
  if (!link) return actual;
  const stats = actual.isLink ? tryStat(installPath) : link;
  if (!stats || (item.type === 'skill' ? !stats.isDirectory() : !stats.isFile())) return { ...actual, isBlocked: true };

  const tracked = new Map<string, InstalledFile[]>();
  for (const file of versions.flatMap((version) => version?.files ?? []))
    tracked.set(file.path, [...(tracked.get(file.path) ?? []), file]);
  const trackedPaths = new Set([...tracked.keys()].map(foldPath));
  const trackedDirectories = new Set([...trackedPaths].flatMap(listParentPaths));
  const entries =
    item.type === 'skill' ? walkEntries(directory, '') : [{ path: item.files[0]?.path as string, isFile: true }];
  for (const { path, isFile } of entries) {
    const expected = tracked.get(path);
    if (expected && isFile) actual.files.set(path, inspectFile(joinNormalizedPath(directory, path), path, expected));
    else if (!path.endsWith('/') || !trackedDirectories.has(foldPath(path.slice(0, -1)))) actual.extras.push(path);
  }

  const isBlocking = (extra: string): boolean =>
    trackedDirectories.has(extra) || [extra, ...listParentPaths(extra)].some((path) => trackedPaths.has(path));
  actual.isBlocked = actual.extras.map(foldPath).some(isBlocking);
  return actual;
}

function* walkEntries(root: string, prefix: string): Iterable<{ path: string; isFile: boolean }> {
  const entries = readdirSync(join(root, prefix), { withFileTypes: true });
  if (prefix && entries.length === 0) yield { path: prefix, isFile: false };
  for (const entry of entries) {
    if (entry.isDirectory()) yield* walkEntries(root, `${prefix}${entry.name}/`);
    else yield { path: prefix + entry.name, isFile: entry.isFile() };
  }
}

function inspectFile(file: string, path: string, expected: InstalledFile[]): InstalledFile {
  const stats = tryStat(file) as Stats;
  const signature = getStatSignature(stats);
  // A file of another size cannot match, so it is not read.
  const sha256 = expected.some(({ size }) => size === stats.size) ? computeSha256(readFileSync(file)) : '';
  // Windows and some file systems do not keep the executable bit.
  const recorded =
    expected.find((other) => other.signature === signature) ??
    (process.platform === 'win32' ? expected.find((other) => other.sha256 === sha256) : undefined);
  const executable = recorded?.executable ?? (stats.mode & 0o100) !== 0;
  return { path, sha256, executable, size: stats.size, signature };
}
