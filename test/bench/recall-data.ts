import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isLessonFile } from '../../src/format/layout.ts';
import { readItem } from '../../src/format/read-item.ts';
import { readStarterLessons } from '../match/starter-lessons.ts';
import { generateLessons } from './corpus.ts';
import { loadSkills } from './quality-data.ts';
import { readTables } from './recorded-commands.ts';

/** The labels refer to the starter registry of this commit. */
const LABELLED_COMMIT = '54a404f';
const LARGE_COUNT = 10_000;
const SECTION_LENGTH = 1500;

const removeTriggers = ({ item, body }) => ({ item: { ...item, match: {} }, body });

function readLessons(paths, readFile) {
  return paths
    .filter((path) => isLessonFile(basename(path)))
    .flatMap((path) => {
      const lesson = readItem({ type: 'lesson', id: basename(path, '.md'), main: path }, readFile(path));
      return lesson.item ? removeTriggers(lesson) : [];
    });
}

/** `sections` is padded with real technical text. It has no labels, so a section that fits a failure counts as false. */
export function loadPools(dataDirectory: string) {
  const runGit = (...args) => execFileSync('git', args);
  const starterPaths = String(runGit('ls-tree', '-r', '--name-only', LABELLED_COMMIT, 'registry/lessons')).split('\n');
  const starter = readLessons(starterPaths, (path) => runGit('show', `${LABELLED_COMMIT}:${path}`));
  const directory = join(dataDirectory, 'lessons', 'misakanet');
  const publicPaths = readdirSync(directory, { recursive: true }).sort();
  const labelled = [...starter, ...readLessons(publicPaths, (path) => readFileSync(join(directory, path)))];
  const generatedFiles = generateLessons(LARGE_COUNT - labelled.length);
  const generated = readLessons(Object.keys(generatedFiles), (path) => Buffer.from(generatedFiles[path]));
  const sections = loadSkills(dataDirectory).flatMap(({ item, body }) =>
    Array.from({ length: Math.min(8, Math.ceil(body.length / SECTION_LENGTH)) }, (_, index) => ({
      item: { ...item, type: 'lesson', id: `${item.id}-${index}`, description: '', match: {} },
      body: body.slice(index * SECTION_LENGTH, (index + 1) * SECTION_LENGTH),
    })),
  );
  return {
    starter,
    labelled,
    current: readStarterLessons().map(removeTriggers),
    generated: [...labelled, ...generated],
    sections: [...labelled, ...sections].slice(0, LARGE_COUNT),
  };
}

/** Returns the failed calls of recorded agent runs. The transcripts have whole outputs, and other tools than the shell. */
export function loadRecordedFailures(dataDirectory: string) {
  const commands = readTables(join(dataDirectory, 'commands')).flatMap(({ rows }) => rows.filter((row) => row.failed));
  const directory = join(dataDirectory, 'transcripts');
  const blocks = readdirSync(directory, { recursive: true })
    .filter((path) => path.endsWith('.jsonl'))
    .flatMap((path) => readFileSync(join(directory, path), 'utf8').trim().split('\n'))
    .flatMap((line) => JSON.parse(line).message?.content ?? []);
  const inputs = new Map(blocks.map(({ id, input }) => [id, input]));
  const transcripts = blocks
    .filter(({ is_error }) => is_error)
    .map(({ tool_use_id, content }) => ({ command: inputs.get(tool_use_id)?.command, output: String(content) }));
  return { commands, transcripts };
}
