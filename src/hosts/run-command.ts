// Runs `lessons` in a child process, whose memory is freed on exit.
import { execFile, spawn } from 'node:child_process';
import { resolve } from 'node:path';

export const getScriptPath = (): string => resolve(process.argv[1] ?? '');

/** Resolves to the stdout of `lessons <args>`, regardless of its exit code. */
export function runCommand(args: string[], input = '', cwd?: string): Promise<string> {
  const options = { cwd, timeout: 60_000, windowsHide: true };
  return new Promise((resolveOutput) => {
    execFile(process.execPath, [getScriptPath(), ...args], options, (_, stdout) => resolveOutput(stdout))
      .stdin?.on('error', () => {})
      .end(input);
  });
}

export function runDetached(args: string[], cwd: string): void {
  spawn(process.execPath, [getScriptPath(), ...args], { cwd, detached: true, stdio: 'ignore', windowsHide: true })
    .on('error', () => {})
    .unref();
}
