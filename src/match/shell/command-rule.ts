import { expandAlternatives } from '../../format/alternatives.ts';
import { pickStrongestResult, type TriggerResult } from '../trigger-result.ts';
import { type Arguments, type Flag, readArguments } from './arguments.ts';
import type { ShellLine } from './line.ts';
import { getProgramName, getValueOptions } from './options.ts';
import type { SimpleCommand } from './parse.ts';
import { splitTokens } from './tokens.ts';

/** A rule has the syntax of a command. */
type Rule = Arguments;
type Exception = [source: string, rule: Rule];

type ParsedRule = { rule: Rule; tokens: RuleTokens };

/** By source text. `test --against` evaluates the same rule on many commands. */
const parsedRules = new Map<string, ParsedRule[]>();

function readRules(source: string): ParsedRule[] {
  const rules =
    parsedRules.get(source) ??
    expandAlternatives(source)
      .map((words) => readArguments(words, true))
      .map((rule) => ({ rule, tokens: getRequiredTokens(rule) }));
  parsedRules.set(source, rules);
  return rules;
}

const getPlainWords = ({ program, positionals }: Arguments): string[] => [
  program,
  ...positionals.map(({ text }) => text),
];

/** A line that lacks one of these tokens cannot match the rule, and need not be parsed. */
type RuleTokens = Record<'plain' | 'flags', string[]>;

function getRequiredTokens(rule: Rule): RuleTokens {
  const longFlags = rule.flags.map(({ name }) => name).filter((name) => name.length > 2);
  return { plain: splitTokens(getPlainWords(rule).join(' ')), flags: splitTokens(longFlags.join(' ')) };
}

/** Returns the tokens of each plain command that `sources` stand for. */
export const getCommandTokens = (sources: string[]): RuleTokens[] =>
  sources.flatMap(readRules).map(({ tokens }) => tokens);

export interface CommandMatch extends TriggerResult {
  command: SimpleCommand;
  /** The number of leading positional arguments that the rule names. */
  subcommandCount?: number;
  /** The operands that met a `path` condition. */
  operands?: string[];
}

type CommandResult = TriggerResult & { commands?: CommandMatch[] };

/** Matches any of `sources`. `commands` has the simple commands that matched. */
export async function matchCommand(
  sources: string[],
  unless: string[],
  line: ShellLine,
  explaining: boolean,
): Promise<CommandResult | undefined> {
  if (!line.source) return undefined;
  const candidates = sources.flatMap(readRules).filter(({ tokens }) => line.hasTokens(tokens.plain));
  const results = await Promise.all(candidates.map((rule) => matchRule(rule, unless, line, explaining)));
  const best = pickStrongestResult(results);
  return best && !best.mismatchReason
    ? { ...best, commands: results.flatMap((result) => result?.commands ?? []) }
    : best;
}

async function matchRule(
  { rule, tokens }: ParsedRule,
  unless: string[],
  line: ShellLine,
  explaining: boolean,
): Promise<CommandResult | undefined> {
  const hasFlagTokens = line.hasTokens(tokens.flags);
  if (!(hasFlagTokens || explaining)) return undefined;
  const exceptions = unless
    .filter((text) => text.trim())
    .flatMap(expandAlternatives)
    .map((words): Exception => [words.join(' '), readException(rule, words)]);
  const results = (await line.getCommands())
    .filter(({ program }) => program === rule.program)
    .flatMap((command) => {
      const result = evaluateCommandRule(rule, exceptions, command);
      return result ? [{ ...result, command }] : [];
    });
  const best = pickStrongestResult(results);
  if (best?.mismatchReason) return best;
  if (best)
    return hasFlagTokens ? { ...best, commands: results.filter((result) => !result.mismatchReason) } : undefined;
  const text = getPlainWords(rule).join(' ');
  return line.source.includes(text)
    ? { text, mismatchReason: 'it is only in an argument, a comment or a here-document' }
    : undefined;
}

