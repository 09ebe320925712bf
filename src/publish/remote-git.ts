// Runs git fetch, push and ls-remote with an idle timeout, and classifies their failures.
import { existsSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { hasCode, LessonsError } from '../format/errors.ts';
import { sanitizeErrorText } from '../sources/errors.ts';
import { hasTerminal, runGit, spawnGit } from '../sources/git/subprocess.ts';
import { createLoginEnv } from '../sources/git-program/login-env.ts';
import type { Login } from '../sources/http/auth.ts';
import { getIdleTimeoutMs, startRequestTimers } from '../sources/timeout.ts';

export interface Remote {
  /** A remote name, a URL, or `.` for the repository at `cwd`. */
  address: string;
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** Tried in order, and only at `origin`. After them, git asks its own helpers. */
  tokens?: { origin: string; logins: Login[] };
}

export interface MonitoredRemote extends Remote {
  /** Called whenever git reports progress. If it throws, git is terminated. */
  checkProgress?(): void;
}

export interface RemoteRefs {
  /** The object of each ref, by its full name. */
  refs: Map<string, string>;
  defaultBranch: string | undefined;
}

interface GitOutput {
  stdout: string;
  /** Includes the server's messages. */
  stderr: string;
}

const OFFLINE_PATTERN =
  /could not resolve|couldn't connect|failed to connect|connection (refused|reset|timed out)|operation (timed out|too slow)|network is (unreachable|down)|no route to host|returned error: (429|50[234])/i;
const DENIED_PATTERN =
  /authentication failed|could not read (username|password)|returned error: 40[13]|denied|not allowed/i;
const MAX_STDERR_LENGTH = 64 * 1024;

/** Throws `unreachable`, `timeout`, `auth` or `git-failed`. */
async function runRemote(args: string[], remote: Remote): Promise<GitOutput> {
  // Git may be waiting for a password or a pre-push hook; then only git's low-speed limit applies.
  const isTimed = !hasTerminal() && !(args[0] === 'push' && (await hasPrePushHook(remote.cwd)));
  const { origin = '', logins = [] } = remote.tokens ?? {};
  for (const login of logins) {
    try {
      return await spawnRemote(args, { ...remote, env: { ...remote.env, ...createLoginEnv(origin, login) } }, isTimed);
    } catch (error) {
      if (!hasCode(error, 'auth')) throw error;
    }
  }
  return spawnRemote(args, remote, isTimed);
}

async function hasPrePushHook(cwd: string): Promise<boolean> {
  return existsSync(resolvePath(cwd, await runGit(['rev-parse', '--git-path', 'hooks/pre-push'], { cwd })));
}

/** Lists the refs that match `patterns`, and those that may be the default branch. */
export async function listRefs(remote: Remote, ...patterns: string[]): Promise<RemoteRefs> {
  const defaultRefs = ['refs/heads/main', 'refs/heads/master'];
  const { stdout } = await runRemote(
    ['ls-remote', '--symref', '--', remote.address, 'HEAD', ...defaultRefs, ...patterns],
    remote,
  );
  const refs = new Map([...stdout.matchAll(/^(\w+)\t(.+)$/gm)].map(([, oid = '', name = '']) => [name, oid]));
  // HEAD of a new bare repository often names a branch that nobody pushed.
  const head = /^ref: (refs\/heads\/.+)\tHEAD$/m.exec(stdout)?.[1] ?? defaultRefs.find((name) => refs.has(name));
  return { refs, defaultBranch: head?.slice('refs/heads/'.length) };
}

/** Progress output resets the idle timer. Without `:REF` in `refspec`, only objects are added. */
export async function fetchRemote(remote: MonitoredRemote, refspec: string, ...flags: string[]): Promise<void> {
  const fixedFlags = ['--no-write-fetch-head', '--refmap=', '--no-tags', '--no-recurse-submodules'];
  await runRemote(['fetch', '--progress', ...fixedFlags, ...flags, '--', remote.address, refspec], remote);
}

/** Returns git's stderr, which includes the server's messages. */
export async function pushRemote(remote: Remote, refspec: string, ...flags: string[]): Promise<string> {
  const fixedFlags = ['--no-follow-tags', '--recurse-submodules=no'];
  return (await runRemote(['push', '--progress', ...fixedFlags, ...flags, '--', remote.address, refspec], remote))
    .stderr;
}

function spawnRemote(
  args: string[],
  { cwd, env, tokens, checkProgress }: MonitoredRemote,
  isTimed: boolean,
): Promise<GitOutput> {
  return new Promise((resolve, reject) => {
    const lowSpeedTime = String(Math.ceil(getIdleTimeoutMs() / 1000));
    const timeoutEnv = { GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: lowSpeedTime };
    const child = spawnGit(args, { cwd, env: { ...env, ...timeoutEnv, LC_ALL: 'C' } });
    const output: GitOutput = { stdout: '', stderr: '' };
    const abort = (error: Error): void => {
      timers?.stop();
      child.kill();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      reject(error);
    };
    const timers = isTimed ? startRequestTimers("The registry's server", abort) : undefined;
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      timers?.resetIdleTimer();
      output.stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      timers?.resetIdleTimer();
      output.stderr = (output.stderr + text).slice(-MAX_STDERR_LENGTH);
      try {
        checkProgress?.();
      } catch (error) {
        abort(error as Error);
      }
    });
    child.on('error', abort).on('close', (status) => {
      timers?.stop();
      if (status === 0) resolve(output);
      else reject(createGitError(args[0] ?? '', output.stderr, tokens !== undefined));
    });
    child.stdin.end();
  });
}

function createGitError(command: string, stderr: string, takesTokens: boolean): LessonsError {
  const reason = sanitizeErrorText(
    stderr.replace(/^hint:.*|^.*(\d+% \(|objects: \d|Total \d|Delta compression).*$/gm, ''),
  );
  const message = `git ${command} failed: ${reason}`;
  if (OFFLINE_PATTERN.test(reason))
    return new LessonsError('unreachable', message, { hint: 'Check the network, then try again.' });
  if (!DENIED_PATTERN.test(reason)) return new LessonsError('git-failed', message);
  return new LessonsError('auth', message, {
    hint: takesTokens
      ? 'Set up a git credential helper, or set GH_TOKEN, GITLAB_TOKEN, or LESSONS_TOKEN with LESSONS_TOKEN_HOST. With a token, GitHub and Gitea need no write access.'
      : 'Check that `git push` works in this checkout.',
  });
}
