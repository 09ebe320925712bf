// Evaluates a `when` for a tool call: at each simple command that matched, or else at the file or the call.
import type { When } from '../../format/item.ts';
import type { ConditionContext, ConditionResult } from '../conditions/condition.ts';
import type { Call } from '../observation.ts';
import { resolveCallPath, UNKNOWN } from '../paths.ts';
import type { CommandMatch } from '../shell/command-rule.ts';
import type { SimpleCommand } from '../shell/parse.ts';
import { pickStrongestResult } from '../trigger-result.ts';
import { getLastCheckout } from './checkouts.ts';
import { findWhenMismatch, type StateLocation } from './evaluate.ts';

export async function matchWhenOnCall(when: When, context: ConditionContext): Promise<ConditionResult> {
  const { call, file, line, results } = context;
  const text = results[0]?.text ?? '';
  const lineCommands = call.command ? await line.getCommands() : [];
  const candidates =
    results.findLast(({ commands }) => commands)?.commands ?? (file ? [] : findCommandsWithText(lineCommands, text));
  if (candidates.length === 0) {
    const directory = file && resolveCallPath(`${file.path}/..`, call);
    const cwd = file?.cwd ?? call.cwd;
    const unknownReason = `${cwd}${directory}`.includes(UNKNOWN)
      ? 'the line does not determine the directory'
      : undefined;
    const checkout = when.branch && getLastCheckout(lineCommands[file?.commandCount ?? 0], lineCommands);
    const location = { cwd, home: call.home, directory, unknownReason, checkout };
    return { text, mismatchReason: await findWhenMismatch(when, context, location) };
  }
  const outcomes: CommandMatch[] = [];
  for (const candidate of candidates) {
    const location = locateCommand(candidate.command, call);
    const checkout = when.branch && getLastCheckout(candidate.command, lineCommands);
    outcomes.push({ ...candidate, mismatchReason: await findWhenMismatch(when, context, { ...location, checkout }) });
  }
  const commands = outcomes.filter(({ mismatchReason }) => !mismatchReason);
  const { mismatchReason, ambiguityReason } = pickStrongestResult(outcomes) ?? {};
  return { text, mismatchReason, ambiguityReason, commands };
}

/** For a rule without `command`: the commands that contain the matched `text`, or all if it spans several. */
function findCommandsWithText(commands: SimpleCommand[], text: string): CommandMatch[] {
  const containing = commands.filter(({ words }) => words.join(' ').includes(text));
  return (containing.length > 0 ? containing : commands).map((command) => ({ text, command }));
}

function locateCommand({ program, flags, positionals, cwd, isRemote }: SimpleCommand, call: Call): StateLocation {
  const globalFlags = program === 'git' ? flags.filter(({ index }) => index < (positionals[0]?.index ?? 0)) : [];
  const repositoryFlag = globalFlags.find(({ name }) => name === '--git-dir' || name === '--work-tree');
  const unknownReason = cwd.includes(UNKNOWN)
    ? 'the line does not determine the working directory'
    : repositoryFlag && `the repository depends on ${repositoryFlag.name}`;
  return { cwd: call.cwd && cwd, home: call.home, isRemote, unknownReason };
}
