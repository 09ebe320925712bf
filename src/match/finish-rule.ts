// A `finish` rule is evaluated in two parts: each call may be a step of it, and the end of a turn checks the last step.
import type { CallRule, FinishRule, Item } from '../format/item.ts';
import { Channel, hashWord } from './index/keys.ts';

/** `edited` makes the rule pending, and `ran` satisfies it if the call succeeds. One call may be both, in that order. */
export interface FinishStep {
  ruleId: number;
  kind: 'edited' | 'ran';
}

/** A hash, so that a session log contains neither the globs nor the commands. */
export const getFinishRuleId = ({ id }: Item, rule: FinishRule): number =>
  hashWord(Channel.start, JSON.stringify([id, rule]));

/** `unless` sees a file outside the project as an absolute path, both with and without another leading slash. */
const OUTSIDE_PROJECT_PATTERN = '^//|^[A-Za-z]:/';

export function toCallRules({ edited = [], unlessRan = [] }: FinishRule): Record<FinishStep['kind'], CallRule[]> {
  // `**/*.ts` does not mean a scratch file outside the project.
  const getExceptions = (glob: string): string[] => (/^(?:[~/]|[A-Za-z]:)/.test(glob) ? [] : [OUTSIDE_PROJECT_PATTERN]);
  return {
    edited: edited.flatMap((path) => ['write', 'edit'].map((tool) => ({ tool, path, unless: getExceptions(path) }))),
    ran: unlessRan.map((command) => ({ command })),
  };
}

/** Completes "The agent …". `formatCode` must escape each value from the lesson for the output format. */
export function describeFinishRule(
  { edited = [], unlessRan }: FinishRule,
  formatCode: (text: string) => string,
): string {
  const listAlternatives = (texts: string[]): string => texts.map((text) => formatCode(text)).join(' or ');
  const text = `ends its turn after editing a file that matches ${listAlternatives(edited)}`;
  return unlessRan ? `${text}, unless ${listAlternatives(unlessRan)} has succeeded since` : text;
}
