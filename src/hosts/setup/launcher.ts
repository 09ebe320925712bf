import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { resolveRealPath } from '../../home/paths.ts';
import { isProjectCommand } from '../project/command.ts';
import { getScriptPath } from '../run-command.ts';

/** How a host starts `lessons`. Both paths are absolute, because a host started from a desktop has a minimal PATH. */
export type Launcher = [node: string, script: string];
export type Shell = 'posix' | 'powershell';

export const getPlatformShell = (): Shell => (process.platform === 'win32' ? 'powershell' : 'posix');

/** Keeps symlinks, which survive an upgrade of Node or of this package while their targets do not. */
export function getLauncher(): Launcher {
  const node = findExecutables('node').find(
    (path) => resolveRealPath(path) === resolveRealPath(process.execPath) && !isPerShell(path),
  );
  const script = getScriptPath();
  return [node ?? process.execPath, isPerShell(script) ? resolveRealPath(script) : script];
}

/** fnm creates a temporary directory of symlinks for each shell. */
const isPerShell = (path: string): boolean => path.includes('fnm_multishells');

export function findExecutables(name: string): string[] {
  const extensions = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) => extensions.map((extension) => resolve(directory, name + extension)))
    .filter((path) => existsSync(path));
}

interface CommandOptions {
  /** Defaults to the platform's shell. */
  shell?: Shell;
  /** The session start hook may use the network, and reports a launch failure to the user. */
  isStart: boolean;
  /** Applied to the POSIX command before the fallback is appended. */
  wrapCommand?(command: string): string;
  /** The JSON value that the start hook prints on a launch failure. Defaults to Claude Code's `systemMessage`. */
  launchFailureOutput?: object;
}

export const LAUNCH_FAILURE_NOTICE = 'lessons did not start. If it or Node has moved, run `lessons setup`.';

/** Returns a command that runs the hook and always exits with 0, because some hosts treat a failure as a denial. */
export function formatHookCommand(launcher: Launcher, hostName: string, options: CommandOptions): string {
  const { shell = getPlatformShell(), isStart, wrapCommand } = options;
  const failureJson = JSON.stringify(options.launchFailureOutput ?? { systemMessage: LAUNCH_FAILURE_NOTICE });
  if (shell === 'powershell') {
    const quotedPaths = launcher.map((path) => `'${path.replace(/['‘’‚‛]/g, '$&$&')}'`);
    return `& ${quotedPaths.join(' ')} hook ${hostName}; ${isStart ? `if (-not $?) { '${failureJson}' }; ` : ''}exit 0`;
  }
  // Gemini CLI expands `$NAME` in its settings even inside quotes, so the quoted string is split after each `$`.
  const quotedPaths = launcher.map((path) => `'${path.replaceAll("'", "'\\''").replaceAll('$', () => "$''")}'`);
  // Loading extra certificates doubles Node's startup time.
  const command = `${isStart ? '' : 'NODE_EXTRA_CA_CERTS= '}${quotedPaths.join(' ')} hook ${hostName}`;
  const fallback = isStart ? `echo '${failureJson}'` : 'true';
  return `${wrapCommand?.(command) ?? command} || ${fallback}`;
}

/** Far above the length of a generated command. `HOOK_COMMAND_PATTERNS` take polynomial time. */
const MAX_COMMAND_LENGTH = 8192;

/** Any other command is the user's: it does more than run the hook, or runs another tool's `hook` subcommand. */
const HOOK_COMMAND_PATTERNS = [
  // Written by hand.
  /^(?:[^;&|]*[\s/\\'"])?lessons(?:\.cjs)?['"]? hook \w+(?: \|\| true)?$/,
  // Written by `formatHookCommand`, for a script of any name.
  /^\{ read pid < [^;]*; \} 2>\/dev\/null \|\| LESSONS_HOOK_ID=fallback NODE_EXTRA_CA_CERTS= '.*' '.*' hook \w+ \|\| true$/s,
  /^& '.*' '.*' hook \w+; (?:if \(-not \$\?\) \{ '[^']*"lessons [^']*' \}; )?exit 0$/s,
  /^(?:exec 3<&0; trap .* TERM; )?NODE_EXTRA_CA_CERTS= '.*' '.*' hook \w+(?: <&3 & wait \$!)? \|\| true$/s,
  /^(?:exec 3<&0; trap .* TERM; )?'.*' '.*' hook \w+(?: <&3 & wait \$!)? \|\| echo '\{[^']*"lessons [^']*'$/s,
];

/**
 * Adapts `command` for Cursor, which edits the command line to pass the payload. It appends a here-document, which
 * would reach only the last command of a list. In PowerShell it prepends `PAYLOAD |`, with or without a call operator.
 */
export const wrapForInlinePayload = (command: string, shell: Shell): string =>
  shell === 'posix' ? `{ ${command}; }` : `Write-Output | ${command}`;

export function isHookCommand(command: unknown): boolean {
  if (typeof command !== 'string' || command.length > MAX_COMMAND_LENGTH) return false;
  const unwrapped = command.replace(/^\{ (.*); \}$|^Write-Output \| /s, '$1');
  return isProjectCommand(command) || HOOK_COMMAND_PATTERNS.some((pattern) => pattern.test(unwrapped));
}
