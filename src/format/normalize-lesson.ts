// Converts a lesson's raw frontmatter to its canonical form, before schema validation.
import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { CALL_RULE_KEYS, findRuleErrors, mapStrings, normalizeCallRule } from './call-rule.ts';
import type { Problem } from './diagnostic.ts';
import { findUnknownStateKeys, normalizeExample } from './example.ts';
import { FINISH_RULE_KEYS, findFinishRuleErrors, normalizeFinishRule } from './finish-rule.ts';
import type { Frontmatter } from './frontmatter.ts';
import { isMapping, normalizeKeyCase, resolveKeyPath } from './key-path.ts';
import type { RuleError } from './rule-syntax.ts';
import type { KeyPath } from './strict-yaml.ts';
import { toNfc, unwrapValue } from './typography.ts';
import { findRuleWhenErrors, findWhenErrors, normalizeRuleWhen, normalizeWhen } from './when.ts';

type Mapping = Record<string, unknown>;

const { properties } = lessonSchema;
const RULE_LISTS = {
  calls: {
    keys: CALL_RULE_KEYS,
    normalize: (rule: Mapping) => normalizeRuleWhen(normalizeCallRule(rule)),
    findErrors: (rule: Mapping) => [...findRuleErrors(rule), ...findRuleWhenErrors(rule)],
  },
  finish: { keys: FINISH_RULE_KEYS, normalize: normalizeFinishRule, findErrors: findFinishRuleErrors },
};

/**
 * Known keys get their canonical case, and values lose typographic substitutions. Rules with an error are
 * removed from `data` and reported in `problems`. `lineOf` takes paths into the returned `data`.
 */
export function normalizeLesson(raw: Frontmatter): { frontmatter: Frontmatter; problems: Problem[] } {
  const getRawLine = (path: KeyPath): number => raw.lineOf(resolveKeyPath(raw.data, path));
  const data = normalizeKeyCase(raw.data, Object.keys(properties));
  normalizeValues(data, ['action', 'status', 'kind', 'scope'], unwrapValue);
  const problems: Problem[] = [];
  if (isMapping(data.examples)) {
    const examples = normalizeKeyCase(data.examples, Object.keys(properties.examples.properties));
    data.examples = Object.fromEntries(Object.entries(examples).map(([key, list]) => [key, normalizeExample(list)]));
    for (const [name, list] of Object.entries(data.examples as Mapping))
      for (const [index, example] of [list].flat().entries())
        for (const { key, ...problem } of findUnknownStateKeys(example))
          problems.push({ ...problem, severity: 'warning', line: getRawLine(['examples', name, index, 'state', key]) });
  }

  const reportErrors = (errors: RuleError[], path: KeyPath): void => {
    for (const { key, ...error } of errors)
      problems.push({ ...error, severity: 'error', line: getRawLine(key ? [...path, key] : path) });
  };
  const rawIndexes: Record<string, number[]> = {};
  if (isMapping(data.match)) {
    const match = normalizeKeyCase(data.match, Object.keys(properties.match.properties));
    normalizeValues(match, ['keywords', 'tools'], unwrapValue);
    normalizeValues(match, ['patterns', 'errors'], toNfc);
    for (const [name, { keys, normalize, findErrors }] of Object.entries(RULE_LISTS)) {
      if (typeof match[name] !== 'object' || match[name] === null) continue;
      rawIndexes[name] = [];
      match[name] = [match[name]].flat().flatMap((entry: unknown, index) => {
        const rule = isMapping(entry) ? normalize(normalizeKeyCase(entry, keys)) : undefined;
        const errors = rule ? findErrors(rule) : [];
        reportErrors(errors, ['match', name, index]);
        if (errors.length > 0) return [];
        rawIndexes[name]?.push(index);
        return [rule ?? entry];
      });
    }
    data.match = match;
  }
  if (typeof data.when === 'string' && /^[^:=]+ [^:=]+$/.test(data.when)) {
    const message = '`when` is a sentence, which is not checked';
    const remedy = 'Move the text to `description`, or write conditions such as `branch: main` under `when`.';
    problems.push({ rule: 'wrong-type', severity: 'warning', line: getRawLine(['when']), message, remedy });
    delete data.when;
  } else if (data.when !== undefined && data.when !== null) {
    data.when = normalizeWhen(data.when);
    const errors = findWhenErrors(data.when);
    reportErrors(errors, ['when']);
    // Without the condition, every trigger would fire more widely than its author wrote.
    if (errors.length > 0) Object.assign(data, { when: null, match: null, globs: null, alwaysApply: null });
  }
  const lineOf = (path: KeyPath): number => {
    const rawIndex = path[0] === 'match' ? rawIndexes[String(path[1])]?.[Number(path[2])] : undefined;
    return getRawLine(rawIndex === undefined ? path : path.with(2, rawIndex));
  };
  return { frontmatter: { ...raw, data, lineOf }, problems };
}

function normalizeValues(mapping: Mapping, keys: string[], normalize: (text: string) => string): void {
  for (const key of keys) if (key in mapping) mapping[key] = mapStrings(mapping[key], normalize);
}
