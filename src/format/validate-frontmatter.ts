// Validates frontmatter against its schema, and returns the valid values, coerced to the schema's types.
import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Problem } from './diagnostic.ts';
import type { Frontmatter } from './frontmatter.ts';
import { findClosestMatch } from './suggest.ts';

const COMMA_LISTS = new Set(['.tags', '.scope', '.depends', '.match.tools']);
const MAPPING_LISTS = new Set(['.match.calls', '.match.finish', '.examples.fires', '.examples.quiet']);
const CASE_INSENSITIVE_KEYS = new Set(['.kind', '.status', '.action']);
const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  integer: 'an integer',
  number: 'a number',
  object: 'a set of keys and values',
  string: 'text',
};

export interface ValidatedFrontmatter<Keys> {
  keys: Partial<Keys>;
  problems: Problem[];
}

/** A wrong type is an error under a top-level key for which `isCriticalKey` is true, and otherwise a warning. */
export function validateFrontmatter<Keys>(
  frontmatter: Frontmatter,
  validate: ValidateFunction<Keys>,
  isCriticalKey: (key: string) => boolean,
): ValidatedFrontmatter<Keys> {
  const keys = normalizeValue(frontmatter.data, '') as Record<string, unknown>;
  validate(keys);
  const firstPerValue = new Map(
    validate.errors?.toReversed().map((error) => [error.instancePath || error.message, error]),
  );
  const problems = [...firstPerValue.values()].map((error): Problem => {
    const [, ...path] = error.instancePath.split('/').map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
    const parent = path.slice(0, -1).reduce((value, name) => (value?.[name] ?? {}) as typeof keys, keys);
    const name = path.at(-1) ?? '';
    const problem = describeError(error, path.filter((part) => !/^\d+$/.test(part)).join('.'), parent[name]);
    if (error.keyword === 'type') delete parent[name];
    if (error.keyword === 'minimum' || error.keyword === 'maximum') parent[name] = error.params.limit;
    const severity = error.keyword === 'type' && isCriticalKey(path[0] ?? '') ? 'error' : 'warning';
    return { ...problem, severity, line: frontmatter.lineOf(path) };
  });
  return { keys: keys as Partial<Keys>, problems };
}

// An empty key is an absent one. Scalars become text first, since ajv would otherwise turn `true` into the number 1.
function normalizeValue(value: unknown, path: string): unknown {
  if (Array.isArray(value))
    return value.filter((entry) => entry !== null).map((entry) => normalizeValue(entry, `${path}[]`));
  if (typeof value === 'object') {
    const entries = Object.entries(value as object).filter(([, entry]) => entry !== null && entry !== '');
    const mapping = Object.fromEntries(
      entries.map(([name, entry]) => [name, normalizeValue(entry, `${path}.${name}`)]),
    );
    return MAPPING_LISTS.has(path) ? [mapping] : mapping;
  }
  const text = String(value);
  if (COMMA_LISTS.has(path)) return text.split(',').flatMap((entry) => entry.trim() || []);
  return CASE_INSENSITIVE_KEYS.has(path) ? text.trim().toLowerCase() : text;
}

type Description = Pick<Problem, 'rule' | 'message' | 'remedy'>;

function describeError({ keyword, params }: ErrorObject, key: string, value: unknown): Description {
  const received = JSON.stringify(value)?.slice(0, 80);
  switch (keyword) {
    case 'type': {
      const types = String(params.type).split(',');
      const expected = types.map((type) => TYPE_NAMES[type]).join(' or ');
      const remedy = params.type === 'string' ? 'Put the text in single quotes.' : `Write ${expected}.`;
      return { rule: 'wrong-type', message: `\`${key}\` needs ${expected}, not ${received}`, remedy };
    }
    case 'enum': {
      const suggestion = findClosestMatch(String(value), params.allowedValues);
      const effect = key === 'status' ? ', so it never fires' : key === 'action' ? ', so it only advises' : '';
      const remedy = suggestion ? `Did you mean \`${suggestion}\`?` : `Use one of: ${params.allowedValues.join(', ')}.`;
      return { rule: 'unknown-value', message: `Unknown \`${key}\` ${received}${effect}`, remedy };
    }
    case 'minimum':
    case 'maximum': {
      const remedy = `Use a value ${params.comparison} ${params.limit}.`;
      return { rule: 'out-of-range', message: `\`${key}\` is ${received}, and is read as ${params.limit}`, remedy };
    }
    case 'required':
      return {
        rule: 'missing-key',
        message: `There is no \`${params.missingProperty}\`, which hosts need to list it`,
        remedy: `Add \`${params.missingProperty}:\` to the frontmatter.`,
      };
    case 'maxLength':
      return {
        rule: 'too-long',
        message: `\`${key}\` is over ${params.limit} characters, which some hosts refuse`,
        remedy: 'Shorten it.',
      };
    default:
      return {
        rule: 'bad-name',
        message: `\`${key}\` ${received} is refused by some hosts`,
        remedy: 'Use lower-case letters, digits and single hyphens.',
      };
  }
}
