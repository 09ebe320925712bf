// installed.json lists the files that sync wrote into a home. It distinguishes them from the user's, so it is not a cache.
import { join } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import type { IncludeOrigin, ItemFile, ItemRef } from '../format/item.ts';
import { type Home, joinNormalizedPath } from './paths.ts';
import { readText } from './read-file.ts';

export interface InstalledFile extends ItemFile {
  /** The stat signature at the time when `sha256` was last verified. */
  signature?: string;
}

/** One version of an item of a registry. */
export interface ItemVersion extends ItemRef {
  registry: string;
  digest: string;
  files: InstalledFile[];
}

export interface InstalledItem extends ItemVersion {
  /** The origin of this version. While a change is held, the mirror has another. */
  includedFrom?: IncludeOrigin;
  /** The files existed before the first sync, so they are never deleted. */
  adopted?: true;
  /** The user proposed it from their local items, so it is returned to them when the subscription ends. */
  contributed?: true;
  /** Its record was reconstructed, without `adopted` and `contributed`, so it is backed up before it is removed. */
  recovered?: true;
}

/** Both maps are keyed by `getInstallPath`. */
export interface InstallRecord {
  items: Map<string, InstalledItem>;
  /** The items that a sync was about to write. After a crash, this distinguishes them from the user's files. */
  pending: Map<string, InstalledItem>;
  /** installed.json is damaged or missing, and `items` was reconstructed by `loadInstallRecord`. */
  isRebuilt?: true;
}

type RegistryItemRef = ItemRef & { registry: string };

export const getInstallRecordFile = (home: Home): string => join(home.state, 'installed.json');

/** Returns the base directory of an item's file paths, relative to the home. */
export function getInstallDirectory({ type, id, registry }: RegistryItemRef): string {
  return type === 'skill' ? `skills/${id}` : `lessons/${registry}`;
}

/** Returns the absolute path of the file `path` of `item`. `homeDir` is the `.agents` directory. */
export function getInstalledFilePath(homeDir: string, item: RegistryItemRef, path: string): string {
  return joinNormalizedPath(homeDir, `${getInstallDirectory(item)}/${path}`);
}

/** Returns the file of a lesson or the directory of a skill, relative to the home. */
export function getInstallPath(item: ItemVersion): string {
  return item.type === 'skill' ? getInstallDirectory(item) : `${getInstallDirectory(item)}/${item.files[0]?.path}`;
}

/** Throws if the file is damaged. `loadInstallRecord` reconstructs it instead. */
export function readInstallRecord(home: Home): InstallRecord {
  const file = getInstallRecordFile(home);
  const indexByPath = (items: InstalledItem[]): Map<string, InstalledItem> =>
    new Map(items.map((item) => [getInstallPath(assertValidRecord(item)), item]));
  try {
    const { format, items, pending } = JSON.parse(readText(file) ?? '{"format":1,"items":[],"pending":[]}');
    if (format === 1) return { items: indexByPath(items), pending: indexByPath(pending) };
    if (!Number.isInteger(format)) throw new Error(`format must be an integer, received ${format}`);
  } catch (cause) {
    const hint = 'Run `lessons sync` to rebuild it.';
    throw new LessonsError('bad-state', `${file}, the record of what was installed, is damaged`, { hint, cause });
  }
  throw new LessonsError('bad-state', `${file} has a format that this version does not know`, {
    hint: 'Upgrade lessons.',
  });
}

function assertValidRecord(item: InstalledItem): InstalledItem {
  const isString = (value: unknown): boolean => typeof value === 'string';
  const isValid =
    (item.type === 'lesson' || item.type === 'skill') &&
    [item.registry, item.id, item.digest].every(isString) &&
    item.files.length > 0 &&
    item.files.every(({ path, sha256, size }) => isString(path) && isString(sha256) && Number.isInteger(size));
  if (!isValid) throw new Error(`Invalid record for item ${item.id}`);
  return item;
}
