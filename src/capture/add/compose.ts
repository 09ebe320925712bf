// Builds a draft from a `LessonInput`: redacted, valid, and verified against its own examples.
import { extractErrorLines } from '../../format/error-lines.ts';
import { hasCode } from '../../format/errors.ts';
import type { Triggers } from '../../format/item.ts';
import { serializeItem } from '../../format/write-item.ts';
import { runExamples } from '../../match/examples.ts';
import { checkText, type ValidItem } from '../lesson-file.ts';
import { createBadLessonError, type LessonInput, readLessonInput } from '../lesson-input.ts';
import { describeRedaction, type FieldRedaction, redactFields } from '../redact-fields.ts';
import { assertTriggersDeny, buildTriggers } from '../triggers/build-triggers.ts';
import { parseTrigger } from '../triggers/trigger-kind.ts';
import { formatInlineCode, toFileName } from '../words.ts';
import { suggestAction, suggestPriority, suggestSummary, suggestTags } from './suggestions.ts';

interface Provenance {
  /** An agent's lesson only advises. */
  byAgent: boolean;
  scope?: string[];
  occurrences?: number;
  /** The fields that the caller chose, as opposed to those from a transcript. Defaults to all given fields. */
  explicitFields?: string[];
}

export interface Draft extends ValidItem {
  slug: string;
  /** The solution, or the body without its heading. */
  fix: string;
  /** The paragraphs below the heading. */
  paragraphs: string[];
  /** The explicit fields, which also apply to a stored lesson that this one repeats. */
  overrides: LessonInput;
  /** The rules that the same triggers give with the other kind of action: advice for a guard, and the reverse. */
  alternateMatch: Triggers;
  byAgent: boolean;
  advice: string[];
  redactions: FieldRedaction[];
}

const MAX_ERROR_LINES = 2;
const RECOMMENDED_BODY_LENGTH = 1200;
export const AGENT_NOTE = 'A lesson saved by an agent only advises.';

export async function composeLesson(rawInput: unknown, provenance: Provenance): Promise<Draft> {
  const { byAgent, scope, occurrences = 1, explicitFields } = provenance;
  const { value: input, strictValue, redactions } = await redactFields(readLessonInput(rawInput));
  const requestedAction = input.action ?? suggestAction(input);
  const action = byAgent ? 'advise' : requestedAction;
  if (!byAgent) assertTriggersDeny(input);
  const tags = input.tags ?? suggestTags(input);
  const summary = (input.summary ?? suggestSummary(input)).replace(/\s+/g, ' ');
  const frontmatter = {
    description: summary,
    kind: input.kind ?? (input.problem ? 'pitfall' : undefined),
    tags: tags.length > 0 ? tags : undefined,
    priority: input.priority ?? suggestPriority(tags),
    action: action === 'advise' ? undefined : action,
    scope: scope?.length ? scope : undefined,
    ...buildTriggers({ ...input, action }),
    savedBy: byAgent ? 'agent' : undefined,
    occurrences: occurrences > 1 ? occurrences : undefined,
  };
  const checked = checkText(serializeItem(frontmatter, composeBody(input, summary)));
  await assertExamplesHold(checked);
  const advice = [
    ...checked.diagnostics.map(({ message }) => `${message}.`),
    ...redactions.map(describeRedaction),
    [input.problem, input.solution, input.body].join('').length > RECOMMENDED_BODY_LENGTH &&
      'The body is over 1,200 characters. Agents follow one short rule best: shorten it, or make it a skill with `lessons promote`.',
    requestedAction !== action &&
      `${AGENT_NOTE} A person can raise it: \`lessons edit ID --action ${requestedAction}\`.`,
  ];
  const fix = input.solution ?? input.body?.replace(/^# .*\s+/, '') ?? '';
  return {
    ...checked,
    slug: toFileName(strictValue.name ?? strictValue.summary ?? suggestSummary(strictValue)),
    fix,
    paragraphs: listParagraphs({ ...input, body: input.body?.replace(/^# .*\s*/, '') }, summary),
    overrides: Object.fromEntries(
      Object.entries(input).filter(
        ([field]) => (explicitFields?.includes(field) ?? true) && !(byAgent && field === 'action'),
      ),
    ),
    alternateMatch: getAlternateMatch({ ...input, action }) ?? checked.item.match,
    byAgent,
    redactions,
    advice: advice.filter((line) => line !== false),
  };
}

function getAlternateMatch({ trigger, tool, action }: LessonInput): Triggers | undefined {
  try {
    return buildTriggers({ trigger, tool, action: action === 'advise' ? 'block' : 'advise' }).match;
  } catch (error) {
    if (hasCode(error, 'bad-lesson')) return undefined;
    throw error;
  }
}

/** The solution comes first, because injection truncates the body when the budget is exceeded. */
export function composeBody(input: LessonInput, summary: string): string {
  const heading = !input.solution && input.body?.startsWith('# ') ? [] : [`# ${summary}`];
  return [...heading, ...listParagraphs(input, summary)].join('\n\n');
}

function listParagraphs(input: LessonInput, summary: string): string[] {
  const { problem, solution, body } = input;
  const reason = problem?.replace(/\.$/, '') === summary ? undefined : problem;
  const paragraphs = [solution, body, reason && `Why: ${reason}`].flatMap((part) => part || []);
  const unquotedLines = listErrorLines(input).filter(
    (line) => ![summary, ...paragraphs].some((text) => text.includes(line)),
  );
  return [
    ...paragraphs,
    ...unquotedLines.map((line) => `Error: ${line.includes('`') ? line : formatInlineCode(line)}`),
  ];
}

/** A trigger also counts, because recall finds the variants of its error that the pattern misses. */
function listErrorLines({ error, trigger = [], tool }: LessonInput): string[] {
  if (error?.includes('\n')) return extractErrorLines(error, MAX_ERROR_LINES);
  if (error) return [error];
  return trigger
    .flatMap((text) => parseTrigger(text, { tool }))
    .flatMap(([kind, text]) => (kind === 'error' ? text : []));
}

async function assertExamplesHold({ item, examples = {} }: ValidItem): Promise<void> {
  const failed = (await runExamples(item, examples)).find(({ passed }) => !passed);
  if (!failed) return;
  const description = failed.expected === 'fires' ? 'would not fire on' : 'would still fire on';
  throw createBadLessonError(
    `The lesson ${description} ${JSON.stringify(failed.example)} (${failed.reason})`,
    'Say what the trigger is with `command:`, `path:`, `tool:`, `error:`, `keyword:` or `regex:` in front of it.',
  );
}
