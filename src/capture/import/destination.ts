// The directory that imported lessons are written to: a home's, or a registry checkout's.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { ignoreMissingFile, LessonsError } from '../../format/errors.ts';
import { readMarkdown } from '../../format/frontmatter.ts';
import { readValidConfig } from '../../home/config.ts';
import { type Home, resolveRealPath, type Workspace } from '../../home/paths.ts';
import { getProjectName, listProjectNames } from '../../home/project-names.ts';
import { readMarkdownFile, tryStat } from '../../home/read-file.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { createLessonWriter, type LessonWriter } from '../lesson-file.ts';
import type { RuleOrigin } from './origin.ts';

export interface Destination {
  directory: string;
  /** The subdirectories that sync owns. */
  reservedNames: string[];
  writeLesson: LessonWriter;
  /** Returns the project that a rule from `origin` is limited to. */
  getScope(origin: RuleOrigin): string | undefined;
}

export async function createHomeDestination(workspace: Workspace, home: Home): Promise<Destination> {
  return {
    directory: join(home.dir, 'lessons'),
    reservedNames: readValidConfig(home).registries?.map(({ name }) => name) ?? [],
    writeLesson: await createLessonWriter(workspace, home, { fsync: false }),
    getScope: (origin) =>
      origin.workspace && origin.root !== home.root ? listProjectNames(origin.workspace)[0] : undefined,
  };
}

/** A scope in a registry is read on other machines, so it names the project's remote. */
export function createCheckoutDestination(checkout: string): Destination {
  return {
    directory: getCheckoutLessonsDirectory(checkout),
    reservedNames: [],
    writeLesson: (_, path, text) => writeAtomic(path, text, { fsync: false }),
    getScope: ({ workspace, root }) =>
      workspace && root !== resolveRealPath(checkout) ? getProjectName(workspace) : undefined,
  };
}

export function getCheckoutLessonsDirectory(checkout: string): string {
  if (!tryStat(checkout)?.isDirectory())
    throw new LessonsError('not-found', `There is no directory ${checkout}`, {
      hint: 'Clone the registry, or create one with `lessons init`.',
    });
  const existing = ['registry/lessons', 'lessons'].find((path) => existsSync(join(checkout, path)));
  const isLessonsDirectory = basename(checkout) === 'lessons' && !existsSync(join(checkout, '.git'));
  const created = existsSync(join(checkout, 'registry')) ? 'registry/lessons' : isLessonsDirectory ? '' : 'lessons';
  return join(checkout, existing ?? created);
}

/** Returns the id of each lesson that an earlier import wrote, by its `importedFrom`. */
export function listImportedIds({ directory, reservedNames }: Destination): Map<string, string> {
  const ids = new Map<string, string>();
  for (const path of ignoreMissingFile(() => readdirSync(directory, { recursive: true, encoding: 'utf8' })) ?? []) {
    if (!path.endsWith('.md') || reservedNames.includes(path.split(sep)[0] ?? '')) continue;
    const importedFrom = readImportedFrom(join(directory, path));
    if (typeof importedFrom === 'string') ids.set(importedFrom, path.slice(0, -'.md'.length).replaceAll(sep, '/'));
  }
  return ids;
}

function readImportedFrom(file: string): unknown {
  try {
    const bytes = Buffer.from(readMarkdownFile(file));
    return bytes.includes('importedFrom') ? readMarkdown(bytes).frontmatter?.data.importedFrom : undefined;
  } catch {
    // An unreadable file keeps its id, because an import never overwrites a file.
    return undefined;
  }
}
