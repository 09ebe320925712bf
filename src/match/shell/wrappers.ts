// Programs that run another command.

import { UNKNOWN } from '../paths.ts';
import type { Arguments } from './arguments.ts';
import type { InnerCommand } from './inner-command.ts';
import { getProgramFamily } from './options.ts';
import { findRemoteCommand } from './remote.ts';

const SHELLS = ['sh', 'bash', 'zsh', 'dash', 'ksh'];
const PREFIXES = `sudo doas env nice ionice nohup setsid stdbuf time command builtin exec xargs caffeinate xvfb-run
  busybox cross-env unbuffer npx pnpx bunx uvx`.split(/\s+/);
/** Their first positional argument is a duration or a file, and the command comes next. */
const PREFIXES_WITH_OPERAND = ['timeout', 'gtimeout', 'flock'];
const RUNNERS = `npm exec, npm x, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x, uv run, uv tool run, poetry run,
  pipenv run, pipx run, pdm run, conda run, mamba run, micromamba run, bundle exec`.split(/,\s+/);
/** They set environment variables, and run the command that follows `--`. */
const ENVIRONMENT_RUNNERS =
  `aws-vault exec, chamber exec, doppler run, dotenv, dotenvx run, infisical run, mise exec, mise x,
  op run`.split(/,\s+/);
/** Their `kubectl` subcommand runs a bundled kubectl. */
const KUBERNETES_DISTRIBUTIONS = ['microk8s', 'k3s', 'k0s'];
/** pnpm and yarn run any other first argument as a script or a binary. */
const PACKAGE_MANAGER_COMMANDS =
  `add audit bin cache check config create dedupe deploy dlx doctor env exec explain fetch
  global help i import info init install licenses link list ln login logout ls npm outdated owner pack patch plugin prune
  publish rebuild remove rm root run server set setup start store t tag team test un uninstall unlink unplug up update
  upgrade version view why workspace workspaces`.split(/\s+/);
/** With one of these flags, the wrapper only looks the command up. */
const LOOKUPS: Record<string, string[]> = { command: ['-v', '-V'], sudo: ['-l', '--list', '-e', '--edit'] };
const SCRIPT_OPTIONS: Record<string, string[]> = {
  su: ['-c', '--command'],
  flock: ['-c', '--command'],
  npx: ['-c', '--call'],
  env: ['-S', '--split-string'],
};

export function findInnerCommands(args: Arguments): InnerCommand[] {
  const { words, program, flags, positionals } = args;
  const [first, second, third] = positionals;
  const remote = findRemoteCommand(args);
  if (remote) return [remote];
  if (program === 'git' && first?.text === 'submodule' && second?.text === 'foreach' && third) {
    const inner = words.slice(third.index);
    // Git passes a single argument to a shell.
    const command = inner.length === 1 ? { script: third.text } : { from: third.index, words: inner };
    return [{ ...command, directory: `./${UNKNOWN}` }];
  }
  if (program === 'find') return findActions(words);
  if (program === 'eval') return [{ script: words.slice(1).join(' ') }];
  if (program === 'trap') return first && positionals.length > 1 ? [{ script: first.text }] : [];
  if (program === 'watch') return first ? [{ script: words.slice(first.index).join(' ') }] : [];
  if (SHELLS.includes(program)) {
    const wrapperFlags = flags.filter(({ index }) => index < (first?.index ?? Infinity)).map(({ name }) => name);
    // `-n` checks the syntax and runs nothing.
    if (wrapperFlags.includes('-n')) return [];
    if (wrapperFlags.includes('-c')) return first ? [{ script: first.text }] : [];
    return !first || wrapperFlags.includes('-s') ? [{ readsStdin: true }] : [];
  }
  if (getProgramFamily(program) === 'python') return findPythonModule(args);

  const hasOption = (options: Record<string, string[]>, name: string): boolean =>
    Object.hasOwn(options, program) && Boolean(options[program]?.includes(name));
  const from = findCommandStart(args) ?? Infinity;
  const wrapperFlags = flags.filter(({ index }) => index < from);
  const script = wrapperFlags.find(({ name }) => hasOption(SCRIPT_OPTIONS, name))?.value;
  if (script !== undefined) return [{ script: [script, ...words.slice(from)].join(' ') }];
  if (from === Infinity || wrapperFlags.some(({ name }) => hasOption(LOOKUPS, name))) return [];
  // Package runners take `name@version`.
  return [
    { from, words: words.slice(from).map((word, index) => (index === 0 ? word.replace(/(?<=\w)@[^/@]*$/, '') : word)) },
  ];
}

function findCommandStart({ program, positionals, flags }: Arguments): number | undefined {
  const [subcommand] = positionals;
  if (KUBERNETES_DISTRIBUTIONS.includes(program)) return subcommand?.text === 'kubectl' ? subcommand.index : undefined;
  if (ENVIRONMENT_RUNNERS.includes(program) || ENVIRONMENT_RUNNERS.includes(`${program} ${subcommand?.text}`)) {
    const separatorIndex = flags.find(({ name }) => name === '--')?.index ?? Infinity;
    return positionals.find(({ index }) => index > separatorIndex)?.index;
  }
  if (PREFIXES.includes(program)) return positionals.find(({ text }) => !/^(?:\w+=|-$)/.test(text))?.index;
  if (PREFIXES_WITH_OPERAND.includes(program)) return positionals[1]?.index;
  const runner = `${program} ${subcommand?.text}`;
  const depth = [runner, `${runner} ${positionals[1]?.text}`].findIndex((name) => RUNNERS.includes(name)) + 1;
  if (depth > 0) return positionals[depth]?.index;
  if (program !== 'pnpm' && program !== 'yarn') return undefined;
  const [first, second] = positionals.slice(program === 'yarn' && positionals[0]?.text === 'workspace' ? 2 : 0);
  if (first?.text === 'exec' || (program === 'yarn' && first?.text === 'run')) return second?.index;
  return first && !PACKAGE_MANAGER_COMMANDS.includes(first.text) ? first.index : undefined;
}

function findPythonModule({ words, flags, positionals }: Arguments): InnerCommand[] {
  const flag = flags.find(({ name }) => name === '-m' || name === '-c');
  if (flag?.name !== '-m' || !flag.value || flag.index > (positionals[0]?.index ?? Infinity)) return [];
  const from = words[flag.index + 1] === flag.value ? flag.index + 1 : flag.index;
  return [{ from, words: [flag.value, ...words.slice(from + 1)] }];
}

function findActions(words: string[]): InnerCommand[] {
  const actions: InnerCommand[] = [];
  let action: string[] | undefined;
  for (const [index, word] of words.entries()) {
    if (word === ';' || (word === '+' && action?.at(-1) === '{}')) action = undefined;
    else if (action) action.push(word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      action = [];
      // The arguments of `find` continue after an action, so all words also belong to `find`.
      actions.push({ from: words.length, start: index + 1, words: action });
    }
  }
  return actions;
}
