// English descriptions of triggers and actions.
import type { Action, CallRule, FinishRule, Item, When } from '../../format/item.ts';
import { describeRule, formatPhrase } from '../../match/conditions/index.ts';
import { describeWhen } from '../../match/conditions/when.ts';
import { describeFinishRule } from '../../match/finish-rule.ts';
import { type Content, html, joinContent, Markup } from './html.ts';

export const ACTION_DESCRIPTIONS: Record<Action, string> = {
  advise: 'The agent is shown this lesson, and carries on.',
  pause: 'The first matching call is stopped, with this lesson as the reason. A repeat goes through.',
  ask: 'The user decides on every matching call. Where the agent cannot ask, the call is stopped.',
  block: 'Every matching call is stopped, with this lesson as the reason.',
};

export const FINISH_DESCRIPTION = 'The agent is returned to work with this lesson, once per turn.';

const formatCode = (text: string): string => html`<code>${text}</code>`.text;

function renderAlternatives(texts: readonly string[]): Content {
  const codes = texts.map((text) => html`<code>${text}</code>`);
  return [joinContent(codes.slice(0, -1), ', '), codes.length > 1 && ' or ', codes.at(-1)];
}

export function describeCallRule(rule: CallRule): Markup {
  return new Markup(`The agent ${describeRule(rule, formatCode)}.`);
}

export const describeFinishTrigger = (rule: FinishRule): Markup =>
  new Markup(`The agent ${describeFinishRule(rule, formatCode)}.`);

export const describeLessonCondition = (when: When): Markup =>
  new Markup(`It fires only when ${formatPhrase(describeWhen(when), formatCode)}.`);

/** Returns one sentence per trigger whose action is always `advise`. */
export function describeAdvisoryTriggers({ type, name = '', match }: Item): Markup[] {
  if (type === 'skill') {
    const spellings = /[-_\s]/.test(name)
      ? [name, name.replace(/[-_]+/g, ' ')]
      : [`/${name}`, `$${name}`, `${name} skill`];
    return [html`A prompt says ${renderAlternatives([...new Set(spellings)])}.`];
  }
  const { keywords, patterns, tools, errors, always } = match;
  const texts = 'A prompt, a command, an error or the agent itself';
  return [
    always && html`A conversation or a subagent starts.`,
    tools && html`The agent uses the ${renderAlternatives(tools)} tool.`,
    errors && html`A call fails with output that matches ${renderAlternatives(errors)}.`,
    keywords && html`${texts} says ${renderAlternatives(keywords)}.`,
    patterns && html`${texts} says something that matches ${renderAlternatives(patterns)}.`,
  ].flatMap((sentence) => sentence || []);
}
