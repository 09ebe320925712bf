// Determines which arguments of a command name files, and which of those files it writes.
import { MAX_PATH_LENGTH } from '../paths.ts';
import type { Arguments } from './arguments.ts';
import { type ExpandedCommand, getFlagField } from './expansion.ts';

/** The first positional argument of these programs is a script or a pattern, unless an option gives it. */
const SCRIPT_PROGRAMS = ['sed', 'gsed', 'awk', 'grep', 'rg'];
const SCRIPT_OPTIONS = ['-e', '-f', '--expression', '--regexp', '--file'];

const hasFlag = ({ flags }: Arguments, names: string[]): boolean => flags.some(({ name }) => names.includes(name));

/** Returns the expanded, unresolved operands. The first `subcommandCount` positional arguments are not operands. */
export function listOperands(command: ExpandedCommand, subcommandCount = 0): string[] {
  const { program, positionals, expansions, words } = command;
  if (program === 'find') {
    const end = [...words, '!'].findIndex((word, index) => index > 0 && /^(?:-(?![HLPE]$)|[(!])/.test(word));
    const roots = positionals
      .filter(({ index }) => index < end)
      .flatMap(({ index }) => expansions[index]?.fields ?? []);
    return roots.length > 0 ? roots : ['.'];
  }
  const hasScript = SCRIPT_PROGRAMS.includes(program) && !hasFlag(command, SCRIPT_OPTIONS);
  const fields = positionals
    // BSD sed takes an empty backup suffix as a separate word.
    .filter(({ text }, index) => text !== '' || index < subcommandCount)
    .slice(Math.max(subcommandCount, hasScript ? 1 : 0))
    .flatMap(({ index }) => expansions[index]?.fields ?? []);
  if (program === 'dd') return fields.filter((field) => field.startsWith('of=')).map((field) => field.slice(3));
  const remotePattern = program === 'scp' || program === 'rsync' ? /^[^/]{2,}:/ : /^\w+:\/\//;
  return [...fields.filter((field) => !remotePattern.test(field)), ...listTargetDirectories(command)];
}

function listTargetDirectories(command: ExpandedCommand): string[] {
  if (command.program !== 'cp' && command.program !== 'mv') return [];
  const flag = command.flags.find(({ name }) => name === '-t' || name === '--target-directory');
  return flag ? [`${getFlagField(command, flag)}/`] : [];
}

/** Returns the unresolved paths that `tee`, `sed -i`, `cp` or `mv` writes. */
export function listWrittenOperands(command: ExpandedCommand): string[] {
  const { program } = command;
  if (program === 'tee') return listOperands(command);
  if (program === 'sed' || program === 'gsed')
    return hasFlag(command, ['-i', '--in-place']) ? listOperands(command) : [];
  if (program !== 'cp' && program !== 'mv') return [];
  const sources = listOperands(command);
  const target = sources.pop();
  if (target === undefined || sources.length === 0) return [];
  // PATH_MAX: a longer target is invalid, and copying it for each source would take quadratic time.
  if (target.length > MAX_PATH_LENGTH) return [];
  const entries = sources.map((source) => `${target}/${source.split('/').findLast(Boolean)}`);
  if (sources.length > 1 || /(?:^|\/)\.{0,2}$/.test(target)) return entries;
  // The file system is not read, so a target without an extension may be a file or a directory.
  return /[^/]\.\w+$/.test(target) || hasFlag(command, ['-T']) ? [target] : [target, ...entries];
}
