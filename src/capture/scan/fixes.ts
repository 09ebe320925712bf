// Determines whether a successful command corrects a failed one.
import { escapeRegex } from '../../match/phrases.ts';
import { getProgramFamily } from '../../match/shell/options.ts';
import { findMainCommands, getCommandPrefix, type SimpleCommand } from '../triggers/commands.ts';
import { computeWordOverlap, formatInlineCode } from '../words.ts';
import type { Diagnosis } from './failures.ts';

export interface FailedCall extends Diagnosis {
  command: string;
  output: string;
  offset: number;
  /** The later calls, with '' for those that failed. */
  laterCommands: string[];
  filesChanged: boolean;
  /** Caches the parsed `command`. */
  parsedCommands?: SimpleCommand[];
}

export interface Fix {
  /** The program that failed, with its subcommand. */
  prefix: string;
  solution: string;
  gist: string;
  /** The command to fire on. Without one, the lesson fires on the error. */
  trigger?: string;
  unless?: string[];
}

type FixFinder = (
  failed: SimpleCommand,
  succeeded: SimpleCommand,
  failure: FailedCall,
  line: string,
) => Omit<Fix, 'prefix'> | undefined;

/** These often fail during exploration, and a retry with other operands is not a correction. */
const INSPECTION_PROGRAMS = new Set(
  'grep rg ls cat find head tail nl which test [ diff file stat wc echo cd rm sed awk'.split(' '),
);
const SETUP_COMMAND =
  /\b(?:(?:pip[\d.]*|npm|pnpm|yarn|bun|uv|poetry|bundle|conda|apt(?:-get)?|brew) (?:install|ci|sync|add)\b|chmod \+x|(?:npm|pnpm) run build|nvm use|git config|git submodule update)[^&|;\n]*/;
const ENVIRONMENT_SETTING =
  /(?<=^| )(?:[A-Z][A-Z_\d]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s;]+)|(?:source|\.) \S*activate\b|conda activate \S+)/g;

const getOperands = ({ positionals }: SimpleCommand): string[] => positionals.map(({ text }) => text);
const isSameOperation = (a: SimpleCommand, b: SimpleCommand): boolean =>
  getCommandPrefix(a) === getCommandPrefix(b) &&
  getOperands(a).every((word) => b.words.includes(word)) &&
  (getOperands(a).length > 0 || getOperands(b).length === 0);
const subtractFlags = (a: SimpleCommand, b: SimpleCommand): string[] =>
  [...new Set(a.flags.map(({ name }) => name))].filter((name) => !b.flags.some((flag) => flag.name === name));

/** Rejoins short flags that were one word, because `-Wall` and `-O2` are single options. */
function restoreFlagClusters(names: string[], { flags }: SimpleCommand): string[] {
  const clusters = names.map((name) => {
    const { index } = flags.find((flag) => flag.name === name) ?? {};
    const word = flags.filter((flag) => flag.index === index).map((flag) => flag.name);
    return word.every((other) => names.includes(other)) ? `-${word.map((other) => other.slice(1)).join('')}` : name;
  });
  return [...new Set(clusters)];
}

const findEnvironmentFix: FixFinder = (failed, succeeded, { command }, line) => {
  const prefix = line.slice(
    0,
    Math.max(0, line.search(new RegExp(`(?<!\\S)${escapeRegex(succeeded.words[0] ?? '')}(?!\\S)`))),
  );
  const added = (prefix.match(ENVIRONMENT_SETTING) ?? []).filter((setting) => !command.includes(setting));
  if (added.length === 0 || !isSameOperation(failed, succeeded)) return undefined;
  return {
    solution: `Run ${formatInlineCode(getCommandPrefix(failed))} with ${added.map(formatInlineCode).join(' and ')}.`,
    gist: added.map((text) => text.split('=')[0]).join(' '),
  };
};

