// The state directory holds private registries and excerpts of conversations, and people keep `~/.agents` in git.
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryStat } from './read-file.ts';

const STATE_DIRECTORY_PATTERN = /^.*?[\\/]\.agents[\\/]\.lessons(?=[\\/]|$)/s;
const GROUP_AND_OTHER_BITS = 0o077;

/** Creates `directory` and its parents. Every writer of state calls this function instead of `mkdirSync`. */
export function ensureDirectory(directory: string): void {
  secureStateDirectory(directory);
  mkdirSync(directory, { recursive: true });
}

/** If `path` is in `.agents/.lessons`, creates or repairs that directory: mode 700, with a `.gitignore` of `*`. */
export function secureStateDirectory(path: string): void {
  const stateDirectory = STATE_DIRECTORY_PATTERN.exec(path)?.[0];
  if (!stateDirectory) return;
  const stats = tryStat(stateDirectory);
  if (!stats) {
    // `.agents` itself gets the default mode.
    mkdirSync(dirname(stateDirectory), { recursive: true });
    mkdirSync(stateDirectory, { recursive: true, mode: 0o700 });
  } else if (stats.mode & GROUP_AND_OTHER_BITS && process.platform !== 'win32') {
    chmodSync(stateDirectory, stats.mode & 0o700);
  }
  const ignoreFile = join(stateDirectory, '.gitignore');
  if (!tryStat(ignoreFile)?.size) writeFileSync(ignoreFile, '*\n');
}
