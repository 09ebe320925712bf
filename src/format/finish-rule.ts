// Normalizes one `finish` rule as it was typed, and finds the errors that disable it.
import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { createUnknownKeyError, mapStrings, normalizeGlob } from './call-rule.ts';
import { findSyntaxErrors, type RuleError } from './rule-syntax.ts';
import { normalizeCommand } from './typography.ts';

type RawRule = Record<string, unknown>;

export const FINISH_RULE_KEYS = Object.keys(lessonSchema.definitions.finishRule.properties);

export function normalizeFinishRule(rule: RawRule): RawRule {
  const normalized: RawRule = { ...rule, edited: mapStrings(rule.edited ?? null, normalizeGlob) };
  if ('unlessRan' in rule) normalized.unlessRan = mapStrings(rule.unlessRan, normalizeCommand);
  return normalized;
}

export function findFinishRuleErrors(rule: RawRule): RuleError[] {
  return Object.entries(rule).flatMap(([key, value]): RuleError[] => {
    if (!FINISH_RULE_KEYS.includes(key)) return [createUnknownKeyError(key, FINISH_RULE_KEYS, 'a `finish` rule')];
    const entries = [value].flat();
    if (entries.length > 0 && entries.every((entry) => typeof entry === 'string' && entry))
      return findSyntaxErrors(key, value, key === 'edited' ? 'glob' : 'command');
    const expected = key === 'edited' ? 'a glob' : 'a command';
    const message = `\`${key}\` needs ${expected}, so the rule does not fire`;
    const remedy = "Write a rule such as `{edited: '**/*.ts', unlessRan: npm run lint}`.";
    return [{ rule: 'invalid-condition', key, message, remedy }];
  });
}
