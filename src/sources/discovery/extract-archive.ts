// Extracts a skill's archive into memory. No path from the archive is used on disk.
import { posix } from 'node:path';
import { buffer as readBuffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { unpackTar } from 'modern-tar';
import { fromBufferPromise } from 'yauzl';
import { listPathsBelow } from '../../format/discovery/paths.ts';
import { resolveSymlinks } from '../../format/discovery/symlinks.ts';
import { hasCode, LessonsError } from '../../format/errors.ts';
import { formatBytes, limits } from '../../format/limits.ts';
import { sanitizeErrorText } from '../errors.ts';

export interface ArchiveFile {
  /** Set for a link that does not resolve inside the archive. Its `data` is empty, so it resolves nowhere else either. */
  kind?: 'symlink';
  executable: boolean;
  data: Uint8Array;
}

interface ArchiveEntry extends ArchiveFile {
  name: string;
  /** For a link, the target relative to the link's directory. */
  target?: string;
}

/** Allows for a header, a PAX header and padding per file. */
const TAR_OVERHEAD_BYTES = 4096 * limits.itemFiles;

/** Returns the files of a tar.gz or zip archive by path, with each link replaced by its target. Throws `bad-file` or `too-large`. */
export async function extractArchive(archive: Buffer): Promise<Map<string, ArchiveFile>> {
  const entries = await (archive.toString('latin1', 0, 2) === 'PK' ? readZip : readTarball)(archive).catch((error) => {
    if (error instanceof LessonsError) throw error;
    if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) throw createTooLargeError();
    throw createArchiveError(`is not a valid tar.gz or zip file: ${error.message}`);
  });
  const entriesByPath = new Map<string, ArchiveEntry>();
  for (const entry of entries) {
    if (/^[/\\]|^[a-z]:|(^|[/\\])\.\.([/\\]|$)/i.test(entry.name))
      throw createArchiveError(`has the path "${entry.name}" outside the skill's directory`);
    const path = posix.normalize(entry.name);
    if (entriesByPath.has(path)) throw createArchiveError(`lists "${path}" twice`);
    // macOS adds these files to an archive to store extended attributes.
    if (!/^__MACOSX\/|(^|\/)\._/.test(path)) entriesByPath.set(path, entry);
  }
  const files = resolveLinks(entriesByPath);
  if (!files.has('SKILL.md')) throw createArchiveError('has no SKILL.md at its root');
  return files;
}

function resolveLinks(entriesByPath: Map<string, ArchiveEntry>): Map<string, ArchiveFile> {
  const files = new Map<string, ArchiveFile>();
  const linkTexts = new Map<string, string>();
  for (const [path, { target, executable, data }] of entriesByPath) {
    if (target === undefined) files.set(path, { executable, data });
    else linkTexts.set(path, target);
  }
  const linkTargets = resolveSymlinks([...files.keys()].sort(), linkTexts);
  for (const [path, target] of linkTargets) files.set(path, files.get(target) as ArchiveFile);
  const resolvedPaths = [...linkTargets.keys()].sort();
  for (const link of linkTexts.keys())
    if (!linkTargets.has(link) && listPathsBelow(resolvedPaths, link).length === 0)
      files.set(link, { kind: 'symlink', executable: false, data: new Uint8Array() });
  checkLimits(
    files.size,
    [...files.values()].reduce((total, { data }) => total + data.length, 0),
  );
  return files;
}

/** The target of a hard link is relative to the archive root. */
const getHardLinkTarget = (name: string, text: string): string =>
  text.startsWith('/') ? text : '../'.repeat(posix.normalize(name).split('/').length - 1) + text;

async function readTarball(archive: Buffer): Promise<ArchiveEntry[]> {
  const tar = await promisify(gunzip)(archive, { maxOutputLength: limits.itemBytes + TAR_OVERHEAD_BYTES });
  let fileCount = 0;
  const entries = await unpackTar(tar, {
    strict: true,
    filter: ({ type }) => {
      if (type !== 'directory') checkLimits(++fileCount, 0);
      return type !== 'directory';
    },
  });
  return entries.map(({ header: { name, type = 'file', mode = 0, linkname = '' }, data = new Uint8Array() }) => {
    if (!['file', 'symlink', 'link'].includes(type)) throw createArchiveError(`has the ${type} "${name}"`);
    const target = type === 'file' ? undefined : type === 'link' ? getHardLinkTarget(name, linkname) : linkname;
    return { name, executable: (mode & 0o100) !== 0, data, target };
  });
}

async function readZip(archive: Buffer): Promise<ArchiveEntry[]> {
  const zip = await fromBufferPromise(archive);
  const entries: ArchiveEntry[] = [];
  let totalBytes = 0;
  for await (const entry of zip.eachEntry()) {
    const { fileName: name, uncompressedSize, externalFileAttributes } = entry;
    if (name.endsWith('/')) continue;
    // yauzl fails an entry that inflates to more than `uncompressedSize`.
    totalBytes += uncompressedSize;
    checkLimits(entries.length + 1, totalBytes);
    const data = await readBuffer(await zip.openReadStreamPromise(entry));
    const mode = externalFileAttributes >>> 16;
    const target = (mode & 0o170000) === 0o120000 ? data.toString() : undefined;
    entries.push({ name, executable: (mode & 0o100) !== 0, data, target });
  }
  return entries;
}

function checkLimits(fileCount: number, totalBytes: number): void {
  if (fileCount > limits.itemFiles || totalBytes > limits.itemBytes) throw createTooLargeError();
}

function createTooLargeError(): LessonsError {
  return new LessonsError(
    'too-large',
    `The archive expands to more than ${limits.itemFiles} files or ${formatBytes(limits.itemBytes)}`,
  );
}

function createArchiveError(reason: string): LessonsError {
  return new LessonsError('bad-file', `The archive ${sanitizeErrorText(reason)}`);
}
