import { lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import { describeUtf16 } from '../format/encoding.ts';
import { ignoreMissingFile, LessonsError } from '../format/errors.ts';
import { formatBytes, limits } from '../format/limits.ts';

export function tryStat(path: string): Stats | undefined {
  return ignoreMissingFile(() => statSync(path, { throwIfNoEntry: false }));
}

export function tryLstat(path: string): Stats | undefined {
  return ignoreMissingFile(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** Returns a string that changes with each write to the file. */
export function getStatSignature(stats: Stats | undefined): string {
  return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
}

/** Returns the stat signature of `path`, or '' if it cannot be read, as for a symlink loop in a repository. */
export function readStatSignature(path: string): string {
  try {
    return getStatSignature(statSync(path, { throwIfNoEntry: false }));
  } catch {
    return '';
  }
}

/** Returns the text of `file` without a byte-order mark, or undefined if `file` does not exist. */
export function readText(file: string): string | undefined {
  const stats = tryStat(file);
  if (!stats) return undefined;
  // A repository can hold a symlink to a device, whose read would never end.
  if (!stats.isFile() || stats.size > limits.manifestBytes) {
    throw new LessonsError('bad-file', `${file} is not a file of at most ${formatBytes(limits.manifestBytes)}`);
  }
  return ignoreMissingFile(() => new TextDecoder().decode(readFileSync(file)));
}

/** Reads a lesson or a SKILL.md. Checks the size limit before reading. */
export function readMarkdownFile(file: string): Uint8Array {
  if (statSync(file).size <= limits.markdownBytes) return readFileSync(file);
  throw new LessonsError('too-large', `The file is over ${formatBytes(limits.markdownBytes)}`);
}

/** Reads a JSON cache. Returns undefined if `file` is missing, damaged or not of `format`. */
export function readCache<T extends { format: string }>(file: string, format: string): T | undefined {
  try {
    const cached = JSON.parse(readFileSync(file, 'utf8')) as T;
    return cached.format === format ? cached : undefined;
  } catch {
    return undefined;
  }
}

/** Detects the common causes of a parse failure: merge-conflict markers and an encoding other than UTF-8. */
export function diagnoseParseFailure(text: string): { reason: string; isMerge: boolean } | undefined {
  if (/^(<{7}|={7}|>{7})/m.test(text)) return { reason: 'holds merge-conflict markers', isMerge: true };
  return text.includes('\0') ? { reason: describeUtf16(text) ?? 'is not UTF-8 text', isMerge: false } : undefined;
}
