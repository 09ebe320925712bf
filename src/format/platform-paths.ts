import { foldPath, getPathError, listParentPaths } from './safe-path.ts';

/** Maps each of an item's `files` that `platform` cannot store to the reason. `prefix` is the item's directory. */
export function findUnsupportedFiles<File extends { path: string }>(
  files: readonly File[],
  platform: NodeJS.Platform,
  prefix = '',
): Map<File, string> {
  const unsupported = new Map<File, string>();
  if (platform !== 'win32' && platform !== 'darwin') return unsupported;
  const usedPaths = new Set(files.flatMap(({ path }) => listParentPaths(foldPath(path))));
  for (const file of files) {
    const folded = foldPath(file.path);
    const collides = file.path !== 'SKILL.md' && (usedPaths.has(folded) || (prefix !== '' && folded === 'skill.md'));
    const reason =
      (platform === 'win32' && (getPathError(file.path) ?? (prefix && getPathError(prefix.slice(0, -1))))) ||
      (collides && 'differs only in case or Unicode form from another, so it collides on macOS and Windows');
    usedPaths.add(folded);
    if (reason) unsupported.set(file, reason);
  }
  return unsupported;
}
