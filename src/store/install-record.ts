// Loads and saves installed.json. A damaged or missing one is reconstructed from the lock, mirrors and installed files.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { computeItemDigest, computeSha256 } from '../format/digest.ts';
import { hasCode, ignoreMissingFile } from '../format/errors.ts';
import { getItemKey, type ItemRef } from '../format/item.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { limits } from '../format/limits.ts';
import { readHeldChanges } from '../home/held.ts';
import {
  getInstallDirectory,
  getInstalledFilePath,
  getInstallPath,
  getInstallRecordFile,
  type InstalledFile,
  type InstallRecord,
  type ItemVersion,
  readInstallRecord,
} from '../home/installed.ts';
import { type LockedRegistry, readLock } from '../home/lock.ts';
import { getMirrorDirectory, getRegistriesDirectory, type Home } from '../home/paths.ts';
import { getStatSignature, readText, tryStat } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import { type StoredItem, withBucketReader } from './bucket-file.ts';
import { getMirrorFile, type Mirror } from './mirror.ts';

type LockedItem = Omit<ItemVersion, 'files'>;

/**
 * Reads the installed.json of `home`, or reconstructs it and sets `isRebuilt`. Throws if the file has a newer format,
 * or if reconstruction needs a lock that is damaged too.
 */
export function loadInstallRecord(home: Home): InstallRecord {
  try {
    // Without a mirror, a missing file means that this machine never synced `home`, whatever its lock lists.
    if (existsSync(getInstallRecordFile(home)) || listMirroredRegistries(home).length === 0)
      return readInstallRecord(home);
  } catch (error) {
    // The error for a newer format has the same code, but no `cause`.
    if (!hasCode(error, 'bad-state') || !(error as Error).cause) throw error;
  }
  return rebuildInstallRecord(home);
}

function listMirroredRegistries(home: Home): string[] {
  const names = ignoreMissingFile(() => readdirSync(getRegistriesDirectory(home))) ?? [];
  return names.filter((name) => existsSync(getMirrorFile(getMirrorDirectory(home, name))));
}

function rebuildInstallRecord(home: Home): InstallRecord {
  const lock = readLock(home);
  const items: InstallRecord['items'] = new Map();
  for (const registry of new Set([...lock.keys(), ...listMirroredRegistries(home)])) {
    const mirrored = readMirroredItems(getMirrorDirectory(home, registry));
    const locked = lock.get(registry);
    for (const { type, id, digest } of locked ? listLockedItems(locked) : mirrored.values()) {
      const version = identifyVersion(home, { registry, type, id, digest }, mirrored.get(getItemKey({ type, id })));
      if (!version) continue;
      // Two registries can offer one skill directory. Only a version that matches the disk has signatures.
      const installPath = getInstallPath(version);
      if (!items.has(installPath) || version.files[0]?.signature)
        items.set(installPath, { ...version, recovered: true });
    }
  }
  for (const { installed } of readHeldChanges(home).values())
    if (installed) items.set(getInstallPath(installed), installed);
  return { items, pending: new Map(), isRebuilt: true };
}

export function listLockedItems(locked: LockedRegistry): (ItemRef & { digest: string })[] {
  return (['lesson', 'skill'] as const).flatMap((type) =>
    Object.entries(locked[`${type}s`]).map(([id, digest]) => ({ type, id, digest })),
  );
}

/** Returns the records that match their own digest, by `getItemKey`. A mirror of another index version is usable too. */
function readMirroredItems(directory: string): Map<string, StoredItem> {
  const items = new Map<string, StoredItem>();
  try {
    for (const layout of (JSON.parse(readFileSync(getMirrorFile(directory), 'utf8')) as Mirror).buckets) {
      for (const item of withBucketReader(directory, layout, (reader) => reader.readItems()))
        if (computeItemDigest(item.files) === item.digest) items.set(getItemKey(item), item);
    }
  } catch {
    // The remaining items are identified by the lock's digests alone.
  }
  return items;
}

/** Returns the version that sync last wrote for `item`, or undefined if its files are absent or the user's own. */
export function identifyVersion(
  home: Home,
  item: LockedItem,
  mirrored: StoredItem | undefined,
): ItemVersion | undefined {
  const paths = mirrored?.digest === item.digest ? mirrored.files.map(({ path }) => path) : listPaths(home, item);
  const actual = paths.flatMap((path) => hashFile(getInstalledFilePath(home.dir, item, path), path) ?? []);
  if (actual.length === 0) return undefined;
  if (computeItemDigest(actual) === item.digest) return { ...item, files: actual };
  if (mirrored && (item.type === 'lesson' || isDerivedSkill(home, item, actual, mirrored)))
    return { ...item, digest: mirrored.digest, files: mirrored.files };
  // No content has an empty hash, so sync treats the lesson as edited.
  if (item.type === 'lesson')
    return { ...item, files: actual.slice(0, 1).map(({ signature: _, ...file }) => ({ ...file, sha256: '' })) };
  return undefined;
}

/** Hashes the files of `item` in `home`, and returns true if they have the locked digest. */
export function hasLockedContent(home: Home, item: LockedItem): boolean {
  return computeItemDigest(identifyVersion(home, item, undefined)?.files ?? []) === item.digest;
}

function listPaths(home: Home, item: LockedItem): string[] {
  if (item.type === 'lesson') return [`${item.id}.md`, `${item.id}.mdc`];
  const paths = ignoreMissingFile(() =>
    readdirSync(join(home.dir, getInstallDirectory(item)), { recursive: true, encoding: 'utf8' }),
  );
  return paths?.map((path) => path.replaceAll(sep, '/')) ?? [];
}

function hashFile(absolutePath: string, path: string): InstalledFile | undefined {
  const stats = tryStat(absolutePath);
  if (!stats?.isFile()) return undefined;
  return {
    path,
    sha256: stats.size > limits.fileBytes ? '' : computeSha256(readFileSync(absolutePath)),
    executable: (stats.mode & 0o100) !== 0,
    size: stats.size,
    signature: getStatSignature(stats),
  };
}

/** Distinguishes an edited copy of `mirrored` from an unrelated skill of the user's that has the same directory. */
function isDerivedSkill(home: Home, item: LockedItem, actual: InstalledFile[], mirrored: StoredItem): boolean {
  const hashes = new Set(mirrored.files.map((file) => file.sha256));
  if (actual.some((file) => hashes.has(file.sha256))) return true;
  const { description } = mirrored;
  return (
    description !== '' && Boolean(readText(getInstalledFilePath(home.dir, item, SKILL_FILE))?.includes(description))
  );
}

export function writeInstallRecord(home: Home, { items, pending }: InstallRecord): void {
  const record = { format: 1, items: [...items.values()], pending: [...pending.values()] };
  writeAtomic(getInstallRecordFile(home), JSON.stringify(record));
}
