// Applies drafted triggers to a lesson's text, and checks them as `validate` and `test` would.
import type { Item } from '../../format/item.ts';
import { createFoundLesson } from '../../format/layout.ts';
import { runWithTimeout } from '../../format/regex-timeout.ts';
import { checkItem } from '../../lint/check-item.ts';
import { checkBroadTriggers } from '../../lint/review/broad-trigger.ts';
import { checkRegexCost } from '../../lint/review/slow-regex.ts';
import { runExamples } from '../../match/examples.ts';
import { replaceTriggers } from '../edit/replace-triggers.ts';
import { createBadLessonError } from '../lesson-input.ts';
import { redactFields } from '../redact-fields.ts';

/** The frontmatter keys of the same names. They are validated, so any value is accepted. */
export interface TriggerDraft {
  match?: unknown;
  examples?: unknown;
}

export interface AppliedDraft {
  text: string;
  /** Undefined if the result cannot be parsed. */
  item: Item | undefined;
  /** Why the draft cannot be accepted. */
  problems: string[];
}

export async function applyTriggerDraft(oldText: string, path: string, draft: TriggerDraft): Promise<AppliedDraft> {
  const { match, examples, ...others } = draft;
  if (!match || Object.keys(others).length > 0)
    throw createBadLessonError(
      `A draft has the keys match and examples, received ${Object.keys(draft).join(', ') || 'none'}`,
    );
  // Throws if a trigger or an example contains a credential.
  await redactFields({ match, examples });
  const text = replaceTriggers(oldText, match, examples);
  const found = createFoundLesson(path, path);
  const oldMessages = new Set(checkItem(found, Buffer.from(oldText)).diagnostics.map(({ message }) => message));
  const { item, frontmatter, body, examples: parsedExamples = {}, diagnostics } = checkItem(found, Buffer.from(text));
  const problems = diagnostics.map(({ message }) => message).filter((message) => !oldMessages.has(message));
  if (!item || !frontmatter || problems.length > 0) return { text, item, problems };

  const subject = { found, item, frontmatter, body };
  for (const rule of [checkBroadTriggers, checkRegexCost])
    for await (const { message } of rule(subject)) problems.push(message);
  if (item.match.always) problems.push('`always` fires in every conversation');
  const results = await runExamples(item, parsedExamples, runWithTimeout);
  for (const key of ['fires', 'quiet'])
    if (!results.some(({ expected }) => expected === key))
      problems.push(`\`examples.${key}\` needs at least one example`);
  for (const { expected, example, reason } of results.filter(({ passed }) => !passed))
    problems.push(
      `The example ${JSON.stringify(example)} should ${expected === 'fires' ? 'fire' : 'stay quiet'}: ${reason}`,
    );
  return { text, item, problems };
}
