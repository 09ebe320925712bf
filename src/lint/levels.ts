// A registry's severity overrides for lint rules.
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import registrySchema from '../../schemas/registry.schema.json' with { type: 'json' };
import { findExceededConfigLimit } from '../format/config-limits.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { LessonsError } from '../format/errors.ts';
import type { RegistryConfig } from '../format/generated/registry.ts';
import validateRegistry from '../format/generated/registry.validate.cjs';
import { findClosestMatch } from '../format/suggest.ts';
import { diagnoseParseFailure } from '../home/read-file.ts';

export { REGISTRY_CONFIG } from '../format/layout.ts';

export type Levels = NonNullable<RegistryConfig['rules']>;

/** These rules report only errors that make an item unusable, so they cannot be overridden. */
const FIXED_RULES = [
  'bad-regex',
  'encoding',
  'frontmatter',
  'invalid-condition',
  'too-large',
  'unknown-key',
  'unreadable',
  'unsafe-path',
];

const RULES_HINT = 'It looks like this: { "rules": { "long-lesson": "off", "broad-trigger": "error" } }';
const INCLUDES_HINT =
  'An include has a "name", a "source" and a full "commit" id. `lessons include SOURCE` writes one.';

export function parseLevels(text: string, file: string): Levels {
  return parseRegistryConfig(text, file).rules ?? {};
}

/** With `key`, validates and returns only that key. */
export function parseRegistryConfig(text: string, file: string, key?: keyof RegistryConfig): RegistryConfig {
  const createConfigError = (reason: string, hint = RULES_HINT): LessonsError =>
    new LessonsError('bad-config', `${file} ${reason}`, { hint });
  const exceededLimit = findExceededConfigLimit(text);
  if (exceededLimit) throw createConfigError(exceededLimit);
  const errors: ParseError[] = [];
  const parsed = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  // `readRevocations` checks `revoked`, and reports each error with its line.
  if (typeof parsed === 'object') delete parsed.revoked;
  // A misspelling of `key` is kept, so that it is an error instead of an empty value.
  const isSelected = ([name]: [string, unknown]): boolean => findClosestMatch(name, [key ?? '']) !== undefined;
  const config: unknown =
    key && !Array.isArray(parsed) ? Object.fromEntries(Object.entries(parsed).filter(isSelected)) : parsed;
  if (errors[0])
    throw createConfigError(
      diagnoseParseFailure(text)?.reason ?? `is not JSON: ${printParseErrorCode(errors[0].error)}`,
    );
  if (validateRegistry(config)) return config;

  const [{ instancePath = '', message = '', params = {}, propertyName: rule = undefined } = {}] =
    validateRegistry.errors ?? [];
  if (rule === undefined) {
    const detail = Object.values(params).flat().join(', ');
    const hint = instancePath.startsWith('/includes') ? INCLUDES_HINT : RULES_HINT;
    throw createConfigError(`is not valid: ${instancePath.slice(1) || 'it'} ${message} (${detail})`, hint);
  }
  if (FIXED_RULES.includes(rule))
    throw createConfigError(`cannot set "${rule}": an item that breaks this rule is unusable`);
  const suggestion = findClosestMatch(rule, registrySchema.properties.rules.propertyNames.enum);
  throw createConfigError(`names an unknown rule, "${rule}"${suggestion ? `: did you mean "${suggestion}"?` : ''}`);
}

export function applyLevel(diagnostic: Diagnostic, levels: Levels): Diagnostic[] {
  const severity = levels[diagnostic.rule] ?? diagnostic.severity;
  return severity === 'off' ? [] : [{ ...diagnostic, severity }];
}
