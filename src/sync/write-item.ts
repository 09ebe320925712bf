// The only code that changes an installed item. Each change takes effect by rename.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import type { ItemFile } from '../format/item.ts';
import { listParentPaths } from '../format/safe-path.ts';
import { getInstallDirectory, type ItemVersion } from '../home/installed.ts';
import { type Home, joinNormalizedPath } from '../home/paths.ts';
import { renameWithRetry } from '../home/rename.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { createDamagedCacheError } from '../store/bucket-file.ts';
import type { ActualState } from './inspect.ts';
import type { Staging } from './staging.ts';

export function getInstallRoot(item: ItemVersion): string {
  return item.type === 'skill' ? 'skills' : getInstallDirectory(item);
}

/** Stages a change and returns the function that commits it, so that the caller can inspect the disk in between. */
export function stageItem(
  home: Home,
  staging: Staging,
  item: ItemVersion,
  expected: RegistryItem | undefined,
  actual: ActualState,
): () => void {
  const directory = joinNormalizedPath(home.dir, getInstallDirectory(item));
  if (item.type === 'lesson' && !expected) return () => removeLesson(home, item);

  const stagingRoot = staging.getDirectory(getInstallRoot(item));
  const isChanged = (file: ItemFile): boolean =>
    actual.files.get(file.path)?.sha256 !== file.sha256 || actual.files.get(file.path)?.executable !== file.executable;
  const [changed, ...otherChanged] = expected?.files.filter(isChanged) ?? [];
  const replacesOneFile =
    changed && !otherChanged[0] && actual.files.has(changed.path) && actual.files.size === expected?.files.length;
  if (expected && changed && (item.type === 'lesson' || replacesOneFile)) {
    const [staged, target] = [staging.createFilePath(stagingRoot), joinNormalizedPath(directory, changed.path)];
    writeVerified(staged, expected, changed);
    return () => {
      if (!existsSync(dirname(target))) mkdirSync(dirname(target), { recursive: true });
      renameWithRetry(staged, target);
    };
  }
  return stageSkill(directory, stagingRoot, actual.extras, expected);
}

// No portable call swaps two directories. `recoverStaging` reverts the first rename if the second did not run.
function stageSkill(directory: string, stagingRoot: string, extras: string[], expected?: RegistryItem): () => void {
  const staged = join(stagingRoot, 'new', basename(directory));
  const replaced = join(stagingRoot, 'old', basename(directory));
  const paths = [...(expected?.files.map(({ path }) => path) ?? []), ...extras];
  for (const dir of new Set(paths.map((path) => dirname(joinNormalizedPath(staged, path)))))
    mkdirSync(dir, { recursive: true });
  if (expected) for (const file of expected.files) writeVerified(joinNormalizedPath(staged, file.path), expected, file);
  for (const path of extras) copyEntry(join(directory, path), join(staged, path));
  for (const dir of new Set(extras.flatMap(listParentPaths)))
    chmodSync(join(staged, dir), lstatSync(join(directory, dir)).mode);
  return () => {
    const exists = lstatSync(directory, { throwIfNoEntry: false }) !== undefined;
    if (exists) renameWithRetry(directory, replaced);
    try {
      if (paths.length > 0) renameWithRetry(staged, directory);
    } catch (error) {
      if (exists) renameWithRetry(replaced, directory);
      throw error;
    }
  };
}

function writeVerified(target: string, item: RegistryItem, file: ItemFile): void {
  const bytes = item.bucket.readContent(item, file);
  if (computeSha256(bytes) !== file.sha256) throw createDamagedCacheError(`of ${item.registry}`);
  writeFileSync(target, bytes, { flag: 'wx', mode: file.executable ? 0o777 : 0o666 });
}

function copyEntry(from: string, to: string): void {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  if (stats.isDirectory()) mkdirSync(to);
  if (!stats.isFile()) return;
  copyFileSync(from, to);
  utimesSync(to, stats.atime, stats.mtime);
}

export function removeLesson(home: Home, item: ItemVersion): void {
  const path = `${item.registry}/${item.files[0]?.path}`;
  rmSync(join(home.dir, 'lessons', path), { force: true });
  try {
    for (const parent of listParentPaths(path).reverse()) rmdirSync(join(home.dir, 'lessons', parent));
  } catch {
    // Removal stops at the first directory that is not empty.
  }
}
