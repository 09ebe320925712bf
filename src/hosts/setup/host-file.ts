// Reads and writes a host's configuration files. '' stands for a missing file.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import type { JSONPath } from 'jsonc-parser';
import { describeUtf16 } from '../../format/encoding.ts';
import { ignoreMissingFile, LessonsError, toFailure } from '../../format/errors.ts';
import { formatBytes, limits } from '../../format/limits.ts';
import { getJsonValue } from '../../home/edit-json.ts';
import { resolveRealPath } from '../../home/paths.ts';
import { tryStat } from '../../home/read-file.ts';
import { writeAtomic } from '../../home/write-file.ts';

const BYTE_ORDER_MARK = '\uFEFF';

/** Calls `parse` with the text of `file`. Rethrows any error as `bad-host-file`. */
export function readHostFile<T>(file: string, parse: (text: string) => T): T {
  try {
    const stats = tryStat(file);
    // A repository can hold a symlink to a device, whose read would never end.
    if (stats && (!stats.isFile() || stats.size > limits.manifestBytes))
      throw new Error(`It is not a file of at most ${formatBytes(limits.manifestBytes)}`);
    const bytes = stats && readFileSync(file);
    const encodingError = describeUtf16(bytes?.toString() ?? '');
    if (encodingError) throw new Error(`The file ${encodingError}`);
    // Invalid UTF-8 would be corrupted when the text is written back.
    return parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (cause) {
    const [reason] = toFailure(cause).message.split('\n');
    const hint = 'Correct the file, and run `lessons setup` again. Nothing was changed for this host.';
    throw new LessonsError('bad-host-file', `Cannot use ${file}: ${reason}`, { hint, cause });
  }
}

export const readHostSetting = <T>(file: string, ...path: JSONPath): T | undefined =>
  readHostFile(file, (text) => getJsonValue<T>(text, path));

export const isBlankHostFile = (text: string): boolean => /^(\{\})?$/.test(text.trim());

/** If `text` is blank, deletes `file` and its empty ancestors, except symlink targets of `skillDirectories`. */
export function writeHostFile(file: string, text: string, skillDirectories: string[]): void {
  if (isBlankHostFile(text) && !lstatSync(file).isSymbolicLink()) {
    rmSync(file);
    for (let path = resolve(dirname(file)); isRemovable(path, skillDirectories); path = dirname(path)) rmdirSync(path);
    return;
  }
  // Hosts keep secrets in these files, so a new one is private. This also creates the target of a dangling symlink.
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  replaceHostFile(file, text);
}

/** Keeps the byte-order mark of `file`, if it has one. */
export function replaceHostFile(file: string, text: string): void {
  const hasMark = ignoreMissingFile(() => readFileSync(file, 'utf8'))?.startsWith(BYTE_ORDER_MARK);
  writeAtomic(file, (hasMark ? BYTE_ORDER_MARK : '') + text);
}

function isRemovable(directory: string, skillDirectories: string[]): boolean {
  // A directory that an environment variable names is kept: Codex does not start without its CODEX_HOME.
  if ([homedir(), ...Object.values(process.env)].some((value) => value && resolve(value) === directory)) return false;
  if (lstatSync(directory).isSymbolicLink() || readdirSync(directory).length > 0) return false;
  // Users link one host's skills to another's, and no directory can be created below a dangling symlink.
  const realPath = resolveRealPath(directory);
  return !skillDirectories.some((path) => resolve(path) !== directory && resolveRealPath(path) === realPath);
}
