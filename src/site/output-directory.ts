// Writes a site to disk. An existing file is replaced or deleted only if its hash matches the record of a previous
// build.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { ignoreMissingFile, LessonsError } from '../format/errors.ts';
import { getPathError, listParentPaths } from '../format/safe-path.ts';
import { isInside, resolveRealPath } from '../home/paths.ts';
import { readCache } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import { SERVER_CONFIG_FILES } from './assets.ts';
import { CATALOGUE_DIRECTORY } from './paths.ts';
import type { SiteFiles } from './plan-site.ts';

const RECORD_PATH = `${CATALOGUE_DIRECTORY}/written.json`;
const RECORD_FORMAT = 'lessons-site-1';
/** Recorded in place of the hash of a file that an interrupted build may have partly written. */
const PENDING_HASH = '';

type HashByPath = Map<string, string>;

/** Throws `foreign-output` if the site would overwrite a file it does not own; otherwise returns the write function. */
export async function prepareOutputDirectory(directory: string, files: SiteFiles): Promise<() => Promise<void>> {
  const outputDirectory = resolveRealPath(directory);
  const ownedHashes = readOwnedHashes(outputDirectory);
  const filesToWrite = new Map(files);
  for (const [path, render] of files) {
    if (ownedHashes.has(path)) continue;
    const hash = hashExistingFile(outputDirectory, path);
    if (hash === undefined || hash === computeSha256(await render())) continue;
    if (!Object.hasOwn(SERVER_CONFIG_FILES, path)) throw createForeignOutputError(join(outputDirectory, path));
    filesToWrite.delete(path);
  }

  return async () => {
    const writtenHashes: HashByPath = new Map();
    const pending = [...filesToWrite.keys()].map((path) => [path, PENDING_HASH] as const);
    writeRecord(outputDirectory, new Map([...ownedHashes, ...pending]));
    for (const [path, render] of filesToWrite) {
      const content = await render();
      writtenHashes.set(path, computeSha256(content));
      if (writtenHashes.get(path) === ownedHashes.get(path)) continue;
      mkdirSync(dirname(join(outputDirectory, path)), { recursive: true });
      writeFileSync(join(outputDirectory, path), content);
    }
    for (const path of ownedHashes.keys())
      if (!writtenHashes.has(path)) removeFileAndEmptyParents(outputDirectory, path);
    writeRecord(outputDirectory, writtenHashes);
  };
}

/** Returns the hashes of the recorded files that are unmodified. */
function readOwnedHashes(outputDirectory: string): HashByPath {
  const record = readCache<{ format: string; files: Record<string, string> }>(
    join(outputDirectory, RECORD_PATH),
    RECORD_FORMAT,
  );
  if (!record && hashExistingFile(outputDirectory, RECORD_PATH) !== undefined)
    throw createForeignOutputError(join(outputDirectory, RECORD_PATH));
  const ownedHashes: HashByPath = new Map();
  for (const [path, recordedHash] of Object.entries(record?.files ?? {})) {
    const hash = !getPathError(path) && hashExistingFile(outputDirectory, path);
    if (hash && (recordedHash === hash || recordedHash === PENDING_HASH)) ownedHashes.set(path, hash);
  }
  return ownedHashes;
}

/**
 * Returns undefined if `path` does not exist, and null if it is a directory, a symlink or outside `outputDirectory`.
 */
function hashExistingFile(outputDirectory: string, path: string): string | null | undefined {
  const file = join(outputDirectory, path);
  if (!isInside(resolveRealPath(dirname(file)), outputDirectory)) return null;
  const stats = ignoreMissingFile(() => lstatSync(file, { throwIfNoEntry: false }));
  return stats && (stats.isFile() ? computeSha256(readFileSync(file)) : null);
}

function writeRecord(outputDirectory: string, hashes: HashByPath): void {
  writeAtomic(
    join(outputDirectory, RECORD_PATH),
    `${JSON.stringify({ format: RECORD_FORMAT, files: Object.fromEntries(hashes) }, null, 1)}\n`,
  );
}

function removeFileAndEmptyParents(outputDirectory: string, path: string): void {
  rmSync(join(outputDirectory, path));
  for (const parent of listParentPaths(path).reverse()) {
    if (readdirSync(join(outputDirectory, parent)).length > 0) return;
    rmdirSync(join(outputDirectory, parent));
  }
}

function createForeignOutputError(file: string): LessonsError {
  return new LessonsError(
    'foreign-output',
    `${file} was not written by a build, or was modified since, and was not overwritten`,
    {
      hint: 'Delete it, or choose another directory for --out.',
    },
  );
}
