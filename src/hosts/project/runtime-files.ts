// Copies the runtime that the build made into a project, and deletes it.
import { readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile, LessonsError } from '../../format/errors.ts';
import { getPackageDirectory } from '../../home/package.ts';
import type { Home } from '../../home/paths.ts';
import { readText, tryLstat } from '../../home/read-file.ts';
import { assertInProject } from '../../home/trust.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { RUNTIME_DIRECTORY } from './command.ts';
import { ORIGINALS_FILE } from './originals.ts';

const ATTRIBUTES =
  '# Written by `lessons setup --project`, which replaces this directory.\n* linguist-generated -text\n';

export const getRuntimeDirectory = (project: Home): string => join(project.root, RUNTIME_DIRECTORY);

const getBuildDirectory = (): string => join(getPackageDirectory(), 'dist', 'runtime');
const listNames = (directory: string): string[] => ignoreMissingFile(() => readdirSync(directory)) ?? [];

/** Returns `VERSION+HASH` of the runtime in `directory`, which defaults to the one that setup writes. */
export const readRuntimeVersion = (directory = getBuildDirectory()): string | undefined =>
  readText(join(directory, 'VERSION'))?.trim();

/** Throws if the runtime directory resolves outside `project`, or holds files that setup did not write. */
export function assertRuntimeReplaceable(project: Home): void {
  const directory = getRuntimeDirectory(project);
  assertInProject(project, directory);
  const isMarked = (name: string): boolean =>
    Boolean(readText(join(directory, name))?.includes('`lessons setup --project`'));
  if (listNames(directory).length === 0 || ['.gitattributes', 'lessons.cjs'].some(isMarked)) return;
  throw new LessonsError('bad-host-file', `${directory} was not written by \`lessons setup --project\``, {
    hint: 'Move it elsewhere, and run the command again. Nothing was changed.',
  });
}

/** Returns the names in the runtime directory of `project` that the build lacks, and the build's files that it lacks. */
function compareRuntime(project: Home): { staleNames: string[]; missingFiles: [name: string, bytes: Buffer][] } {
  const [source, directory] = [getBuildDirectory(), getRuntimeDirectory(project)];
  const files = new Map([['.gitattributes', Buffer.from(ATTRIBUTES)]]);
  for (const name of readdirSync(source)) files.set(name, readFileSync(join(source, name)));
  const isCurrent = (name: string): boolean => {
    const file = join(directory, name);
    return Boolean(tryLstat(file)?.isFile() && files.get(name)?.equals(readFileSync(file)));
  };
  return {
    staleNames: listNames(directory).filter((name) => name !== ORIGINALS_FILE && !isCurrent(name)),
    missingFiles: [...files].filter(([name]) => !isCurrent(name)),
  };
}

export const isRuntimeCurrent = (project: Home): boolean =>
  Object.values(compareRuntime(project)).every(({ length }) => length === 0);

/** Makes the runtime directory of `project` equal to the build's. Returns true if any file changed. */
export function writeRuntime(project: Home): boolean {
  const directory = getRuntimeDirectory(project);
  const { staleNames, missingFiles } = compareRuntime(project);
  for (const name of staleNames) rmSync(join(directory, name), { recursive: true });
  for (const [name, bytes] of missingFiles) writeAtomic(join(directory, name), bytes, { fsync: false });
  return staleNames.length + missingFiles.length > 0;
}

/** Also deletes `.agents` if nothing else is in it. Returns true if there was a runtime. */
export function deleteRuntime(project: Home): boolean {
  const directory = getRuntimeDirectory(project);
  if (!tryLstat(directory)) return false;
  rmSync(directory, { recursive: true });
  if (listNames(project.dir).length === 0 && tryLstat(project.dir)?.isDirectory()) rmdirSync(project.dir);
  return true;
}
