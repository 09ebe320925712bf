import {
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import type { Snapshot, SnapshotFile } from '../../format/snapshot.ts';
import { listAncestors } from '../../home/projects.ts';
import { getStatSignature } from '../../home/read-file.ts';
import { isLinkedWorktree } from '../../home/worktree.ts';
import { checkFileCount, createFileTooLargeError, getReadableFile } from '../errors.ts';
import { isBareRepository, NO_FSMONITOR, tryRunGitSync } from '../git/subprocess.ts';

/** Lists the current files under `directory`, excluding git-ignored files, node_modules, linked worktrees and builds. */
export function createDirectorySnapshot(directory: string): Snapshot {
  const root = resolve(directory);
  const files = listFiles(root);
  const read = async (path: string): Promise<Uint8Array> => readUnchangedFile(root, path, files);
  return { commit: null, location: getDirectoryLocation(root), files, read };
}

/** Returns a path that starts at the checkout's root, if any, so that it does not depend on where the clone is. */
export function getDirectoryLocation(directory: string): string {
  const root = resolve(directory);
  const repository = findRepositoryRoot(root);
  const isNamed = repository !== undefined && repository !== dirname(repository);
  return (isNamed ? relative(dirname(repository), root) : root).replaceAll(sep, '/');
}

/** If false, git would find no repository from `directory`, so the caller need not spawn it. */
export function isInsideRepository(directory: string): boolean {
  return existsSync(directory) && findRepositoryRoot(realpathSync.native(directory)) !== undefined;
}

function findRepositoryRoot(path: string): string | undefined {
  return listAncestors(path).find((ancestor) => existsSync(join(ancestor, '.git')) || isBareRepository(ancestor));
}

export function isBuildDirectory(directory: string): boolean {
  return ['manifest.json', 'content', 'index'].every((name) => existsSync(join(directory, name)));
}

function listFiles(root: string): Map<string, SnapshotFile> {
  const files = new Map<string, SnapshotFile>();
  const ignored = new Set<string>();
  const visitDirectory = (prefix: string): void => {
    const directory = `${root}/${prefix}`;
    const entries = readdirSync(directory, { withFileTypes: true });
    const hasFile = (name: string): boolean => entries.some((entry) => entry.name === name && entry.isFile());
    if (prefix && hasFile('.git') && isLinkedWorktree(directory)) return;
    if (prefix && hasFile('manifest.json') && isBuildDirectory(directory)) return;
    // A submodule or nested clone has its own ignore rules.
    if (!prefix || entries.some(({ name }) => name === '.git'))
      for (const path of listIgnoredPaths(directory)) ignored.add(prefix + path);
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.name === '.git' || entry.name === 'node_modules' || ignored.has(path)) continue;
      if (entry.isDirectory()) visitDirectory(`${path}/`);
      else addFile(files, path, lstatSync(directory + entry.name, { throwIfNoEntry: false }));
    }
  };
  visitDirectory('');
  return files;
}

function addFile(files: Map<string, SnapshotFile>, path: string, stats: Stats | undefined): void {
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
  const kind = stats.isFile() ? 'file' : 'symlink';
  files.set(path, {
    kind,
    executable: kind === 'file' && (stats.mode & 0o100) !== 0,
    version: getStatSignature(stats),
  });
  checkFileCount(files.size);
}

function listIgnoredPaths(root: string): string[] {
  if (!isInsideRepository(root)) return [];
  const queryGit = (...args: string[]): string | undefined => tryRunGitSync([...NO_FSMONITOR, ...args], root);
  const output = queryGit('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
  // If `root` is itself ignored, read all of it. Skip that check at a checkout's root, where `*` also matches ".".
  if (!output || (!existsSync(join(root, '.git')) && queryGit('check-ignore', '.') !== undefined)) return [];
  return output.split('\0').map((path) => path.replace(/\/$/, ''));
}

function readUnchangedFile(root: string, path: string, files: Snapshot['files']): Uint8Array {
  const file = getReadableFile(files, path);
  if (file.kind === 'symlink') return readlinkSync(`${root}/${path}`, 'buffer');
  const size = Number.parseInt(file.version, 10);
  if (size > limits.fileBytes) throw createFileTooLargeError(path);
  const descriptor = openSync(`${root}/${path}`, 'r');
  try {
    // `readFileSync` would call fstat for the size, which the signature already has.
    const bytes = Buffer.allocUnsafe(size);
    let offset = 0;
    for (let count = 1; count > 0 && offset < size; offset += count)
      count = readSync(descriptor, bytes, offset, size - offset, null);
    if (offset === size && getStatSignature(fstatSync(descriptor)) === file.version) return bytes;
    throw new LessonsError('changed', `${path} changed while it was being read`, { hint: 'Run the command again.' });
  } finally {
    closeSync(descriptor);
  }
}
