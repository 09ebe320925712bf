import { join } from 'node:path';
import { listDiscoveryPaths } from '../../format/discovery/discover.ts';
import { limits } from '../../format/limits.ts';
import type { Snapshot, SnapshotFile } from '../../format/snapshot.ts';
import { checkFileCount, createFileTooLargeError, getReadableFile } from '../errors.ts';
import { matchesObjectId, toSnapshotFile } from '../git/objects.ts';
import { NO_FSMONITOR, runGit, tryRunGit } from '../git/subprocess.ts';
import { createBlobReader } from './blob-reader.ts';
import { createDirectorySnapshot, getDirectoryLocation, isInsideRepository } from './directory-snapshot.ts';

/** Returns the tree of HEAD under `directory`, or undefined outside a checkout or before the first commit. */
export async function createHeadSnapshot(directory: string): Promise<Snapshot | undefined> {
  const commit = await findCommit(directory, 'HEAD');
  return commit === undefined ? undefined : createTreeSnapshot(directory, commit);
}

/** Returns HEAD if the items on disk match it, so that line endings and modes are git's; otherwise the working tree. */
export async function createWorkingSnapshot(directory: string): Promise<Snapshot> {
  if (!isInsideRepository(directory)) return createDirectorySnapshot(directory);
  const pending = Promise.all([createHeadSnapshot(directory), listChangedPaths(directory)]);
  const directorySnapshot = Promise.resolve(directory).then(createDirectorySnapshot);
  const [[committed, changed], onDisk] = await Promise.all([pending, directorySnapshot]);
  if (!committed || !changed) return onDisk;
  const committedPaths = new Set(listDiscoveryPaths(committed));
  // The commit may contain additional files, such as a skill's node_modules.
  const isClean =
    listDiscoveryPaths(onDisk).every((path) => committedPaths.has(path)) &&
    ![...changed].some((path) => committedPaths.has(path));
  if (!isClean || (await usesLfs(directory, committedPaths))) return onDisk;
  // Reading from disk is much faster than git, so use the file whenever its hash equals the committed blob id.
  const read = async (path: string): Promise<Uint8Array> => {
    const bytes = await onDisk.read(path).catch(() => undefined);
    return bytes && matchesObjectId(committed.files.get(path)?.version ?? '', 'blob', bytes)
      ? bytes
      : committed.read(path);
  };
  return { ...committed, read };
}

/** Returns the commit id of the first of `refs` that exists. */
export async function findCommit(cwd: string, ...refs: string[]): Promise<string | undefined> {
  for (const ref of refs) {
    const commit = await tryRunGit(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], {
      cwd,
    });
    if (commit) return commit;
  }
}

/** Returns the tree of `commit` under `directory`, which is inside a checkout or is a bare repository. */
export async function createTreeSnapshot(directory: string, commit: string): Promise<Snapshot> {
  const listing = await runGit(['--no-replace-objects', 'ls-tree', '-r', '-z', '--long', commit], { cwd: directory });
  const files = new Map<string, SnapshotFile>();
  const oversizedPaths = new Set<string>();
  for (const [, mode = '', oid = '', size, path = ''] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)) {
    checkFileCount(files.set(path, toSnapshotFile(Number.parseInt(mode, 8), oid)).size);
    if (Number(size) > limits.fileBytes) oversizedPaths.add(path);
  }
  const readBlob = createBlobReader(directory);
  const read = async (path: string): Promise<Uint8Array> => {
    if (oversizedPaths.has(path)) throw createFileTooLargeError(path);
    return readBlob(getReadableFile(files, path).version);
  };
  return { commit, location: getDirectoryLocation(directory), files, read };
}

/** Returns the root tree of `commit`. `directory` may be any directory of the checkout. */
export async function createRootTreeSnapshot(directory: string, commit: string): Promise<Snapshot> {
  return createTreeSnapshot(join(directory, await runGit(['rev-parse', '--show-cdup'], { cwd: directory })), commit);
}

async function listChangedPaths(cwd: string): Promise<Set<string> | undefined> {
  const [prefix, changes] = await Promise.all([
    tryRunGit(['rev-parse', '--show-prefix'], { cwd }),
    tryRunGit([...NO_FSMONITOR, 'status', '--porcelain', '-z', '--no-renames', '-uno', '--', '.'], { cwd }),
  ]);
  if (prefix === undefined || changes === undefined) return undefined;
  return new Set(changes.split('\0').map((line) => line.slice('XY '.length + prefix.length)));
}

/** For a Git LFS file, the commit contains only a pointer. */
async function usesLfs(directory: string, paths: Set<string>): Promise<boolean> {
  // Flushing after each path is four times slower.
  const options = { cwd: directory, input: [...paths].join('\0'), env: { GIT_FLUSH: '0' } };
  const filters = await tryRunGit(['check-attr', '-z', '--stdin', 'filter'], options);
  return filters?.includes('\0filter\0lfs\0') ?? false;
}
