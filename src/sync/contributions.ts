// A merged contribution replaces a local item, so it becomes a local item again when the subscription ends.
import { readFileSync } from 'node:fs';
import { getInstallPath, type InstallRecord, type ItemVersion } from '../home/installed.ts';
import { type Home, joinNormalizedPath } from '../home/paths.ts';
import { tryLstat } from '../home/read-file.ts';
import { assertInProject } from '../home/trust.ts';
import { writeAtomic } from '../home/write-file.ts';
import { writeInstallRecord } from '../store/install-record.ts';
import type { ActualState } from './inspect.ts';
import { removeLesson } from './write-item.ts';

export function markContributed(home: Home, installed: InstallRecord, installPath: string): void {
  const item = installed.items.get(installPath);
  if (!item) return;
  item.contributed = true;
  writeInstallRecord(home, installed);
}

/**
 * Returns the path, relative to `home.dir`, at which `item` becomes a local item. A lesson leaves the registry's
 * directory unless it is a symlink or another file has its destination. A skill stays where it is.
 */
export function chooseLocalPath(home: Home, item: ItemVersion, actual: ActualState): string {
  const installPath = getInstallPath(item);
  if (item.type === 'skill' || actual.isLink || actual.isBlocked) return installPath;
  const localPath = `lessons/${item.files[0]?.path}`;
  const destination = joinNormalizedPath(home.dir, localPath);
  const existing = tryLstat(destination);
  if (!existing) return localPath;
  // An interrupted move leaves an identical copy.
  const isCopy =
    existing.isFile() && readFileSync(joinNormalizedPath(home.dir, installPath)).equals(readFileSync(destination));
  return isCopy ? localPath : installPath;
}

/** Copies and then deletes, because the registry's directory may be a symlink to another file system. */
export function moveToLocalPath(home: Home, item: ItemVersion, localPath: string): void {
  const installPath = getInstallPath(item);
  if (localPath === installPath) return;
  if (home.scope === 'project') assertInProject(home, joinNormalizedPath(home.dir, localPath));
  writeAtomic(joinNormalizedPath(home.dir, localPath), readFileSync(joinNormalizedPath(home.dir, installPath)));
  removeLesson(home, item);
}
