// Normalizes one call rule as it was typed, and finds the errors that disable it.
import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import type { CallRule } from './item.ts';
import {
  ARGS_EXCEPTION_CHECKS,
  applyChecks,
  COMMAND_CHECKS,
  createConditionError,
  EXCEPTION_CHECKS,
  LIST_CHECK,
  PATH_CHECKS,
  REGEX_CHECKS,
  type RuleError,
  SHELL_REGEX_CHECKS,
  type SyntaxCheck,
  TOOL_CHECK,
} from './rule-syntax.ts';
import { findClosestMatch } from './suggest.ts';
import { normalizeCommand, normalizePathText, toNfc, unwrapValue } from './typography.ts';

type RawRule = Record<string, unknown>;
type KeySyntax = { normalize?: (text: string) => unknown; checks?: SyntaxCheck[] };

export const CALL_RULE_KEYS = Object.keys(lessonSchema.definitions.callRule.properties);

/** Applies `normalize` to a string or to the strings of a list. Other types are left for schema validation. */
export function mapStrings(value: unknown, normalize: (text: string) => unknown): unknown {
  if (Array.isArray(value)) return value.flatMap((entry) => (typeof entry === 'string' ? normalize(entry) : [entry]));
  return typeof value === 'string' ? normalize(value) : value;
}

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

export const normalizeBoolean = (text: string): unknown => BOOLEANS.get(unwrapValue(text).toLowerCase()) ?? text;

export const normalizeGlob = (glob: string): string =>
  normalizePathText(unwrapValue(glob)).replace(/^\$(?:HOME|\{HOME\})(?=\/|$)/, '~');

/** Splits an `unless` entry of a command rule at each comma that is outside quotes and before a space or the end. */
export const splitExceptions = (text: string): string[] =>
  (normalizeCommand(text).match(/(?:"[^"]*"|'[^']*'|,(?=\S)|[^,])+/g) ?? []).map(normalizeCommand).filter(Boolean);

/** How each key is normalized and checked. This layer is below `match/conditions`, so it has its own table. */
function getKeySyntax(rule: RawRule): Record<keyof CallRule, KeySyntax> {
  const regexChecks = rule.regex || rule.args ? SHELL_REGEX_CHECKS : REGEX_CHECKS;
  return {
    command: { normalize: normalizeCommand, checks: COMMAND_CHECKS },
    tool: { normalize: unwrapValue, checks: [TOOL_CHECK] },
    path: { normalize: normalizeGlob, checks: PATH_CHECKS },
    regex: { normalize: toNfc, checks: SHELL_REGEX_CHECKS },
    args: { normalize: toNfc, checks: SHELL_REGEX_CHECKS },
    outsideProject: { normalize: normalizeBoolean },
    content: { checks: REGEX_CHECKS },
    ignoreQuoted: {},
    // Normalized and checked in when.ts.
    when: {},
    unless: rule.command
      ? { normalize: splitExceptions, checks: rule.args ? ARGS_EXCEPTION_CHECKS : EXCEPTION_CHECKS }
      : { normalize: toNfc, checks: Array.isArray(rule.unless) ? regexChecks : [...regexChecks, LIST_CHECK] },
  };
}

export function normalizeCallRule(rule: RawRule): RawRule {
  const normalized = { ...rule };
  for (const [key, { normalize }] of Object.entries(getKeySyntax(rule)))
    if (normalize && key in rule) normalized[key] = mapStrings(rule[key], normalize);
  return normalized;
}

const isFileTool = (name: unknown): boolean => typeof name === 'string' && /^(?:read|write|edit)$/i.test(name);

/** Returns the reasons why a normalized `rule` would not match what its author wrote. */
export function findRuleErrors(rule: RawRule): RuleError[] {
  const syntax = getKeySyntax(rule);
  return Object.entries(rule).flatMap(([key, value]): RuleError[] => {
    if (!CALL_RULE_KEYS.includes(key)) return [createUnknownKeyError(key, CALL_RULE_KEYS, 'a call rule')];
    // These values would be read as an absent condition, which widens the rule.
    if (key === 'outsideProject' && value === false)
      return [createConditionError(key, 'the value false', 'Write true, or remove the key.')];
    const hasOperands = Boolean(rule.command || rule.args);
    if ((key === 'args' || key === 'outsideProject') && (value === null || value === ''))
      return [createConditionError(key, 'no value', 'Give it a value, or remove the key.')];
    // A call has either a command or files.
    if (hasOperands && key === 'content' && value)
      return [createConditionError(key, 'no input in a shell command', 'Use `args`, which also sees standard input.')];
    if (hasOperands && key === 'tool' && [value].flat().some(isFileTool))
      return [createConditionError(key, 'a tool that runs no command', 'Remove `tool`, or write two rules.')];
    const isList = (key === 'command' || key === 'path') && Array.isArray(value);
    if (isList ? value.length === 0 || !value.every(Boolean) : key === 'path' && !value && hasOperands)
      return [createConditionError(key, 'an empty list or entry', "Give each entry a value. In YAML, write ~ as '~'.")];
    return applyChecks(key, value, syntax[key as keyof CallRule].checks);
  });
}

export function createUnknownKeyError(key: string, knownKeys: string[], parent: string): RuleError {
  const suggestion = findClosestMatch(key, knownKeys);
  const remedy = suggestion
    ? `Did you mean \`${suggestion}\`?`
    : key in lessonSchema.properties
      ? `Move \`${key}\` to the top level.`
      : key in lessonSchema.definitions.when.properties
        ? `Put \`${key}\` under \`when\`.`
        : `Remove it, or make it a # comment. The keys of ${parent} are ${knownKeys.join(', ')}.`;
  return {
    rule: 'unknown-key',
    key,
    message: `Unknown key \`${key}\` in ${parent}, so the rule does not fire`,
    remedy,
  };
}
