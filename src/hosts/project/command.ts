// The hook commands in a repository's files. One committed file serves every machine, so they contain no absolute path.

export const RUNTIME_DIRECTORY = '.agents/runtime';
export const RUNTIME_SCRIPT = `${RUNTIME_DIRECTORY}/lessons.cjs`;

export const RUNTIME_FAILURE_NOTICE = `lessons did not start, so the guards of this project are not enforced. It needs Node 20.19 or later on PATH, and ${RUNTIME_SCRIPT}.`;

export interface ProjectCommandOptions {
  /** The JSON object to print if the runtime does not start. Its values must not contain quotes. */
  failureOutput?: Record<string, string>;
  /** The environment variable that names the project, for a host whose hooks follow the agent's `cd`. */
  directoryVariable?: string;
  /** Applied to the POSIX command before the fallback is appended. */
  wrapCommand?(command: string): string;
}

/** Runs the runtime from the project root, in any shell. */
export const formatPlainCommand = (hostName: string): string => `node ${RUNTIME_SCRIPT} hook ${hostName}`;

/**
 * Returns a POSIX command that runs the nearest runtime within the repository. It exits with 0, because some hosts treat
 * a failure as a denial. It has no variable of its own, because Gemini CLI expands `$NAME` in its settings.
 */
export function formatPosixCommand(hostName: string, options: ProjectCommandOptions): string {
  const { failureOutput, directoryVariable, wrapCommand } = options;
  // Loading extra certificates doubles Node's startup time.
  const hook = `NODE_EXTRA_CA_CERTS= ${formatPlainCommand(hostName)}`;
  return [
    ...(directoryVariable ? [`cd "\${${directoryVariable}:-.}"`] : []),
    `until [ -f ${RUNTIME_SCRIPT} ] || [ -e .git ] || [ . -ef .. ] || ! cd -P ..; do :; done`,
    `${wrapCommand?.(hook) ?? hook} || ${failureOutput ? `echo '${JSON.stringify(failureOutput)}'` : 'true'}`,
  ].join('; ');
}

/** Returns the equivalent of `formatPosixCommand` for PowerShell, without double quotes. */
export function formatPowerShellCommand(hostName: string, options: ProjectCommandOptions): string {
  const { failureOutput, directoryVariable } = options;
  const fields = Object.entries(failureOutput ?? {}).map(([key, value]) => `${key}='${value}'`);
  const fallback = failureOutput ? ` ConvertTo-Json -Compress @{${fields.join('; ')}} ` : '';
  return [
    ...(directoryVariable ? [`if ($env:${directoryVariable}) { cd -LiteralPath $env:${directoryVariable} }`] : []),
    `while (!(Test-Path ${RUNTIME_SCRIPT}) -and !(Test-Path .git) -and (Split-Path (Get-Location))) { cd .. }`,
    `try { ${formatPlainCommand(hostName)}; if ($LASTEXITCODE) { throw } } catch {${fallback}}`,
    'exit 0',
  ].join('; ');
}

/**
 * Returns one command for both shells. A POSIX shell reads the PowerShell part as a string. PowerShell has no backslash
 * escape, so for it that string ends at once, and the POSIX part is a comment. The braces receive a here-document that
 * Cursor appends when it runs Claude Code's hooks.
 */
export function formatPortableCommand(hostName: string, options: ProjectCommandOptions): string {
  const [posix, powerShell] = [formatPosixCommand, formatPowerShellCommand].map((format) => format(hostName, options));
  return `echo "\\" | Out-Null; ${powerShell} #" >/dev/null; { ${posix}; }`;
}

export const isProjectCommand = (command: string): boolean =>
  command.startsWith(`node ${RUNTIME_SCRIPT} hook `) ||
  command.includes(`(Test-Path ${RUNTIME_SCRIPT})`) ||
  command.includes(`[ -f ${RUNTIME_SCRIPT} ]`);
