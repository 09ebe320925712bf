import type { Problem } from '../../format/diagnostic.ts';
import type { Triggers } from '../../format/item.ts';
import type { KeyPath } from '../../format/lenient-yaml.ts';
import { compileRegex } from '../../format/regex.ts';
import { getExceptionSyntax, listConditions } from '../../match/conditions/index.ts';
import { listWhenRegexes } from '../../match/conditions/when.ts';
import type { Subject } from '../rule.ts';

export function* checkRegexSyntax({ item, frontmatter }: Subject): Iterable<Problem> {
  for (const [path, pattern] of listRegexes(item.match)) {
    const syntaxError = getRegexError(pattern);
    if (syntaxError)
      yield { rule: 'bad-regex', severity: 'error', line: frontmatter.lineOf(['match', ...path]), ...syntaxError };
  }
  for (const pattern of listWhenRegexes(item.when)) {
    const syntaxError = getRegexError(pattern);
    if (syntaxError)
      yield { rule: 'bad-regex', severity: 'error', line: frontmatter.lineOf(['when', 'file']), ...syntaxError };
  }
}

/** Yields each regular expression of a lesson, with its key path under `match`. */
export function* listRegexes({ patterns = [], errors = [], calls = [] }: Triggers): Iterable<[KeyPath, string]> {
  for (const [index, pattern] of patterns.entries()) yield [['patterns', index], pattern];
  for (const [index, pattern] of errors.entries()) yield [['errors', index], pattern];
  for (const [index, rule] of calls.entries()) {
    const conditions = listConditions(rule);
    for (const { key, regexes } of conditions) for (const pattern of regexes) yield [['calls', index, key], pattern];
    if (getExceptionSyntax(conditions) !== 'regex') continue;
    for (const [position, pattern] of (rule.unless ?? []).entries())
      yield [['calls', index, 'unless', position], pattern];
  }
}

function getRegexError(pattern: string): Pick<Problem, 'message' | 'remedy'> | undefined {
  if (/[^\P{Cc}\t\n\r]/u.test(pattern)) {
    return {
      message: 'The pattern holds a control character: in double quotes, YAML turns \\b into a backspace',
      remedy: 'Use single quotes.',
    };
  }
  try {
    compileRegex(pattern);
    return undefined;
  } catch (error) {
    const remedy =
      'Write a JavaScript regular expression, with a backslash before each symbol that is meant literally.';
    return { message: (error as Error).message, remedy };
  }
}
