// Where the committed runtime keeps its state, on a machine whose home directory may be read-only or missing.
import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { tryLstat } from './read-file.ts';

declare global {
  interface ImportMeta {
    /** The content hash of the committed runtime. The bundler defines it; it is undefined in any other build. */
    runtimeId?: string;
  }
}

const GROUP_AND_OTHER_BITS = 0o077;

/** Returns `state`, which is `HOME/.agents/.lessons`, if it is writable or can be created; else a temporary directory. */
export function getWritableStateDirectory(state: string): string {
  try {
    accessSync([state, dirname(state)].find(existsSync) ?? dirname(dirname(state)), constants.W_OK);
    return state;
  } catch {
    return getPrivateTempDirectory() ?? state;
  }
}

/**
 * Returns a directory in the temporary directory that only this user can access, and the same one on each call. If the
 * default name belongs to another user or is a symlink, a random suffix is added. Undefined if none can be created.
 */
export function getPrivateTempDirectory(): string | undefined {
  const name = `lessons-state-${process.getuid?.() ?? 'user'}`;
  const directory = join(tmpdir(), name);
  try {
    if (!tryLstat(directory)) mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (isPrivateDirectory(directory)) return directory;
    const alternatives = readdirSync(tmpdir()).filter((other) => other.startsWith(`${name}-`));
    return alternatives.map((other) => join(tmpdir(), other)).find(isPrivateDirectory) ?? mkdtempSync(`${directory}-`);
  } catch {
    return undefined;
  }
}

/** On Windows, each user has a separate temporary directory. */
function isPrivateDirectory(path: string): boolean {
  const stats = tryLstat(path);
  if (!stats?.isDirectory()) return false;
  return !process.getuid || (stats.uid === process.getuid() && (stats.mode & GROUP_AND_OTHER_BITS) === 0);
}
