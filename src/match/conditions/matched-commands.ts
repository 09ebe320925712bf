// Shared by the conditions that must hold for the same simple command as the earlier conditions of a rule.
import type { CommandMatch } from '../shell/command-rule.ts';
import { listOperands } from '../shell/operands.ts';
import { pickStrongestResult } from '../trigger-result.ts';
import type { ConditionContext, ConditionResult } from './condition.ts';

/** Returns the commands that met the earlier conditions, or every command if none of them selects commands. */
export async function getMatchedCommands({ results, line }: ConditionContext): Promise<CommandMatch[]> {
  const matched = results.findLast(({ commands }) => commands)?.commands;
  if (matched || !line.source) return matched ?? [];
  return (await line.getCommands()).map((command) => ({
    command,
    text: command.words.join(' '),
    ambiguityReason: command.ambiguityReason,
  }));
}

/** Returns the operands of `match` that met the earlier conditions, unresolved. A remote command has none. */
export function getMatchedOperands({ command, subcommandCount, operands }: CommandMatch): string[] {
  return command.isRemote ? [] : (operands ?? listOperands(command, subcommandCount));
}

/** Returns the result of a condition that `commands` meet. If there are none, it is a near miss of `candidates`. */
export function createCommandsResult(
  commands: CommandMatch[],
  candidates: CommandMatch[],
  mismatchReason: string,
): ConditionResult | undefined {
  const best = pickStrongestResult(commands);
  if (best) return { text: best.text, ambiguityReason: best.ambiguityReason, commands };
  return candidates[0] && { text: candidates[0].text, mismatchReason };
}

export function describeOperandMismatch(candidates: CommandMatch[], expectation: string): string {
  return candidates.every(({ command }) => command.isRemote)
    ? 'the command is remote, so local paths do not apply'
    : `no operand ${expectation}`;
}
