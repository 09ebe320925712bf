// Converts unparsed triggers into rules, each with an example that tests it.
import type { Example, Examples } from '../../format/generated/lesson.ts';
import type { CallRule, Triggers } from '../../format/item.ts';
import { escapeRegex } from '../../match/phrases.ts';
import { normalizeToolName } from '../../match/tools.ts';
import { createBadLessonError, type LessonInput } from '../lesson-input.ts';
import { createArgumentRule, createCommandRule, PLACEHOLDER_PATTERN } from './command-rule.ts';
import { isPossiblePhrase, parseTrigger, type TriggerKind } from './trigger-kind.ts';

interface TriggerParts {
  call?: CallRule;
  keyword?: string;
  tool?: string;
  error?: string;
  always?: true;
  fires?: Example;
  quiet?: Example[];
}

const TOOL_EXAMPLES = new Map<string, Example>([
  ['shell', 'ls'],
  ['read', { path: 'example.txt' }],
  ['edit', { path: 'example.txt', content: 'text' }],
  ['write', { path: 'example.txt', content: 'text' }],
]);

const BUILDERS: Record<TriggerKind, (text: string, input: LessonInput) => TriggerParts> = {
  command: createCommandRule,
  argument: createArgumentRule,
  path: (glob, { unless }) => ({ call: { path: glob, unless }, fires: { path: createSamplePath(glob) } }),
  regex: (regex, { unless }) => ({ call: { regex, unless } }),
  keyword: (keyword) => ({ keyword, fires: { prompt: keyword.replaceAll('*', '') } }),
  error: (text) => ({ error: text.split(PLACEHOLDER_PATTERN).map(escapeRegex).join('.*'), fires: { error: text } }),
  always: () => ({ always: true }),
  tool: (toolName, { action = 'advise' }) => {
    const tool = normalizeToolName(toolName);
    return { ...(action === 'advise' ? { tool } : { call: { tool } }), fires: TOOL_EXAMPLES.get(tool) };
  },
};

export function buildTriggers(rawInput: LessonInput): { match?: Triggers; examples?: Examples } {
  const input = { ...rawInput, unless: omitIfEmpty(rawInput.unless ?? []) };
  const { tool, unless, action = 'advise' } = input;
  const parts = (input.trigger ?? [])
    .flatMap((rawTrigger) => parseTrigger(rawTrigger, { tool, needsCall: unless !== undefined || action !== 'advise' }))
    .map(([kind, text]) => BUILDERS[kind](text, input));
  const collectParts = <Key extends keyof TriggerParts>(key: Key): NonNullable<TriggerParts[Key]>[] =>
    parts.flatMap((part) => (part[key] ? [part[key]] : []));
  if (unless && (collectParts('call').length === 0 || collectParts('call').some((call) => !call.unless))) {
    throw createBadLessonError('`unless` needs a trigger that is a command, a file pattern or a regex');
  }
  if (parts.length === 0) return {};
  const match = {
    keywords: omitIfEmpty(collectParts('keyword')),
    tools: omitIfEmpty(collectParts('tool')),
    calls: omitIfEmpty(collectParts('call')),
    errors: omitIfEmpty(collectParts('error')),
    always: collectParts('always')[0],
  };
  const examples = omitIfEmpty(collectParts('fires')) && {
    fires: collectParts('fires'),
    quiet: omitIfEmpty(collectParts('quiet').flat()),
  };
  return JSON.parse(JSON.stringify({ match, examples }));
}

/** Throws if a trigger of a guard would only advise. A prefix accepts that, if another trigger can deny. */
export function assertTriggersDeny({ trigger = [], tool, action = 'advise' }: LessonInput): void {
  if (action === 'advise') return;
  const phrase = trigger.find((rawTrigger) => isPossiblePhrase(rawTrigger, tool));
  if (phrase !== undefined)
    throw createBadLessonError(
      `"${phrase}" does not start with a known or installed program, and a phrase cannot ${action} a call`,
      'Give the command as it is typed, such as `git push --force`. If this is one, put `command:` in front of it.',
    );
  const advisory = trigger.filter((rawTrigger) =>
    parseTrigger(rawTrigger, { tool, needsCall: true }).every(([kind]) =>
      ['keyword', 'error', 'always'].includes(kind),
    ),
  );
  const rejected = advisory.find(
    (rawTrigger) => advisory.length === trigger.length || !/^(?:keyword:|error:|always$)/i.test(rawTrigger),
  );
  if (rejected === undefined) return;
  throw createBadLessonError(
    `"${rejected}" is read as a phrase or an error message, which cannot ${action} a call`,
    'Put `command:`, `path:`, `tool:` or `regex:` in front of it, or use the action `advise`.',
  );
}

const omitIfEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

function createSamplePath(glob: string): string {
  return glob
    .replace(/\{([^,{}]*)[^{}]*\}/g, '$1')
    .replace(/\[(\w)[^\]]*\]/g, '$1')
    .replace(/\/$/, '/*')
    .replaceAll('**/', 'src/')
    .replace(/\*+/g, 'example')
    .replaceAll('?', 'x');
}
