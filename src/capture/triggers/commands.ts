// Identifies the main commands of a shell line.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getProgramFamily, getValueOptions } from '../../match/shell/options.ts';
import { parseSimpleCommands, type SimpleCommand } from '../../match/shell/parse.ts';

export type { SimpleCommand };

const AUXILIARY_PROGRAMS = new Set(
  'cd pushd popd export set source . echo printf true sleep head tail tee cat wc sort'.split(' '),
);
/** In addition to the programs that have an option table in the matcher. */
const PROGRAMS = new Set(
  `ansible awk az biome brew bundle chmod chown cmake composer cp dd deno dotnet eslint ffmpeg find gcc gem go gradle
  java jest jq kill killall ln ls mkdir mv mvn mypy mysql openssl patch perl php pkill playwright prettier prisma psql
  pulumi rails rake rg rsync ruby ruff rustup scp sqlite3 ssh tar terraform tofu tox tsc unzip vercel vite vitest wget`.split(
    /\s+/,
  ),
);

export function isKnownProgram(word: string): boolean {
  return PROGRAMS.has(word) || AUXILIARY_PROGRAMS.has(word) || getValueOptions(getProgramFamily(word)) !== undefined;
}

export function isInstalledProgram(name: string): boolean {
  const extensions = ['', ...(process.env.PATHEXT?.split(delimiter) ?? [])];
  const directories = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return directories.some((directory) => extensions.some((extension) => existsSync(join(directory, name + extension))));
}

/** Omits wrapped commands, which their wrapper represents, and auxiliary programs unless there is no other command. */
export function findMainCommands(line: string): SimpleCommand[] {
  const commands = parseSimpleCommands(line).filter((_, index, all) => all[index - 1]?.innerIndex === undefined);
  const main = commands.filter(({ program }) => !AUXILIARY_PROGRAMS.has(program));
  return main.length > 0 ? main : commands;
}

/** The program with its subcommand, if it has one. */
export function getCommandPrefix({ program, positionals: [first], words }: SimpleCommand): string {
  if (words[1] === '-m') return [program, ...words.slice(1, 3)].join(' ');
  return first && !first.precedingFlag && /^[a-z][a-z-]+$/.test(first.text) ? `${program} ${first.text}` : program;
}
