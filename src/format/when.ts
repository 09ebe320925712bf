// Normalizes a `when` mapping as it was typed, and finds the errors that disable it.
import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { createUnknownKeyError, mapStrings, normalizeBoolean, normalizeGlob } from './call-rule.ts';
import { isMapping, normalizeKeyCase } from './key-path.ts';
import { findSyntaxErrors, type RuleError } from './rule-syntax.ts';
import { unwrapValue } from './typography.ts';

const { when: whenSchema, fileCondition, operatingSystem } = lessonSchema.definitions;
export const WHEN_KEYS = Object.keys(whenSchema.properties);
const FILE_KEYS = Object.keys(fileCondition.properties);
const OS_ALIASES = new Map(Object.entries({ darwin: 'macos', mac: 'macos', osx: 'macos', win32: 'windows' }));

export function normalizeWhen(value: unknown): unknown {
  if (!isMapping(value)) return value;
  const when = normalizeKeyCase(value, WHEN_KEYS);
  const normalizeFile = (entry: unknown): unknown => {
    if (!isMapping(entry)) return mapStrings(entry, normalizeGlob);
    const file = normalizeKeyCase(entry, FILE_KEYS);
    return { ...file, path: mapStrings(file.path, normalizeGlob) };
  };
  const toKeyword = (text: string): string => unwrapValue(text).toLowerCase();
  if (when.file) when.file = [when.file].flat().map(normalizeFile);
  if (when.branch) when.branch = mapStrings(when.branch, (text) => unwrapValue(text).replace(/^refs\/heads\//, ''));
  if (when.cwd) when.cwd = mapStrings(when.cwd, (text) => normalizeGlob(text).replace(/^\.\/(?=.)/, ''));
  if (when.dirty) when.dirty = mapStrings(when.dirty, normalizeBoolean);
  if (when.os) when.os = mapStrings(when.os, (text) => OS_ALIASES.get(toKeyword(text)) ?? toKeyword(text));
  return when;
}

/** Returns the reasons why a normalized `when` would not mean what its author wrote. Each `key` is a key of `when`. */
export function findWhenErrors(when: unknown): RuleError[] {
  if (!isMapping(when))
    return [createError('', '`when` is not a set of conditions', 'Indent one under it, such as `branch: main`.')];
  return Object.entries(when).flatMap(([key, value]): RuleError[] => {
    if (!WHEN_KEYS.includes(key)) return [createUnknownKeyError(key, WHEN_KEYS, '`when`')];
    const entries = [value].flat();
    if (entries.length === 0 || entries.some(isEmpty))
      return [createError(key, `\`when.${key}\` is empty`, 'Give it a value, or remove it.')];
    const globs = entries
      .map((entry) => (isMapping(entry) ? entry.path : entry))
      .filter((glob) => typeof glob === 'string');
    if (globs.some((glob) => /^[^(]*\|/.test(glob)))
      return [createError(key, `\`when.${key}\` has a |`, 'Write alternatives as a YAML list.')];
    if (globs.some((glob) => /\\[\w*]/.test(glob)))
      return [createError(key, `\`when.${key}\` has a backslash`, 'Use / as the separator, on Windows too.')];
    // A negated glob matches every other file, so it holds in any project.
    if (key === 'file' && globs.some((glob) => /^!(?!\()/.test(glob)))
      return [createError(key, '`when.file` is negated', 'Name a file that must exist. Absence cannot be required.')];
    if (key === 'file') return entries.flatMap(findFileErrors);
    const received = `\`when.${key}\` is ${JSON.stringify(value).slice(0, 80)}`;
    if (key === 'dirty') return typeof value === 'boolean' ? [] : [createError(key, received, 'Write true or false.')];
    if (key === 'os' && !entries.every((name) => operatingSystem.enum.includes(name as string)))
      return [createError(key, received, `Use one of ${operatingSystem.enum.join(', ')}, or a YAML list of them.`)];
    if (entries.some((entry) => typeof entry === 'object'))
      return [createError(key, received, 'Write a glob in single quotes, or a list of them.')];
    return findSyntaxErrors(key, value, 'glob');
  });
}

export const normalizeRuleWhen = (rule: Record<string, unknown>): Record<string, unknown> =>
  'when' in rule ? { ...rule, when: normalizeWhen(rule.when) } : rule;

export function findRuleWhenErrors({
  when,
  unless: _unless,
  ignoreQuoted: _ignoreQuoted,
  ...conditions
}: Record<string, unknown>): RuleError[] {
  if (when === undefined) return [];
  if (Object.values(conditions).some(Boolean)) return findWhenErrors(when).map((error) => ({ ...error, key: 'when' }));
  const message = '`when` is the only condition, so the rule does not fire';
  const remedy = 'Remove the dash before `when` to join it to the rule above, or move `when` to the top level.';
  return [{ rule: 'invalid-condition', key: 'when', message, remedy }];
}

function findFileErrors(entry: unknown): RuleError[] {
  if (typeof entry === 'string') return findSyntaxErrors('file', entry, 'glob');
  const remedy = 'Write a glob, or `{path: GLOB, contains: REGEX}`.';
  if (!isMapping(entry)) return [createError('file', '`when.file` is not a glob', remedy)];
  const unknownKey = Object.keys(entry).find((key) => !FILE_KEYS.includes(key));
  if (unknownKey) return [{ ...createUnknownKeyError(unknownKey, FILE_KEYS, '`when.file`'), key: 'file' }];
  const invalidKey = Object.keys(entry).find((key) => isEmpty(entry[key]) || typeof entry[key] === 'object');
  if (invalidKey) return [createError('file', `\`when.file\` needs text for \`${invalidKey}\``, remedy)];
  return [...findSyntaxErrors('file', entry.path, 'glob'), ...findSyntaxErrors('file', entry.contains, 'regex')];
}

const isEmpty = (value: unknown): boolean => value === null || value === undefined || value === '';

function createError(key: string, cause: string, remedy: string): RuleError {
  return { rule: 'invalid-condition', key, message: `${cause}, so the rule does not fire`, remedy };
}
