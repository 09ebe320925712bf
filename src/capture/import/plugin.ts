// The lessons-learned plugin's manifest, and its JSON lists of lessons.

import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeUtf16 } from '../../format/encoding.ts';
import { composeBody } from '../add/compose.ts';
import { createBadLessonError, SUMMARY_LENGTH } from '../lesson-input.ts';
import { getFirstSentence, toFileName } from '../words.ts';
import type { ConvertedLesson } from './converted.ts';
import { convertTriggers, type Pattern } from './plugin-rules.ts';

interface PluginLesson {
  slug?: string;
  type?: string;
  status?: string;
  disabled?: boolean;
  summary?: string;
  problem?: string;
  solution?: string;
  message?: string;
  tags?: string[];
  priority?: number;
  confidence?: number;
  scope?: string;
  toolNames?: string[];
  commandMatchTarget?: string;
  commandRegexSources?: Pattern[];
  pathRegexSources?: Pattern[];
  modelRegexSources?: Pattern[];
  commandPatterns?: string[];
  pathPatterns?: string[];
  modelPatterns?: string[];
  obsoletedAt?: string;
  obsoletedReason?: string;
  requires?: unknown;
  duplicatedBy?: unknown;
}

export function parsePluginEntries(text: string): { entries: object[]; hasSettings: boolean } {
  const encodingError = describeUtf16(text);
  if (encodingError) throw createBadLessonError(`The file ${encodingError}`);
  const parsed = JSON.parse(text);
  const entries: unknown = Array.isArray(parsed) ? parsed : (parsed?.lessons ?? parsed?.entries);
  if (typeof entries !== 'object' || entries === null)
    throw createBadLessonError('The file is neither a manifest nor a list of lessons');
  return { entries: Object.values(entries), hasSettings: Boolean(parsed.config) };
}

export function convertPluginLesson(entry: object): ConvertedLesson {
  const lesson: PluginLesson = Object.fromEntries(Object.entries(entry ?? {}).filter(([, value]) => value !== null));
  const { type, problem, solution = lesson.message, status = 'active' } = lesson;
  if (typeof solution !== 'string') throw createBadLessonError('It has no `solution`');
  const losses = new Set<string>();
  const summary = lesson.summary?.replace(/\s+/g, ' ') ?? getFirstSentence(problem ?? solution, SUMMARY_LENGTH);
  const slug = lesson.slug?.match(/^[a-z\d][a-z\d-]{4,100}$/)?.[0] ?? toFileName(lesson.slug ?? summary);
  const isArchived = lesson.obsoletedAt !== undefined || lesson.disabled === true || status !== 'active';
  if (lesson.requires || lesson.duplicatedBy)
    losses.add('Its conditions on installed plugins (`requires`, `duplicatedBy`) were left out');
  const keys: ConvertedLesson['keys'] = {
    description: summary,
    kind: isAlwaysOn(type) ? 'pattern' : 'pitfall',
    tags: lesson.tags,
    priority: lesson.priority,
    confidence: lesson.confidence,
    action: type === 'guard' ? 'block' : undefined,
    status: isArchived ? 'archived' : undefined,
    archivedReason: isArchived ? (lesson.obsoletedReason ?? 'It was not active in lessons-learned') : undefined,
    scope: lesson.scope ? [convertScope(lesson.scope, losses)] : undefined,
    match: convertMatch(lesson, losses),
    importedFrom: `lessons-learned:${slug}`,
  };
  return { slug, keys, body: composeBody({ problem, solution }, summary), losses: [...losses] };
}

const isAlwaysOn = (type = ''): boolean => type === 'directive' || type === 'protocol';

function convertMatch(lesson: PluginLesson, losses: Set<string>): ConvertedLesson['keys']['match'] {
  if (isAlwaysOn(lesson.type)) return { always: true };
  const toPatterns = (sources: string[] = []): Pattern[] => sources.map((source) => ({ source }));
  const target = lesson.commandMatchTarget ?? (lesson.type === 'guard' ? 'executable' : 'full');
  const calls = convertTriggers(
    {
      tools: lesson.toolNames ?? [],
      commands: lesson.commandRegexSources ?? toPatterns(lesson.commandPatterns),
      paths: lesson.pathRegexSources ?? lesson.pathPatterns ?? [],
      modelPatterns: lesson.modelRegexSources ?? toPatterns(lesson.modelPatterns),
      ignoreQuoted: target === 'executable',
    },
    losses,
  );
  if (calls.length > 0) return { calls };
  losses.add('None of its patterns applies to its tools, so it can be searched and recalled but never fires');
  return undefined;
}

/** `encodedPath` has a dash for each slash, which is ambiguous, so the project's directory name is looked up on disk. */
function convertScope(encodedPath: string, losses: Set<string>): string {
  const directory = findDirectory('/', encodedPath.replace(/^-/, ''));
  if (directory) return basename(directory);
  losses.add(
    `Its project, ${encodedPath}, is not on this machine, so it fires nowhere until \`lessons edit ID --scope NAME\``,
  );
  return encodedPath;
}

function findDirectory(parentDirectory: string, encodedPath: string): string | undefined {
  try {
    for (const name of readdirSync(parentDirectory)) {
      if (name === encodedPath) return join(parentDirectory, name);
      const found =
        encodedPath.startsWith(`${name}-`) &&
        findDirectory(join(parentDirectory, name), encodedPath.slice(name.length + 1));
      if (found) return found;
    }
  } catch {
    // `parentDirectory` is a file or is unreadable, so it cannot contain the project.
  }
  return undefined;
}
