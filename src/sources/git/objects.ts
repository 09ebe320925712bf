import { createHash } from 'node:crypto';
import { LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import type { SnapshotFile } from '../../format/snapshot.ts';
import { checkFileCount, sanitizeErrorText } from '../errors.ts';

export type TreeEntry = [mode: number, name: string, oid: string];
export type Trees = Map<string, TreeEntry[]>;

const TYPE_BITS = 0o170000;

export const isTree = (mode: number): boolean => (mode & TYPE_BITS) === 0o040000;

export function toSnapshotFile(mode: number, oid: string): SnapshotFile {
  const type = mode & TYPE_BITS;
  const kind = type === 0o100000 ? 'file' : type === 0o120000 ? 'symlink' : 'submodule';
  return { kind, executable: kind === 'file' && (mode & 0o100) !== 0, version: oid };
}

/** isomorphic-git's parser rejects a whole tree for one unsafe name. This one lets the caller skip only that item. */
export function parseTree(bytes: Buffer, oidBytes: number): TreeEntry[] {
  const entries: TreeEntry[] = [];
  const names = new Set<string>();
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(0x20, start);
    const end = bytes.indexOf(0, start);
    if (space < 0 || end < space || end + oidBytes >= bytes.length || end - space > 4 * limits.pathBytes)
      throw createTreeError('is malformed');
    // A slash would be read as a path separator. A backslash is rejected later, like any other unsafe name.
    const name = bytes.toString('utf8', space + 1, end).replaceAll('/', '\\');
    if (names.has(name) && !name.includes('\uFFFD')) throw createTreeError(`lists "${sanitizeErrorText(name)}" twice`);
    names.add(name);
    const mode = Number.parseInt(bytes.toString('latin1', start, space), 8);
    start = end + 1 + oidBytes;
    checkFileCount(entries.push([mode, name, bytes.toString('hex', end + 1, start)]));
  }
  return entries;
}

/** Reads each distinct tree once and counts files before listing them, so that a git bomb fails fast. */
export async function listTree(
  root: string,
  readTree: (oid: string) => Promise<TreeEntry[]>,
): Promise<{ files: Map<string, SnapshotFile>; trees: Trees }> {
  const trees: Trees = new Map();
  const fileCounts = new Map<string, number>();
  const countFiles = async (oid: string, depth: number): Promise<number> => {
    if (depth > limits.pathBytes) throw createTreeError('is nested too deeply');
    const entries = await readTree(oid);
    trees.set(oid, entries);
    // An empty tree counts as one file; otherwise a git bomb of empty trees would pass.
    let total = entries.length === 0 ? 1 : 0;
    for (const [mode, , child] of entries) {
      total += isTree(mode) ? (fileCounts.get(child) ?? (await countFiles(child, depth + 1))) : 1;
      checkFileCount(total);
    }
    fileCounts.set(oid, total);
    return total;
  };
  await countFiles(root, 0);

  const files = new Map<string, SnapshotFile>();
  const listEntries = (oid: string, prefix: string, depth: number): void => {
    for (const [mode, name, child] of trees.get(oid) ?? []) {
      const path = prefix + name;
      // A tree far beyond the path limits is listed as an unreadable entry and not traversed.
      if (isTree(mode) && depth < 2 * limits.pathDepth && path.length < 2 * limits.pathBytes)
        listEntries(child, `${path}/`, depth + 1);
      else files.set(path, toSnapshotFile(mode, child));
    }
  };
  listEntries(root, '', 0);
  return { files, trees };
}

function createTreeError(reason: string): LessonsError {
  return new LessonsError('bad-repository', `A tree object in the repository ${reason}`, {
    hint: 'Git does not write such a tree. Ask the owner to run `git fsck`.',
  });
}

/** Returns true if `bytes`, as a git object of `type`, hashes to `oid`. */
export function matchesObjectId(oid: string, type: string, bytes: Uint8Array): boolean {
  return computeObjectId(type, bytes, oid.length === 64 ? 'sha256' : 'sha1') === oid;
}

export function computeObjectId(type: string, bytes: Uint8Array, algorithm = 'sha1'): string {
  return createHash(algorithm).update(`${type} ${bytes.length}\0`).update(bytes).digest('hex');
}