/** Appends an `unless` entry to the rule. Its flags go before any `--` of the rule. */
function readException({ words }: Rule, added: string[]): Rule {
  const end = words.indexOf('--');
  const all = end >= 0 && added[0]?.startsWith('-') ? words.toSpliced(end, 0, ...added) : [...words, ...added];
  return readArguments(all, true);
}

function evaluateCommandRule(
  rule: Rule,
  exceptions: Exception[],
  fullCommand: SimpleCommand,
): Omit<CommandMatch, 'command'> | undefined {
  const command = dropWrappedFlags(rule, fullCommand);
  const prefix = matchPositionals(rule, command);
  if (!prefix) return undefined;
  const text = fullCommand.words.join(' ');
  const missing = findMissingFlag(rule, command);
  if (missing) return { text, mismatchReason: `it lacks ${[missing.name, missing.value].join(' ').trim()}` };
  for (const [source, exception] of exceptions) {
    const visible = dropWrappedFlags(exception, fullCommand);
    if (matchPositionals(exception, visible) && !findMissingFlag(exception, visible))
      return { text, mismatchReason: `\`unless\` has ${source}` };
  }
  const next = command.positionals[prefix.length]?.text ?? '';
  const wordCouldExcept = exceptions.some(([, { positionals }]) => positionals.length > rule.positionals.length);
  const hasHelpFlag = ({ flags }: Arguments): boolean => flags.some(({ name }) => name === '--help');
  const ambiguityReason =
    fullCommand.ambiguityReason ??
    prefix.ambiguityReason ??
    (wordCouldExcept && /^\$(?:\w+|\{\w+\}|[@*])$/.test(next) ? `${next} might be a word of \`unless\`` : undefined) ??
    (hasHelpFlag(command) && !hasHelpFlag(rule) ? 'it only asks for help' : undefined);
  return { text, ambiguityReason, subcommandCount: prefix.length };
}

/** Drops the flags of a wrapped command: the `-i` of `sudo sed -i` counts only if `rule` also names `sed`. */
function dropWrappedFlags(rule: Rule, command: SimpleCommand): Arguments {
  const { innerIndex = Infinity, words } = command;
  const inner = words[innerIndex];
  if (inner === undefined || rule.words.some((word) => getProgramName(word) === getProgramName(inner))) return command;
  return { ...command, flags: command.flags.filter(({ index }) => index <= innerIndex) };
}

/** Matches the rule's positionals against the command's leading positionals. `length` is the number consumed. */
function matchPositionals(
  rule: Rule,
  { program, positionals }: Arguments,
): { length: number; ambiguityReason?: string } | undefined {
  const optionsKnown = getValueOptions(program) !== undefined;
  let length = 0;
  let ambiguityReason: string | undefined;
  for (const { text, precedingFlag } of rule.positionals) {
    if (positionals[length]?.text !== text) {
      // In the rule `find -name x`, the word is the flag's value, at any position.
      if (precedingFlag && positionals.some((word) => word.text === text && word.precedingFlag === precedingFlag))
        continue;
      while (!optionsKnown && positionals[length]?.precedingFlag && positionals[length]?.text !== text) {
        ambiguityReason = `${positionals[length]?.precedingFlag} might not take a value`;
        length++;
      }
      if (positionals[length]?.text !== text) return undefined;
    }
    length++;
  }
  return { length, ambiguityReason };
}

/** A flag that the rule repeats, as in `-ff`, must occur as many times. */
function findMissingFlag(rule: Rule, { flags, words }: Arguments): Flag | undefined {
  const unused = new Set(flags);
  const getFlagValue = ({ value, index }: Flag): string | undefined => value ?? words[index + 1];
  return rule.flags.find(({ name, value }) => {
    const found = flags.find(
      (flag) => unused.has(flag) && flag.name === name && (value === undefined || getFlagValue(flag) === value),
    );
    return !(found && unused.delete(found));
  });
}
