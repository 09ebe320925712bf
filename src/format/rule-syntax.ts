// Finds the mistakes in the text of a command, glob or regex that would change what a rule matches.
import { countVariants, hasUnspacedPipe, MAX_COMMAND_VARIANTS } from './alternatives.ts';
import type { Problem } from './diagnostic.ts';
import { limits } from './limits.ts';
import { QUOTED_TEXT } from './typography.ts';

export type RuleError = Pick<Problem, 'rule' | 'message' | 'remedy'> & { key: string };
export type SyntaxCheck = [pattern: Pick<RegExp, 'test'>, cause: string, remedy: string];

/** Applied to the text outside straight quotes. */
const WORD_CHECKS: SyntaxCheck[] = [
  [/[–—‒―]/, 'a typographic dash', 'Write - or --. If the dash is literal, put its word in straight quotes.'],
  [/[“”„‘’‚]/, 'an unpaired typographic quote', 'Use straight quotes.'],
];
const PIPE_REMEDY = 'Write alternatives as one word (-f|--force). To match a pipeline, use `regex`.';
const ALTERNATIVE_CHECKS: SyntaxCheck[] = [
  [/(?:^|[\s|])\||\|(?:[\s&]|$)/, 'a pipe or an empty alternative', PIPE_REMEDY],
  [
    { test: (text) => countVariants(text) > MAX_COMMAND_VARIANTS },
    `more than ${MAX_COMMAND_VARIANTS} combinations of alternatives`,
    'Split it into several list entries.',
  ],
];
const LENGTH_CHECK: SyntaxCheck = [
  { test: (text) => text.length > limits.commandLength },
  `over ${limits.commandLength} characters`,
  'Split it into several list entries, or use `args`.',
];
export const COMMAND_CHECKS: SyntaxCheck[] = [
  LENGTH_CHECK,
  ...WORD_CHECKS,
  [/\s(?:\|\|?|&&?|\d?>>?|<)\s|&&|[^\\];\s/, 'a shell operator', 'Write one simple command, or use `regex`.'],
  ...ALTERNATIVE_CHECKS,
  [{ test: hasUnspacedPipe }, 'a pipeline', 'To match a pipeline, use `regex`. For alternatives, write a YAML list.'],
  [/^\w+=/, 'a variable assignment', 'Start with the program, or use `regex`.'],
  [/^-/, 'a flag in place of the program', 'Start with the program, or use `regex`.'],
  [/,\s/, 'a comma-separated list', 'Write a YAML list.'],
];
export const EXCEPTION_CHECKS: SyntaxCheck[] = [
  LENGTH_CHECK,
  ...WORD_CHECKS,
  ...ALTERNATIVE_CHECKS,
  [/^[\w-]+(?:,[\w-]+)+$/, 'a comma with no space after it', 'Write a list. If the comma is literal, quote the word.'],
];
export const PATH_CHECKS: SyntaxCheck[] = [
  [{ test: isNestedTooDeeply }, `over ${limits.globDepth} levels of brackets`, 'Write a list of simpler globs.'],
  [/^[“”„‘’‚]|[“”‘’]$/, 'an unpaired typographic quote', 'Use straight quotes.'],
  [/\w[–—\u2010\u2011]\w/, 'a typographic dash', 'Write -. If the dash is literal, put it in square brackets.'],
  [/^[^{]*,\s/, 'a comma-separated list', 'Write {a,b}, or a YAML list. A literal comma is [,].'],
  [/^\.\.\/./, 'a glob that leaves the project', 'Write an absolute path, or start with ~/.'],
];
/** A list matches if any entry does, so a negated entry would add everything else instead of excluding. */
const NEGATION_CHECK: SyntaxCheck = [
  /^!(?!\()/,
  'a negated entry in a list',
  "Write one negated glob, such as '!{a,b}'. To exclude files from a `path`, use `unless`.",
];
export const ARGS_EXCEPTION_CHECKS: SyntaxCheck[] = [
  [
    /^\/.+\/i$|^\(\?i\)|^\^|\\[bdsw]/,
    'a regular expression, but beside `command` it takes flags or words',
    'Put the exception in `args`, as a negative lookahead: (?!…).',
  ],
  ...EXCEPTION_CHECKS,
];
export const REGEX_CHECKS: SyntaxCheck[] = [
  [/^[“„‘‚].*[”“’‘]$/s, 'typographic quotes around it', 'Use straight quotes. A literal one goes in square brackets.'],
  [/\w\xa0\w/, 'a no-break space', 'Write a space, or \\xa0 if it is literal.'],
];
export const SHELL_REGEX_CHECKS: SyntaxCheck[] = [
  ...REGEX_CHECKS,
  [/(?:^|\s|\\s[+*]?|\.\*)[–—\u2011\u2212]+\w/, 'a typographic dash', 'Write - or --. A literal dash is [—].'],
  [/^\$\s/, 'a leading shell prompt', 'Remove the $.'],
];
export const LIST_CHECK: SyntaxCheck = [/,\s/, 'a comma-separated list', 'Write a YAML list, even for one entry.'];
export const TOOL_CHECK: SyntaxCheck = [/[,|]/, 'several names', 'Write one rule for each tool.'];

function isNestedTooDeeply(glob: string): boolean {
  let depth = 0;
  for (const [token] of glob.matchAll(/\\.|[([{}\])]/gs)) {
    if ('([{'.includes(token) && ++depth > limits.globDepth) return true;
    if (')]}'.includes(token) && depth > 0) depth--;
  }
  return false;
}

/** Checks the strings in `value`, for a key outside a call rule. */
export function findSyntaxErrors(key: string, value: unknown, syntax: 'glob' | 'regex' | 'command'): RuleError[] {
  return applyChecks(key, value, { glob: PATH_CHECKS, regex: REGEX_CHECKS, command: COMMAND_CHECKS }[syntax]);
}

export function applyChecks(key: string, value: unknown, checks: SyntaxCheck[] = []): RuleError[] {
  const isShellText = [COMMAND_CHECKS, EXCEPTION_CHECKS, ARGS_EXCEPTION_CHECKS].includes(checks);
  const isGlobList = checks === PATH_CHECKS && Array.isArray(value) && value.length > 1;
  const applicableChecks = isGlobList ? [...checks, NEGATION_CHECK] : checks;
  return [value].flat().flatMap((text) => {
    if (typeof text !== 'string') return [];
    const subject = isShellText ? text.replace(QUOTED_TEXT, '""') : text;
    const [, cause, remedy] = applicableChecks.find(([pattern]) => pattern.test(subject)) ?? [];
    return cause && remedy ? [createConditionError(key, cause, remedy)] : [];
  });
}

/** Finds a typographic character that `normalizeCommand` could not replace in `shellText`. */
export function findTypographicError(shellText: string): { cause: string; remedy: string } | undefined {
  const check = WORD_CHECKS.find(([pattern]) => pattern.test(shellText.replace(QUOTED_TEXT, '""')));
  return check && { cause: check[1], remedy: check[2] };
}

export function createConditionError(key: string, cause: string, remedy: string): RuleError {
  return { rule: 'invalid-condition', key, message: `\`${key}\` has ${cause}, so the rule does not fire`, remedy };
}
