// Builds a call rule from a command line. Every literal word is kept; only placeholders match other text.
import { expandAlternatives, splitAlternatives } from '../../format/alternatives.ts';
import { splitExceptions } from '../../format/call-rule.ts';
import type { CallRule } from '../../format/item.ts';
import { findSyntaxErrors, findTypographicError } from '../../format/rule-syntax.ts';
import { normalizeCommand } from '../../format/typography.ts';
import { escapeRegex } from '../../match/phrases.ts';
import { parseSimpleCommands } from '../../match/shell/parse.ts';
import { createBadLessonError, type LessonInput } from '../lesson-input.ts';
import {
  createLineRegex,
  createWordsRegex,
  isOperator,
  splitShellTokens,
  stripComments,
  WILDCARD,
} from './command-regex.ts';
import { isKnownProgram } from './commands.ts';
import { SQL_STATEMENT } from './trigger-kind.ts';

/** Matches a placeholder for a variable value. */
export const PLACEHOLDER_PATTERN = /<\w(?:[\w -]*\w)?>|\[(?:REDACTED|EMAIL)\]|(?<= )\.{3}$|…/g;

interface RuleWithExamples {
  call: CallRule;
  fires: string;
  quiet?: string[];
}

export function createCommandRule(rawTrigger: string, input: LessonInput): RuleWithExamples {
  const { solution, body, action = 'advise' } = input;
  const { line, fires, unless } = readShellInput(rawTrigger, input);
  if (hasAlternatives(line)) {
    const [words = []] = expandAlternatives(line);
    return { call: { command: line, unless }, fires: words.join(' ') };
  }
  const command = createCommandCondition(line);
  if (!command) return { call: { regex: createLineRegex(line), unless: unless?.map(createWordsRegex) }, fires };
  // A block has only the exceptions that its author gave.
  const fix = action === 'block' ? '' : (solution ?? body ?? '');
  const exceptions = unless ?? findRecommendedFlags(command, fix).filter((flags) => !line.includes(` ${flags}`));
  if (exceptions.length === 0) return { call: { command }, fires };
  const quiet = exceptions.map((exception) => `${command} ${exception}`);
  return { call: { command, unless: exceptions }, fires, quiet };
}

/** A rule for text that occurs in a command's arguments, such as an SQL statement or a flag of any program. */
export function createArgumentRule(rawTrigger: string, input: LessonInput): RuleWithExamples {
  const { line, fires, unless } = readShellInput(rawTrigger, input);
  // SQL often arrives on standard input, which only `args` sees.
  const isSql = SQL_STATEMENT.test(line);
  const toRegex = (words: string): string => (isSql ? `/${createWordsRegex(words)}/i` : createWordsRegex(words));
  return {
    call: { [isSql ? 'args' : 'regex']: toRegex(line), unless: unless?.map(toRegex) },
    fires: `example ${fires}`,
  };
}

/** `line` has `WILDCARD` for each placeholder, and `fires` a sample value. */
function readShellInput(
  rawTrigger: string,
  { unless, action = 'advise' }: LessonInput,
): { line: string; fires: string; unless?: string[] } {
  const text = normalizeCommand(stripComments(rawTrigger));
  const exceptions = unless?.flatMap(splitExceptions);
  for (const value of [text, ...(exceptions ?? [])]) {
    const error = findTypographicError(value);
    if (error) throw createBadLessonError(`"${value}" has ${error.cause}`, error.remedy);
  }
  if (action !== 'advise' && /\[(?:REDACTED|EMAIL)\]/.test(text))
    throw createBadLessonError(
      `The trigger "${text}" has a redacted value`,
      'Give the value, or <name> to match any value.',
    );
  const line = text.replace(PLACEHOLDER_PATTERN, WILDCARD).replace(/(?<=\s)URL(?!\S)/g, WILDCARD);
  if (splitShellTokens(line)[0]?.replaceAll(WILDCARD, '') === '' || !/\w/.test(line))
    throw createBadLessonError(`"${rawTrigger}" is not a command`, 'For a phrase, put `keyword:` in front of it.');
  return { line, fires: line.replaceAll(WILDCARD, 'example'), unless: exceptions };
}

/** Returns true if each `|` in `line` separates alternatives, as in `git push -f|--force`, and not a pipeline. */
function hasAlternatives(line: string): boolean {
  if (!/^[\w\s|=./:@-]+$/.test(line) || findSyntaxErrors('command', line, 'command').length > 0) return false;
  const laterAlternatives = splitAlternatives(line).flatMap((alternatives) => alternatives.slice(1));
  // `rm` is also a subcommand, and reads no pipe.
  return laterAlternatives.length > 0 && !laterAlternatives.some((word) => word !== 'rm' && isKnownProgram(word));
}

/** Returns undefined if a `command` condition cannot express all of `line`. */
function createCommandCondition(line: string): string | undefined {
  const tokens = splitShellTokens(line);
  const words = parseSimpleCommands(line)[0]?.words ?? [];
  if (tokens.some(isOperator) || words.length !== tokens.length || words.some((word) => word.includes('$_')))
    return undefined;
  // A condition accepts any trailing operand and any value of a flag, so those placeholders can be omitted.
  const tail = words.includes(WILDCARD) ? words.slice(words.indexOf(WILDCARD)) : [];
  if (tail.some((word) => word !== WILDCARD && !word.startsWith('-'))) return undefined;
  const literalWords = words
    .filter((word) => word !== WILDCARD)
    .map((word) => word.replace(new RegExp(`^(-[\\w-]+)=${WILDCARD}$`), '$1'));
  return literalWords.some((word) => word.includes(WILDCARD)) ? undefined : literalWords.map(quoteRuleWord).join(' ');
}

/** A rule has quotes but no backslash escapes. */
function quoteRuleWord(word: string): string {
  if (word !== '' && !/[\s"'|&;<>]|,$/.test(word) && !findTypographicError(word)) return word;
  return word.replace(/[^"]+|"+/g, (part) => (part.startsWith('"') ? `'${part}'` : `"${part}"`)) || '""';
}

/** When the fix recommends the same command with a flag, following it must not fire the lesson. */
function findRecommendedFlags(command: string, fix: string): string[] {
  const mention = new RegExp(
    `\\b(?:use|run|prefer|try) \`?${escapeRegex(command)}(?: [a-z]+)?((?: --?[a-z][\\w-]*)+)`,
    'gi',
  );
  const recommendations = fix
    .split(/[.;]\s|\n/)
    .flatMap((sentence) => sentence.split(/\b(?:not|never|avoid|don['’]t|instead of|if|when)\b/i, 1));
  return [
    ...new Set(recommendations.flatMap((text) => [...text.matchAll(mention)].map(([, flags = '']) => flags.trim()))),
  ];
}
