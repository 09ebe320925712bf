// Remembers which commit `diff` last showed, so that a later sync can ask before it installs another.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { getRegistryStateDirectory, type Home } from '../home/paths.ts';
import { readText } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';

const getFile = (home: Home, registry: string): string =>
  join(getRegistryStateDirectory(home, registry), 'diffed-commit');

export function saveDiffedCommit(home: Home, registry: string, commit: string): void {
  writeAtomic(getFile(home, registry), commit);
}

export function hasMovedSinceDiff(home: Home, registry: string, commit: string | null): boolean {
  return (readText(getFile(home, registry)) ?? commit) !== commit;
}

export function clearDiffedCommit(home: Home, registry: string): void {
  rmSync(getFile(home, registry), { force: true });
}
