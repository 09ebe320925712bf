import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { checkByteLimit, createMissingGitError, createSizeLimitError } from '../errors.ts';
import { spawnGit } from '../git/subprocess.ts';
import { getIdleTimeoutMs, startRequestTimers } from '../timeout.ts';

export interface TransferOptions {
  /** The bare repository. */
  directory: string;
  /** The remote, for error messages. */
  address: string;
  env: NodeJS.ProcessEnv;
  /** If true, git keeps the terminal, and the timeouts start with the download, after any prompt. */
  isInteractive: boolean;
  onBytes(byteCount: number): void;
}

export interface TransferResult {
  isSuccess: boolean;
  stdout: Buffer;
  stderr: string;
}

const POLL_INTERVAL_MS = 100;
const STDERR_DRAIN_TIMEOUT_MS = 200;
const MAX_STDERR_LENGTH = 64 * 1024;

/** Returns the total size of the files in the object directory of the bare repository `directory`. */
export function measureObjects(directory: string): number {
  const objects = join(directory, 'objects');
  return (readdirSync(objects, { recursive: true }) as string[])
    .map((path) => lstatSync(join(objects, path), { throwIfNoEntry: false }))
    .reduce((total, stats) => total + (stats?.isFile() ? stats.size : 0), 0);
}

/** Runs a git command that contacts a remote. Terminates it and throws if it exceeds a size limit or a timeout. */
export function runTransfer(
  args: string[],
  { directory, address, env, isInteractive, onBytes }: TransferOptions,
): Promise<TransferResult> {
  return new Promise((resolve, reject) => {
    const initialBytes = measureObjects(directory);
    const detached = !isInteractive && process.platform !== 'win32';
    const child = spawnGit(args, {
      cwd: directory,
      detached,
      env: { ...env, ...createLimitEnv(), GIT_DIR: directory },
    });
    const stdoutChunks: Buffer[] = [];
    let [stderr, stdoutBytes, receivedBytes] = ['', 0, 0];
    let abortReason: unknown;

    const abort = (reason: unknown): void => {
      abortReason ??= reason;
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      if (!child.pid || child.exitCode !== null || child.signalCode) return;
      // The process group includes ssh and git's remote helper.
      if (detached) process.kill(-child.pid);
      else child.kill();
    };
    let timers = isInteractive ? undefined : startRequestTimers(address, abort);
    const checkLimits = (): void => {
      try {
        const totalBytes = checkByteLimit(
          measureObjects(directory) - initialBytes,
          limits.downloadBytes,
          `${address} sends`,
        );
        if (totalBytes <= receivedBytes) return;
        onBytes(totalBytes - receivedBytes);
        receivedBytes = totalBytes;
        timers ??= startRequestTimers(address, abort);
        timers.resetIdleTimer();
      } catch (error) {
        abort(error);
      }
    };
    const pollTimer = setInterval(checkLimits, POLL_INTERVAL_MS);

    child.stdout.on('data', (chunk: Buffer) => {
      timers?.resetIdleTimer();
      stdoutChunks.push(chunk);
      stdoutBytes += chunk.length;
      if (stdoutBytes > limits.manifestBytes) abort(createSizeLimitError(`${address} has too many refs`));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (text.includes('remote: ')) timers ??= startRequestTimers(address, abort);
      timers?.resetIdleTimer();
      stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
      const objectCount = Number(/Receiving objects: .*?\/(\d+)\)/.exec(text)?.[1]);
      if (objectCount > 2 * limits.registryFiles)
        abort(createSizeLimitError(`The download has ${objectCount} objects`));
    });
    child.on('error', (error) => abort(hasCode(error, 'ENOENT') ? createMissingGitError() : error));
    // An agent or tunnel that an ssh wrapper started may hold stderr open.
    child.on('exit', () => setTimeout(() => child.stderr.destroy(), STDERR_DRAIN_TIMEOUT_MS).unref());
    child.on('close', (status) => {
      checkLimits();
      clearInterval(pollTimer);
      timers?.stop();
      if (abortReason) reject(abortReason);
      else resolve({ isSuccess: status === 0, stdout: Buffer.concat(stdoutChunks), stderr });
    });
    child.stdin.end();
  });
}

function createLimitEnv(): NodeJS.ProcessEnv {
  return {
    // Git exits if one object, inflated or built from a delta, needs more memory than this.
    GIT_ALLOC_LIMIT: String(limits.itemBytes + 1),
    GIT_HTTP_LOW_SPEED_LIMIT: '1',
    GIT_HTTP_LOW_SPEED_TIME: String(Math.ceil(getIdleTimeoutMs() / 1000) + 1),
    LC_ALL: 'C',
  };
}
