// Selects the local files that go into a proposal.
import { readFileSync } from 'node:fs';
import { LessonsError } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { formatBytes, limits } from '../format/limits.ts';
import { decodeText } from '../format/markdown.ts';
import { readMarkdownFile, tryLstat } from '../home/read-file.ts';
import { createDirectorySnapshot } from '../sources/directory/directory-snapshot.ts';
import type { ItemFiles } from './records.ts';

export interface LocalFiles {
  files: ItemFiles;
  /** Paths in a skill's directory that stay on this machine. */
  leftOut: string[];
}

// Hidden files hold settings and keys more often than they hold a part of the skill.
const PRIVATE_PATH = /(^|\/)(\.[^/]+|__pycache__|venv|Thumbs\.db)(\/|$)|(\.pyc|\.swp|\.log|\.p12|\.pfx|~)$/;

/** `baseFiles` is the version that the user started from. With `isEdit`, another file is sent only if SKILL.md names it. */
export async function readLocalFiles(
  { type, path }: Pick<ItemRef, 'type'> & { path: string },
  baseFiles: ReadonlyMap<string, { executable: boolean }> = new Map(),
  { isEdit = false } = {},
): Promise<LocalFiles> {
  if (type === 'lesson') {
    const file = { bytes: Buffer.from(readMarkdownFile(path)), executable: baseFiles.get('')?.executable ?? false };
    return { files: new Map([['', file]]), leftOut: [] };
  }
  const snapshot = createDirectorySnapshot(path);
  const main = decodeText(readMarkdownFile(`${path}/${SKILL_FILE}`));
  const local: LocalFiles = { files: new Map(), leftOut: [] };
  let size = 0;
  // Git may ignore the files of a synced skill.
  for (const name of new Set([SKILL_FILE, ...snapshot.files.keys(), ...baseFiles.keys()])) {
    const isTracked = name === SKILL_FILE || baseFiles.has(name);
    const stats = tryLstat(`${path}/${name}`);
    if (!stats) continue;
    if (stats.isSymbolicLink() && isTracked)
      throw new LessonsError('unsafe-path', `${path}/${name} is a symlink`, { hint: 'Replace it with a copy.' });
    if (!stats.isFile() || (!isTracked && (PRIVATE_PATH.test(name) || (isEdit && !main.includes(name))))) {
      local.leftOut.push(name);
      continue;
    }
    size += stats.size;
    if (size > limits.itemBytes || local.files.size >= limits.itemFiles)
      throw new LessonsError(
        'too-large',
        `${path} is over ${formatBytes(limits.itemBytes)} or ${limits.itemFiles} files`,
      );
    const executable =
      process.platform === 'win32' ? (baseFiles.get(name)?.executable ?? false) : (stats.mode & 0o100) !== 0;
    local.files.set(name, { bytes: readFileSync(`${path}/${name}`), executable });
  }
  return local;
}
