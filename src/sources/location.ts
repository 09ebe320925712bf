import { createSourceError } from './errors.ts';

export interface Credentials {
  username: string;
  password: string;
}

export interface SourceLocation {
  /** The canonical form stored in lessons.json and the lock. Contains no credentials and parses to an equal source. */
  text: string;
  /** The `SKILL` of `OWNER/REPO@SKILL`. Like `path`, it is not part of `text`. */
  skill?: string;
  /** The subdirectory that contains the registry. */
  path?: string;
  kind: 'directory' | 'file' | 'http' | 'ssh' | 'git';
  /** An absolute path for `directory` and `file`; otherwise the URL of the repository or build. */
  address: string;
  ref?: string;
  /** The `REF/PATH` after `/tree/` in a forge URL. Splitting it requires the repository's ref list. */
  tree?: string;
  /** The credentials from the URL. A function, so that logging or serializing a source cannot leak them. */
  credentials?: () => Credentials;
}

export function normalizeSubdirectory(input: string): string {
  const names = input.split(/[/\\]/).filter((name) => name && name !== '.');
  if (names.includes('..')) throw createSourceError('the subdirectory is outside the source');
  return names.join('/');
}
