import type { InferredOptionTypes, Options } from 'yargs';
import type { Output } from './output.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, attention: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

export interface Command<Declared extends Record<string, Options> = Record<string, Options>> {
  options?: Declared;
  /** The accepted number of positional arguments. */
  argumentRange: [min: number, max: number];
  /** Treats an unknown option such as `-u` as a positional argument or an option's value. */
  acceptsFreeText?: boolean;
  examples: [command: string, description: string][];
  /** Resolves to the exit status, or to undefined for `EXIT.done`. */
  run(
    args: InferredOptionTypes<Declared> & { words: string[] },
    out: Output,
    table: CommandTable,
  ): Promise<ExitStatus | undefined>;
}

/** A command's entry in the overview. `load` imports its implementation. */
export interface ListedCommand {
  group: string;
  usage: string;
  summary: string;
  load(): Promise<{ default: Command }>;
}

export type CommandTable = Record<string, ListedCommand>;

export function defineCommand<const Declared extends Record<string, Options>>(command: Command<Declared>): Command {
  return command as unknown as Command;
}
