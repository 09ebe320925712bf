import { isCancel, log, select, text } from '@clack/prompts';
import { suggestAction, suggestPriority, suggestSummary, suggestTags } from '../capture/add/suggestions.ts';
import { type LessonInput, SUMMARY_LENGTH, splitTags } from '../capture/lesson-input.ts';
import { buildTriggers } from '../capture/triggers/build-triggers.ts';
import { LessonsError, toFailure } from '../format/errors.ts';
import type { Action } from '../format/item.ts';
import { escapeControlCharacters } from './output.ts';
import { describeTriggers } from './print-saved.ts';

type Validator = (answer: string) => string | false | undefined;

const validateRequired: Validator = (answer) => !answer && 'This is needed.';

/** Prompts for each field of a lesson, with the values of `given` as defaults. */
export async function promptForLesson(given: LessonInput): Promise<LessonInput> {
  const lesson = { ...given };
  lesson.problem = await promptText(
    'What went wrong?',
    given.problem,
    validateRequired,
    'git stash left the new files behind',
  );
  lesson.solution = await promptText('What is the fix?', given.solution, validateRequired, 'Use git stash -u');
  Object.assign(lesson, await promptTrigger(lesson));
  const { match = {} } = buildTriggers(lesson);
  log.info(
    escapeControlCharacters(
      lesson.trigger?.length ? `Fires on ${describeTriggers(match)}` : 'It will be found by search and recall only',
    ),
  );
  lesson.summary = await promptText(
    `Summary, in at most ${SUMMARY_LENGTH} characters`,
    given.summary ?? suggestSummary(lesson),
    (answer) =>
      [...answer].length > SUMMARY_LENGTH ? `That is ${[...answer].length} characters.` : validateRequired(answer),
  );
  lesson.tags = splitTags([
    await promptText('Tags, with commas between', (given.tags ?? suggestTags(lesson)).join(', ')),
  ]);
  const priority = await promptText(
    'Priority, from 1 to 10',
    String(given.priority ?? suggestPriority(lesson.tags)),
    (answer) => !/^(?:[1-9]|10)$/.test(answer) && 'Give a whole number from 1 to 10.',
  );
  lesson.priority = Number(priority);
  lesson.action = match.calls ? await promptAction(given.action ?? suggestAction(lesson)) : 'advise';
  return lesson;
}

export function requireAnswer<T>(answer: T | symbol): T {
  if (isCancel(answer)) throw new LessonsError('cancelled', 'Cancelled; nothing was saved');
  return answer as T;
}

/** Enter accepts `suggested`. A value of over 2 characters is prefilled for editing; a shorter one is a placeholder. */
async function promptText(
  message: string,
  suggested = '',
  validateAnswer?: Validator,
  example?: string,
): Promise<string> {
  const shown = escapeControlCharacters(suggested.replace(/\s+/g, ' '));
  const start = shown.length > 2 ? { initialValue: shown } : { defaultValue: shown };
  const validate = (input: string | undefined): string | undefined =>
    validateAnswer?.(input?.trim() || (start.defaultValue ?? '')) || undefined;
  const answer = requireAnswer<string>(
    await text({ message, ...start, placeholder: start.defaultValue || (example && `e.g. ${example}`), validate }),
  ).trim();
  return answer === shown ? suggested : answer;
}

async function promptTrigger(lesson: LessonInput): Promise<LessonInput> {
  const [first = '', ...others] = lesson.trigger ?? [];
  const withAnswer = (answer: string): LessonInput => ({
    trigger: [answer, ...others].filter(Boolean),
    ...(first && answer !== first && { unless: undefined, tool: undefined }),
  });
  const validateAnswer: Validator = (answer) => {
    try {
      buildTriggers({ ...lesson, ...withAnswer(answer) });
      return undefined;
    } catch (error) {
      return escapeControlCharacters(toFailure(error).message);
    }
  };
  return withAnswer(
    await promptText(
      'What triggers it? A command, file pattern, tool, error or phrase',
      first,
      validateAnswer,
      'git stash',
    ),
  );
}

async function promptAction(initialValue: Action): Promise<Action> {
  const options: { value: Action; label: string; hint: string }[] = [
    { value: 'advise', label: 'Advise', hint: 'the call runs, and the agent reads the lesson after it' },
    { value: 'pause', label: 'Pause', hint: 'stop the call once; a repeat goes through' },
    { value: 'ask', label: 'Ask', hint: 'you approve or reject the call every time' },
    { value: 'block', label: 'Block', hint: 'stop the call every time' },
  ];
  return requireAnswer<Action>(await select({ message: 'When it fires?', options, initialValue }));
}
