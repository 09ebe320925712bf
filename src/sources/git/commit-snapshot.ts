import { join } from 'node:path';
import type { Snapshot } from '../../format/snapshot.ts';
import { createNoDirectoryError, getReadableFile } from '../errors.ts';
import { readRecord, writeRecord } from '../store.ts';
import { isTree, listTree, parseTree, type TreeEntry, type Trees } from './objects.ts';

/** Returns the verified content of an object. `name` identifies it in error messages. */
export type ReadObject = (oid: string, type: string, name: string) => Promise<Buffer>;

interface ObjectStore {
  /** The directory of the `trees` record, a cache of parsed trees. */
  directory: string;
  address: string;
  readObject: ReadObject;
}

export async function createCommitSnapshot(
  { directory, address, readObject }: ObjectStore,
  commit: string,
  subdirectory: string,
): Promise<Snapshot> {
  const treesFile = join(directory, 'trees');
  const cached: Trees = new Map(readRecord<[string, TreeEntry[]][]>(treesFile, address));
  const readTree = async (oid: string): Promise<TreeEntry[]> =>
    cached.get(oid) ?? parseTree(await readObject(oid, 'tree', 'A tree object'), commit.length / 2);

  const header = await readObject(commit, 'commit', 'The commit');
  let root = header.toString('latin1', 'tree '.length, 'tree '.length + commit.length);
  for (const name of subdirectory ? subdirectory.split('/') : []) {
    const entry = (await readTree(root)).find(([mode, entryName]) => entryName === name && isTree(mode));
    if (!entry) throw createNoDirectoryError(subdirectory, address);
    root = entry[2];
  }
  const { files, trees } = await listTree(root, readTree);
  if (!cached.has(root)) writeRecord(treesFile, address, [...trees]);

  const read = async (path: string): Promise<Uint8Array> =>
    readObject(getReadableFile(files, path).version, 'blob', path);
  const load = (): Promise<Snapshot> => createCommitSnapshot({ directory, address, readObject }, commit, '');
  return { commit, location: address, files, read, ...(subdirectory && { enclosing: { subdirectory, load } }) };
}
