import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { LessonsError } from '../format/errors.ts';
import type { Action } from '../format/item.ts';
import { findClosestMatch } from '../format/suggest.ts';

/** The input of `add`. It needs a `solution` or a `body`. */
export interface LessonInput {
  /** The id is derived from it. Defaults to the summary. */
  name?: string;
  summary?: string;
  problem?: string;
  solution?: string;
  /** Markdown, in place of `problem` and `solution`. */
  body?: string;
  /** The error line, verbatim. The lesson quotes it, so that a failed call can recall the lesson. */
  error?: string;
  kind?: string;
  tags?: string[];
  /** Commands, file patterns, tool names, error messages or phrases. */
  trigger?: string[];
  /** The tool that the triggers are about, which distinguishes a command from a path. */
  tool?: string;
  unless?: string[];
  priority?: number;
  action?: Action;
}

export const SUMMARY_LENGTH = 120;
const MAX_INPUT_LENGTH = 64 * 1024;
export const KINDS = lessonSchema.properties.kind.enum;
export const ACTIONS = lessonSchema.properties.action.enum as Action[];

const STRING_KEYS = ['name', 'summary', 'problem', 'solution', 'body', 'error', 'kind', 'tool', 'action'];
const LIST_KEYS = ['tags', 'trigger', 'unless'];
const KEYS = [...STRING_KEYS, ...LIST_KEYS, 'priority'];

export function createBadLessonError(message: string, hint?: string): LessonsError {
  return new LessonsError('bad-lesson', message, { hint });
}

/** Validates and normalizes `rawInput`. Throws `bad-lesson`. */
export function readLessonInput(rawInput: unknown): LessonInput {
  if (JSON.stringify(rawInput ?? null).length > MAX_INPUT_LENGTH)
    throw createBadLessonError(`The lesson is over ${MAX_INPUT_LENGTH} characters`);
  const input = readLessonFields(rawInput);
  if (!input.solution && !input.body)
    throw createBadLessonError('The lesson has no content', 'Give it a `solution` or a `body`.');
  assertInRange(input);
  return input;
}

/** Accepts a string in place of a list, and `description` as an alias of `summary`. */
export function readLessonFields(rawInput: unknown): LessonInput {
  if (typeof rawInput !== 'object' || rawInput === null || Array.isArray(rawInput))
    throw createBadLessonError('A lesson is one JSON object');
  const entries = Object.entries(rawInput)
    .filter(([, value]) => value !== undefined && value !== null && value !== '')
    .map(([key, value]) => readEntry(key === 'description' ? 'summary' : key, value));
  return Object.fromEntries(entries);
}

export function assertInRange({ summary = '', kind, action, priority = 5 }: LessonInput): void {
  if ([...summary].length > SUMMARY_LENGTH)
    throw createBadLessonError(`The summary is over ${SUMMARY_LENGTH} characters`, 'Shorten it.');
  if (kind && !KINDS.includes(kind))
    throw createBadLessonError(`kind must be one of ${KINDS.join(', ')}, received "${kind}"`);
  if (action && !ACTIONS.includes(action))
    throw createBadLessonError(`action must be one of ${ACTIONS.join(', ')}, received "${action}"`);
  if (!Number.isInteger(priority) || priority < 1 || priority > 10)
    throw createBadLessonError(`priority must be an integer from 1 to 10, received ${priority}`);
}

function readEntry(key: string, value: unknown): [string, unknown] {
  if (!KEYS.includes(key)) {
    const suggestion = findClosestMatch(key, KEYS);
    throw createBadLessonError(
      `A lesson has no "${key}"`,
      suggestion ? `Did you mean "${suggestion}"?` : `It may have: ${KEYS.join(', ')}.`,
    );
  }
  if (key === 'priority') return [key, Number(value)];
  const values = LIST_KEYS.includes(key) ? [value].flat() : [value];
  if (values.some((entry) => typeof entry !== 'string')) throw createBadLessonError(`"${key}" must be a string`);
  const texts = (values as string[]).map((text) => text.replace(/\r\n?/g, '\n').trim());
  if (!LIST_KEYS.includes(key)) return [key, texts[0] || undefined];
  return [key, (key === 'tags' ? splitTags(texts) : texts).filter(Boolean)];
}

export function splitTags(rawTags: string[]): string[] {
  return [...new Set(rawTags.flatMap((text) => text.split(',')).map((tag) => tag.trim()))].filter(Boolean);
}
