// On Windows, a rename fails while a virus scanner or an indexer has the file open. graceful-fs retries only the
// asynchronous call, and write-file-atomic does not retry.
import { renameSync } from 'node:fs';
import { retryifySync } from 'stubborn-utils';

const RETRY_TIMEOUT_MS = 2000;

/** On other platforms these errors are permanent. */
function isRetriable(error: unknown): boolean {
  const { syscall, code = '' } = error as NodeJS.ErrnoException;
  return process.platform === 'win32' && syscall === 'rename' && ['EPERM', 'EACCES', 'EBUSY'].includes(code);
}

/** Repeats `operation` for up to `RETRY_TIMEOUT_MS` while a rename in it fails on a locked file. */
export const retryOnLockedRename = (operation: () => void): void =>
  retryifySync(operation, { isRetriable })({ timeout: RETRY_TIMEOUT_MS })();

export const renameWithRetry = (from: string, to: string): void => retryOnLockedRename(() => renameSync(from, to));
