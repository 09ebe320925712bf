import { LessonsError } from '../format/errors.ts';
import { formatBytes, limits } from '../format/limits.ts';
import type { SnapshotFile } from '../format/snapshot.ts';

export function createSizeLimitError(message: string): LessonsError {
  return new LessonsError('too-large', message, { hint: 'Keep the registry in a smaller repository, or split it.' });
}

export function createFileTooLargeError(path: string): LessonsError {
  return new LessonsError('too-large', `${path} is larger than ${formatBytes(limits.fileBytes)}`);
}

/** Returns `bytes`, or throws `too-large` with the message "`subject` more than `limit`". */
export function checkByteLimit(bytes: number, limit: number, subject: string): number {
  if (bytes <= limit) return bytes;
  throw createSizeLimitError(`${subject} more than ${formatBytes(limit)}`);
}

export function checkFileCount(count: number): void {
  if (count > limits.registryFiles) throw createSizeLimitError(`The registry has over ${limits.registryFiles} files`);
}

export function getReadableFile<File extends SnapshotFile>(files: ReadonlyMap<string, File>, path: string): File {
  const file = files.get(path);
  if (file && file.kind !== 'submodule') return file;
  throw new LessonsError('not-a-file', `${path} is not a file or symbolic link in the registry`);
}

export function createNoDirectoryError(directory: string, address: string): LessonsError {
  return new LessonsError('no-such-folder', `No directory ${directory} in ${address}`, { hint: 'Check --path.' });
}

export function createUnknownRefError(ref: string, address: string): LessonsError {
  return new LessonsError('unknown-ref', `${address} has no branch, tag or commit ${ref}`, {
    hint: 'Check the #REF. If a force-push removed a locked commit, run `lessons sync --update`.',
  });
}

export function createEmptyRepositoryError(address: string): LessonsError {
  return new LessonsError('empty-repository', `${address} has no default branch with a commit`, {
    hint: 'Push a commit, or name a branch with #REF.',
  });
}

export function createRefusalError(address: string, reason: string): LessonsError {
  return new LessonsError('refused', `${address} refused the request: ${sanitizeErrorText(reason)}`);
}

export function createMissingGitError(): LessonsError {
  return new LessonsError('no-git', 'The git executable was not found', { hint: 'Install git.' });
}

/** For a server feature that the built-in HTTP client lacks. The caller retries with the git executable. */
export function createGitRequiredError(reason: string): LessonsError {
  return new LessonsError('unsupported', `${reason}, which only the git executable supports`, { hint: 'Install git.' });
}

export function createMissingObjectError(address: string, type: string, oid: string): LessonsError {
  return new LessonsError('bad-repository', `${address} did not send the ${type} ${oid}`, {
    hint: 'Ask the owner to run `git fsck`.',
  });
}

export function createTruncationError(subject: string, cause?: unknown): LessonsError {
  return new LessonsError('cut-off', `${subject} is truncated or corrupt`, { hint: 'Try again.', cause });
}

export function createOfflineError(subject: string): LessonsError {
  return new LessonsError('offline', `${subject} is not in the local cache`, { hint: 'Run it without --offline.' });
}

/** Reduces server or subprocess output to one line of at most 400 characters, without control codes or credentials. */
export function sanitizeErrorText(text: string): string {
  return text
    .slice(-2000)
    .replace(/\/\/[^/\s]*@/g, '//')
    .replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ')
    .trim()
    .slice(-400);
}

// The message omits the input, which may contain a password.
export function createSourceError(reason: string): LessonsError {
  return new LessonsError('bad-source', `Invalid source: ${reason}`, {
    hint: 'Use an https, ssh or file:// git URL, OWNER/REPO[/PATH][@SKILL], the URL of a build or site, or a directory; #REF may follow.',
  });
}
