import type { CallRule } from '../../format/item.ts';
import { createArgsCondition } from './args.ts';
import { createCommandCondition } from './command.ts';
import type { Condition, Phrase } from './condition.ts';
import { createContentCondition } from './content.ts';
import { createOutsideProjectCondition } from './outside-project.ts';
import { createPathCondition } from './path.ts';
import { createRegexCondition } from './regex.ts';
import { createToolCondition } from './tool.ts';
import { createWhenCondition } from './when.ts';

/** `unless` and `ignoreQuoted` only modify other conditions. */
type ConditionKey = Exclude<keyof CallRule, 'unless' | 'ignoreQuoted'>;
type ConditionFactory<Value> = (value: Value, rule: CallRule) => Condition;

/** In evaluation order. Evaluation stops at the first mismatch, so a condition that reads state belongs last. */
const CONDITIONS: { [Key in ConditionKey]: ConditionFactory<NonNullable<CallRule[Key]>> } = {
  command: createCommandCondition,
  regex: createRegexCondition,
  args: createArgsCondition,
  path: createPathCondition,
  outsideProject: createOutsideProjectCondition,
  content: createContentCondition,
  tool: createToolCondition,
  when: createWhenCondition,
};

export const CONDITION_KEYS = Object.keys(CONDITIONS) as ConditionKey[];

export function listConditions(rule: CallRule): (Condition & { key: ConditionKey })[] {
  return CONDITION_KEYS.flatMap(<Key extends ConditionKey>(key: Key) => {
    const value = rule[key];
    return value ? [{ key, ...CONDITIONS[key](value, rule) }] : [];
  });
}

/** The first condition that accepts exceptions determines the syntax of `unless`. */
export const getExceptionSyntax = (conditions: Condition[]): Condition['exceptionSyntax'] =>
  conditions.find(({ exceptionSyntax }) => exceptionSyntax)?.exceptionSyntax;

export const formatPhrase = (phrase: Phrase, formatCode: (text: string) => string): string =>
  phrase.map((part) => (typeof part === 'string' ? part : formatCode(part.code))).join('');

/** Completes "The agent …". `formatCode` must escape each value from the lesson for the output format. */
export function describeRule(rule: CallRule, formatCode: (text: string) => string): string {
  const conditions = listConditions(rule);
  const phrases = conditions.flatMap(({ key, description }, index) => [
    key === 'when' ? ' when ' : index > 0 ? ' and ' : '',
    ...description,
  ]);
  const text = formatPhrase(phrases, formatCode) || 'meets no condition';
  if (!rule.unless?.length) return text;
  const exceptions = rule.unless.map((exception) => formatCode(exception));
  const alternatives = [exceptions.slice(0, -1).join(', '), exceptions.at(-1)].filter(Boolean).join(' or ');
  const verb = getExceptionSyntax(conditions) === 'arguments' ? 'it has' : 'that also matches';
  return `${text}, unless ${verb} ${alternatives}`;
}
