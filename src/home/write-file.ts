import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { resolveRealPath } from './paths.ts';
import { readText, tryStat } from './read-file.ts';
import { retryOnLockedRename } from './rename.ts';
import { secureStateDirectory } from './state-directory.ts';

/** Replaces `file` atomically. Preserves its mode and any symlink to it. */
export function writeAtomic(file: string, data: string | Uint8Array, { fsync = true } = {}): void {
  secureStateDirectory(file);
  const real = resolveRealPath(file);
  mkdirSync(dirname(real), { recursive: true });
  retryOnLockedRename(() => writeFileAtomic.sync(real, typeof data === 'string' ? data : Buffer.from(data), { fsync }));
}

/** Deletes the files in `directory` that are not in `usedNames` and are older than `ttlMs`. */
export function pruneFiles(directory: string, usedNames: string[], ttlMs: number): void {
  for (const name of readdirSync(directory).filter((name) => !usedNames.includes(name))) {
    const file = join(directory, name);
    if (Date.now() - (tryStat(file)?.mtimeMs ?? 0) > ttlMs) rmSync(file, { force: true });
  }
}

/** Does not write if `text` differs from `file` only in line endings, as in a checkout on Windows. */
export function writeIfChanged(file: string, text: string): void {
  if (readText(file)?.replaceAll('\r\n', '\n') !== text.replaceAll('\r\n', '\n')) writeAtomic(file, text);
}
