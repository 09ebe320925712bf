import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isLessonFile, SKILL_FILE } from '../../src/format/layout.ts';
import { readItem } from '../../src/format/read-item.ts';
import type { SearchDocument } from '../../src/search/segment-writer.ts';

export interface LabelledQuery {
  query: string;
  /** Ids. */
  relevant: string[];
}

export const SKILL_SETS = ['apm', 'dotnet', 'marketingskills', 'skillsbench', 'swe-skills-bench'];
export const LESSON_SETS = ['lessons-learned', 'misakanet'];

export function loadQueries(dataDirectory: string, set: string): LabelledQuery[] {
  const lines = readFileSync(join(dataDirectory, 'queries', `${set}.jsonl`), 'utf8').trim();
  return lines.split('\n').map((line) => JSON.parse(line));
}

export function loadSkills(dataDirectory: string): SearchDocument[] {
  return listFilesRecursively(join(dataDirectory, 'skills'))
    .filter((path) => basename(path) === SKILL_FILE)
    .flatMap((path) => readDocument('skill', basename(dirname(path)), readFileSync(path)));
}

export function loadLessons(dataDirectory: string): SearchDocument[] {
  const markdown = listFilesRecursively(join(dataDirectory, 'lessons'))
    .filter((path) => isLessonFile(basename(path)))
    .flatMap((path) => readDocument('lesson', basename(path, '.md'), readFileSync(path)));
  return [...markdown, ...loadLessonsLearned(join(dataDirectory, 'lessons', 'lessons-learned'))];
}

/** The queries also name retired lessons, so those are in the pool. */
function loadLessonsLearned(directory: string): SearchDocument[] {
  const readJson = (name: string) => JSON.parse(readFileSync(join(directory, name), 'utf8'));
  const entries = [
    ...Object.values(readJson('lesson-manifest.json').lessons),
    ...readJson('obsoleted-lessons.json').entries,
  ];
  return entries.flatMap(({ slug, summary, tags, message, problem, solution }) => {
    const text = `---\n${JSON.stringify({ title: summary, tags })}\n---\n${message ?? `${problem}\n${solution}`}\n`;
    return readDocument('lesson', slug, Buffer.from(text));
  });
}

function listFilesRecursively(directory: string): string[] {
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((path) => join(directory, path));
}

function readDocument(type: 'lesson' | 'skill', id: string, bytes: Uint8Array): SearchDocument[] {
  const { item, body } = readItem({ type, id, main: `${id}.md` }, bytes);
  // Labels also refer to archived lessons, and the peer engines have no status filter.
  return item ? [{ item: { ...item, status: 'active' }, body }] : [];
}
