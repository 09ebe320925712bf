import { join } from 'node:path';
import { hasCode } from '../format/errors.ts';
import { type GitSettings, readGitSettings, rewriteUrl } from './git/settings.ts';
import type { Credentials } from './location.ts';
import { type FetchOptions, parseSource, type Source } from './source.ts';
import { readRecord, writeRecord } from './store.ts';

export interface AuthOptions {
  urlCredentials?: Credentials;
  /** Selects among the accounts of a credential helper. */
  username?: string;
  /** Called when the server accepted a stored password for `username`, which shows that it is not a token. */
  onUsernameVerified?(): void;
  unattended?: boolean;
}

/** How to reach a remote source, after git's `insteadOf` rules. */
export interface Connection {
  /** `git` covers every URL that only the git executable can read. */
  kind: Source['kind'];
  address: string;
  settings: GitSettings;
  auth: AuthOptions;
  onBytes(byteCount: number): void;
}

const USERNAME_FILE = 'username';

/** Returns the user name that an earlier fetch of `address` into `store` verified. */
export function readStoredUsername(store: string, address: string): string | undefined {
  return readRecord(join(store, USERNAME_FILE), address);
}

export async function resolveConnection(source: Source, options: FetchOptions): Promise<Connection> {
  const settings = await readGitSettings();
  const url = rewriteUrl(settings, source.address);
  // Parsing a rewritten URL drops the credentials of the original, which must not be sent to another host.
  const { kind, address, credentials } = url === source.address ? source : parseRewrittenUrl(url, source);
  let receivedBytes = 0;
  const onBytes = (byteCount: number): void => {
    receivedBytes += byteCount;
    options.onProgress?.(receivedBytes);
  };
  return { kind, address, settings, onBytes, auth: createAuthOptions(address, credentials?.(), options) };
}

function parseRewrittenUrl(url: string, { address }: Source): Pick<Source, 'kind' | 'address' | 'credentials'> {
  const remoteHelperUrl = { kind: 'git', address } as const;
  if (/^[\w+.-]+::/.test(url)) return remoteHelperUrl;
  try {
    return parseSource(url, { base: '.' });
  } catch (error) {
    if (hasCode(error, 'bad-source')) return remoteHelperUrl;
    throw error;
  }
}

/** The user name is stored beside the cache, because a project's lessons.json and lock are shared with other users. */
function createAuthOptions(
  address: string,
  urlCredentials: Credentials | undefined,
  { store, unattended }: FetchOptions,
): AuthOptions {
  const storedUsername = readStoredUsername(store, address);
  const username = urlCredentials?.username || storedUsername;
  const isVerified = username === storedUsername;
  return {
    // A user name without a password is sent as a token, unless it is known to select an account.
    urlCredentials: isVerified && !urlCredentials?.password ? undefined : urlCredentials,
    username,
    onUsernameVerified: isVerified ? undefined : () => writeRecord(join(store, USERNAME_FILE), address, username),
    unattended,
  };
}
