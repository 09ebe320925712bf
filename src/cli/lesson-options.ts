import type { InferredOptionTypes } from 'yargs';
import { ACTIONS, KINDS, type LessonInput } from '../capture/lesson-input.ts';
import { declareChoice, declareList, declareNumber, declareString } from './options.ts';

/** The fields that `add`, `edit` and `review --accept` share. */
export const LESSON_OPTIONS = {
  description: declareString('The summary, in at most 120 characters'),
  body: declareString('What to do and why, in markdown'),
  trigger: declareList('A command, file pattern, tool, error or phrase (repeatable)'),
  unless: declareList('A flag or word that makes the command fine (repeatable)'),
  kind: declareChoice(KINDS, 'The kind of knowledge'),
  tag: declareList('Add a tag, such as tool:git (repeatable)'),
  priority: declareNumber('From 1 to 10'),
  action: declareChoice(ACTIONS, 'What happens when it fires'),
} as const;

/** Returns the lesson fields that are set in `args`. */
export function parseLessonOptions(args: InferredOptionTypes<typeof LESSON_OPTIONS> & { name?: string }): LessonInput {
  const { name, description: summary, body, trigger, unless, kind, tag: tags, priority, action } = args;
  const fields = Object.entries({ name, summary, body, trigger, unless, kind, tags, priority, action });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}
