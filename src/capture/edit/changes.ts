import { editBody, editKeys, type KeyEdit } from '../../format/edit-item.ts';
import { readMarkdown } from '../../format/frontmatter.ts';
import type { Action, CallRule, Item } from '../../format/item.ts';
import { assertInRange, createBadLessonError, splitTags } from '../lesson-input.ts';
import { assertTriggersDeny, buildTriggers } from '../triggers/build-triggers.ts';
import { isPossiblePhrase } from '../triggers/trigger-kind.ts';
import { replaceTriggers } from './replace-triggers.ts';

export interface LessonChanges {
  description?: string;
  kind?: string;
  priority?: number;
  confidence?: number;
  status?: string;
  action?: Action;
  addTags?: string[];
  removeTags?: string[];
  /** Empty for all projects. */
  scope?: string[];
  /** Unparsed triggers, as for `add`. They replace the examples, and all triggers but `finish`. */
  trigger?: string[];
  /** Added to every rule under `calls`, except that a flag skips the rules on files if another rule is on commands. */
  unless?: string[];
  /** The existing heading is kept, unless `body` starts with a heading. */
  body?: string;
}

const isShellRule = ({ command, args, regex }: CallRule): boolean => Boolean(command || args || regex);

export function applyChanges(text: string, item: Item, changes: LessonChanges): string {
  const { addTags, removeTags, scope, trigger, unless, body, ...scalars } = changes;
  const { description: summary, confidence = 1 } = scalars;
  assertInRange({ ...scalars, summary });
  if (!(confidence >= 0 && confidence <= 1))
    throw createBadLessonError(`confidence must be a number from 0 to 1, received ${confidence}`);
  const edits = Object.entries(scalars).flatMap(([key, value]): KeyEdit[] =>
    value === undefined ? [] : [[[key], value]],
  );
  const createListEdit = (key: string, values: string[]): KeyEdit => [[key], values.length > 0 ? values : undefined];
  if (addTags || removeTags) {
    const removedTags = splitTags(removeTags ?? []);
    edits.push(
      createListEdit(
        'tags',
        [...new Set([...item.tags, ...splitTags(addTags ?? [])])].filter((tag) => !removedTags.includes(tag)),
      ),
    );
  }
  if (scope) edits.push(createListEdit('scope', scope));
  if (!trigger && item.action === 'advise') assertPhrasesDeny(item, scalars.action);
  let textWithTriggers = text;
  if (trigger) {
    const input = { trigger, unless, action: scalars.action ?? item.action };
    assertTriggersDeny(input);
    const { match, examples } = buildTriggers(input);
    textWithTriggers = replaceTriggers(
      text,
      item.match.finish ? { ...match, finish: item.match.finish } : match,
      examples,
    );
  } else if (unless) {
    if (!item.match.calls) throw createBadLessonError('`unless` needs a rule under `calls`, and this lesson has none');
    const { match, examples } = readMarkdown(Buffer.from(text)).frontmatter?.data ?? {};
    // The rules that another tool's keys define have no entry under `match` to edit.
    if (!match) textWithTriggers = replaceTriggers(text, item.match, examples);
    const hasShellRule = item.match.calls.some(isShellRule);
    for (const [index, rule] of item.match.calls.entries()) {
      // On a `path`, `-v` would be a regular expression that exempts `my-view.ts`.
      const added = unless.filter((text) => isShellRule(rule) || !hasShellRule || !text.startsWith('-'));
      if (added.length > 0)
        edits.push([['match', 'calls', index, 'unless'], [...new Set([...(rule.unless ?? []), ...added])]]);
    }
  }
  const edited = editKeys(textWithTriggers, edits);
  if (body === undefined) return edited;
  return editBody(
    edited,
    (oldBody) => `${body.startsWith('# ') ? '' : (/^\s*# .*\r?\n\s*/.exec(oldBody)?.[0] ?? '')}${body.trim()}\n`,
  );
}

/** `add` stores ambiguous words as both a keyword and a command. A guard is left with only the command. */
function assertPhrasesDeny({ match: { keywords = [], calls = [] } }: Item, action: Action | undefined): void {
  const isAmbiguous = (keyword: string): boolean =>
    isPossiblePhrase(keyword, undefined) && calls.some(({ command }) => command === keyword);
  assertTriggersDeny({ trigger: keywords.filter(isAmbiguous), action });
}
