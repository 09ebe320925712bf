// Reads, validates and writes the files of local lessons.
import { join } from 'node:path';
import { isError } from '../format/diagnostic.ts';
import type { Item } from '../format/item.ts';
import { createFoundLesson, type FoundItem } from '../format/layout.ts';
import { type ReadItem, readItem } from '../format/read-item.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { readMarkdownFile } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import { createGuardCheck, planLessonWrite } from '../library/guards/agent-check.ts';
import { type CheckedItem, checkItem } from '../lint/check-item.ts';
import { createBadLessonError } from './lesson-input.ts';

export type ValidItem = CheckedItem & { item: Item };

/** Writes `text` to `path` as the lesson `id`. Throws `needs-person` if an agent's write would weaken a guard. */
export type LessonWriter = (id: string, path: string, text: string) => void;

/** Call this before taking the home's mutex, because it loads the library. */
export async function createLessonWriter(
  workspace: Workspace,
  home: Home,
  { byAgent = false, fsync = true } = {},
): Promise<LessonWriter> {
  const checkGuards = await createGuardCheck(workspace, { byAgent });
  return (id, path, text) => {
    checkGuards?.(planLessonWrite(home, id, path, text));
    writeAtomic(path, text, { fsync });
  };
}

export const getLessonFile = (home: Home, id: string): string => join(home.dir, 'lessons', `${id}.md`);

/** Keeps the byte-order mark and line endings, so that an edit preserves them. */
export const readRawText = (file: string): string => Buffer.from(readMarkdownFile(file)).toString();

export const readLesson = (text: string): ReadItem => readItem(createFoundLesson('', ''), Buffer.from(text));

export const getOccurrenceCount = ({ frontmatter }: Pick<ReadItem, 'frontmatter'>): number =>
  Number(frontmatter?.data.occurrences) || 1;

/** Parses and lints `text`. Throws `bad-lesson` for the first diagnostic that is an error. */
export function checkText(text: string, found: FoundItem = createFoundLesson('lesson.md', 'lesson.md')): ValidItem {
  const checked = checkItem(found, Buffer.from(text));
  const error = checked.diagnostics.find(isError);
  if (error) throw createBadLessonError(`${error.message}${error.text && `: ${error.text}`}`, error.remedy);
  return checked as ValidItem;
}