const findFlagFix: FixFinder = (failed, succeeded, { message, cause }) => {
  const prefix = getCommandPrefix(failed);
  if (prefix !== getCommandPrefix(succeeded) || succeeded.words.some((word) => /^--(?:help|version)$/.test(word)))
    return undefined;
  const added = restoreFlagClusters(subtractFlags(succeeded, failed), succeeded).filter(
    (flag) => !/^-[hcme-]$/.test(flag),
  );
  const dropped = subtractFlags(failed, succeeded);
  const rejected = dropped.filter((flag) => cause === 'setup' && message.split(/[\s'"`=]/).includes(flag)).join(' ');
  if (rejected) {
    const replacement = added.length > 0 ? `, and use ${formatInlineCode(added.join(' '))}` : '';
    return {
      solution: `Leave ${formatInlineCode(rejected)} out of ${formatInlineCode(prefix)}${replacement}.`,
      gist: rejected,
      trigger: `${prefix} ${rejected}`,
    };
  }
  // Additional operands make it a different operation, such as a test run filtered to the passing tests.
  const isNarrowed = cause === 'unknown' && !isSameOperation(succeeded, failed);
  if (added.length === 0 || dropped.length > 0 || isNarrowed || !isSameOperation(failed, succeeded)) return undefined;
  return {
    solution: `Add ${formatInlineCode(added.join(' '))} to ${formatInlineCode(prefix)}.`,
    gist: added.join(' '),
    trigger: prefix,
    unless: added,
  };
};

const findProgramFix: FixFinder = (failed, succeeded, { cause, message }) => {
  const [before, after] = [failed.words, succeeded.words];
  const isWrapped = after.join(' ').endsWith(` ${before.join(' ')}`);
  if (before[0] === after[0] && getCommandPrefix(failed) === getCommandPrefix(succeeded)) return undefined;
  const sharedIndex = after.findIndex(
    (word, at) => at > 0 && getOperands(failed).includes(word) && after[at - 1] !== '-m',
  );
  const hasSameOperands =
    sharedIndex > 0 &&
    sharedIndex <= 3 &&
    computeWordOverlap(new Set(getOperands(failed)), new Set(getOperands(succeeded))) >= 0.5;
  const isSibling =
    cause === 'missing' &&
    getProgramFamily(failed.program) === getProgramFamily(succeeded.program) &&
    failed.program !== succeeded.program &&
    message.includes('not found');
  if (!isWrapped && !isSibling && !(cause !== 'unknown' && hasSameOperands)) return undefined;
  const replacement = after.slice(0, isWrapped ? after.length - before.length + 1 : Math.max(sharedIndex, 1)).join(' ');
  const replaced = before
    .slice(0, isWrapped || sharedIndex < 0 ? 1 : before.indexOf(after[sharedIndex] ?? '', 1))
    .join(' ');
  if (replacement === replaced) return undefined;
  // A rule on the command would also fire on a correction that wraps it.
  const isMissing =
    /not found|not recognized/.test(message) && !after.includes(failed.program) && failed.program !== succeeded.program;
  return {
    solution: `Use ${formatInlineCode(replacement)} instead of ${formatInlineCode(replaced)}.`,
    gist: replacement,
    trigger: isMissing ? failed.program : undefined,
  };
};

const findSetupFix: FixFinder = (failed, succeeded, { cause, laterCommands }, line) => {
  if (cause === 'unknown' || SETUP_COMMAND.test(failed.words.join(' ')) || !isSameOperation(failed, succeeded))
    return undefined;
  const step = SETUP_COMMAND.exec([...laterCommands, line].join('\n'))?.[0]
    .replace(/ \d?>.*/, '')
    .trim();
  return step ? { solution: `Run ${formatInlineCode(step)} first.`, gist: 'first' } : undefined;
};

/** Every correction keeps the program or an operand, so most lines need not be parsed. */
function mayRepeat(failed: SimpleCommand, line: string): boolean {
  return [getProgramFamily(failed.program), ...getOperands(failed)].some((word) => line.includes(word));
}

export function findFix(failure: FailedCall, line: string): Fix | undefined {
  const { cause, message, filesChanged } = failure;
  if (cause === 'code' || !message || (filesChanged && cause !== 'missing')) return undefined;
  const parseOperations = (text: string): SimpleCommand[] =>
    findMainCommands(text).filter(({ words }) => !INSPECTION_PROGRAMS.has(words[0] ?? ''));
  failure.parsedCommands ??= parseOperations(failure.command);
  const { parsedCommands } = failure;
  const mentioned = parsedCommands.filter(({ program }) => message.includes(program));
  const successes = parsedCommands.some((failed) => mayRepeat(failed, line)) ? parseOperations(line) : [];
  for (const find of [findEnvironmentFix, findFlagFix, findProgramFix, findSetupFix]) {
    for (const failed of mentioned.length > 0 ? mentioned : parsedCommands) {
      const fix = successes.map((succeeded) => find(failed, succeeded, failure, line)).find(Boolean);
      if (fix) return { ...fix, prefix: getCommandPrefix(failed) };
    }
  }
  return undefined;
}
