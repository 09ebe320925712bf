import { cpSync, lstatSync, mkdirSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Home } from '../home/paths.ts';

/** Creates a directory for user files that are about to be replaced. It is never deleted. */
export function createBackupDirectory(home: Home): string {
  const backups = join(home.state, 'backups');
  mkdirSync(backups, { recursive: true });
  return mkdtempSync(join(backups, `${new Date().toISOString().replace(/:|\.\d+Z/g, '')}-`));
}

/** Copies the file or directory at `installPath`, relative to `home.dir`, into a new backup. Returns the copy's path. */
export function backUpItem(home: Home, installPath: string): string {
  const path = join(home.dir, installPath);
  const backup = join(createBackupDirectory(home), basename(installPath));
  const verbatimSymlinks = !lstatSync(path).isSymbolicLink();
  cpSync(path, backup, { recursive: true, preserveTimestamps: true, verbatimSymlinks });
  return backup;
}
