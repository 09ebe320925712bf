import { type ChildProcessWithoutNullStreams, execFile, spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isatty } from 'node:tty';
import { hasCode, LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { createMissingGitError, createSizeLimitError, sanitizeErrorText } from '../errors.ts';

export interface GitOptions {
  cwd: string;
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  timeout?: number;
  /** Starts git in a new session, so that it has no controlling terminal and leads a process group. */
  detached?: boolean;
}

// Git sets these for hooks. If inherited, they would override the repository at `cwd`.
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;
const OBJECT_READ_COMMAND = /^(rev-parse|for-each-ref|ls-tree|cat-file)$/;
export const NO_FSMONITOR = ['-c', 'core.fsmonitor=false'];
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
};

export const hasTerminal = (): boolean => isatty(0) && isatty(2);

/** Returns the prompt settings of a fetch. Unless `unattended`, git's askpass program runs even without a terminal. */
export function createPromptEnv(unattended: boolean | undefined): NodeJS.ProcessEnv {
  if (unattended) return NO_PROMPTS;
  return hasTerminal() ? {} : { GIT_ASKPASS: process.env.GIT_ASKPASS, SSH_ASKPASS: '' };
}

/** Returns the environment for git and ssh. Prompts are disabled unless there is a terminal. */
function createSubprocessEnv(extra?: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  return { ...Object.fromEntries(inherited), ...(!hasTerminal() && NO_PROMPTS), GIT_OPTIONAL_LOCKS: '0', ...extra };
}

export function spawnGit(args: string[], options: GitOptions): ChildProcessWithoutNullStreams {
  const child = spawn('git', ...buildSpawnArguments(args, options));
  // Ignore EPIPE: git may exit without reading stdin, and its exit status reports the cause.
  child.stdin.on('error', () => {});
  return child;
}

/** Returns stdout without the trailing newline. Throws `git-failed` with git's stderr, or `no-git`. */
export function runGit(args: string[], options: GitOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile('git', ...buildSpawnArguments(args, options), (error, stdout, stderr) =>
      error ? reject(createGitError(error, args, options.cwd, stderr)) : resolve(stdout.replace(/\n$/, '')),
    );
    child.stdin?.on('error', () => {}).end(options.input);
  });
}

/** Like `runGit`, but returns undefined if git fails or is not installed. */
export function tryRunGit(args: string[], options: GitOptions): Promise<string | undefined> {
  return runGit(args, options).catch((error) =>
    hasCode(error, 'git-failed', 'no-git') ? undefined : Promise.reject(error),
  );
}

export function tryRunGitSync(args: string[], cwd: string): string | undefined {
  const { status, stdout } = spawnSync('git', ...buildSpawnArguments(args, { cwd }));
  return status === 0 ? stdout.toString() : undefined;
}

export function isBareRepository(directory: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(directory, name)));
}

function buildSpawnArguments(args: string[], { env, ...spawnOptions }: GitOptions): [args: string[], options: object] {
  const { cwd, timeout, detached } = spawnOptions;
  const options = {
    cwd,
    timeout,
    detached,
    env: createSubprocessEnv(env),
    maxBuffer: limits.manifestBytes,
    windowsHide: true,
  };
  if (!OBJECT_READ_COMMAND.test(getSubcommand(args)) || !isBareRepository(cwd)) return [args, options];
  // Git 3 refuses an implicit bare repository, because one embedded in a clone has a config that can run programs.
  // Allow it for object reads only, with fsmonitor and lazy fetches of missing objects disabled.
  Object.assign(options.env, { GIT_ALLOW_PROTOCOL: 'none', GIT_CEILING_DIRECTORIES: dirname(cwd) });
  return [['-c', 'safe.bareRepository=all', ...NO_FSMONITOR, ...args], options];
}

const getSubcommand = (args: string[]): string => args.find((arg) => /^\w[\w-]*$/.test(arg)) ?? '';

// `error` is not attached as the cause: its message includes `args`, which may contain a URL with a password.
function createGitError(error: { code?: unknown }, args: string[], cwd: string, stderr: string): LessonsError {
  if (hasCode(error, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')) return createSizeLimitError(`${cwd} has too many files`);
  // Node reports ENOENT for both a missing executable and a missing `cwd`.
  const isMissing = hasCode(error, 'ENOENT');
  if (isMissing && existsSync(cwd)) return createMissingGitError();
  const reason = isMissing
    ? `no directory ${cwd}`
    : sanitizeErrorText(stderr) || `exited with ${error.code ?? 'a signal'}`;
  return new LessonsError('git-failed', `git ${getSubcommand(args)} failed: ${reason}`);
}
