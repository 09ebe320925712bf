// A private bare repository that reaches a registry's source with the credentials that `sync` uses.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { hasCode, LessonsError } from '../format/errors.ts';
import { readStoredUsername } from '../sources/connection.ts';
import { readGitSettings, rewriteUrl } from '../sources/git/settings.ts';
import { runGit, tryRunGit } from '../sources/git/subprocess.ts';
import { createLoginEnv } from '../sources/git-program/login-env.ts';
import { getHostTokens } from '../sources/http/auth.ts';
import { parseSource, type Source } from '../sources/source.ts';
import { listRefs, type Remote, type RemoteRefs } from './remote-git.ts';

export interface ConnectedStore {
  remote: Required<Remote>;
  /** `remote.address` after the user's `insteadOf` rules. */
  reached: Source;
  /** The credential helper account that `sync` uses. */
  username: string | undefined;
  listed: RemoteRefs;
  /** The directory of a local source within its checkout. */
  prefix: string;
}

type ErrorFactory = (reason: string) => LessonsError;

/** Initializes `store`, and lists the refs that match `patterns`. `createError` is for a source that is not in git. */
export async function connectStore(
  source: Source,
  store: string,
  syncStore: string,
  patterns: string[],
  createError: ErrorFactory,
): Promise<ConnectedStore> {
  const { address, prefix } = await resolveRepository(source, createError);
  const reached = parseSource(rewriteUrl(await readGitSettings(), address), { base: store });
  const url = reached.kind === 'http' ? new URL(reached.address) : undefined;
  const tokens = { origin: url?.origin ?? '', logins: url ? getHostTokens(url) : [] };
  const username = readStoredUsername(syncStore, reached.address);
  // Without GIT_DIR, git would skip a corrupt store and use a repository in the user's home directory.
  const remote = {
    address,
    cwd: store,
    env: { GIT_DIR: store, ...createLoginEnv(tokens.origin, { username }) },
    tokens,
  };
  const storedFormat = existsSync(store) ? await tryRunGit(['rev-parse', '--show-object-format'], remote) : undefined;
  const initialFormat = storedFormat ?? 'sha1';
  await initializeStore(remote, initialFormat);
  const listed = await listRefs(remote, ...patterns).catch((error) => {
    if (!hasCode(error, 'git-failed') || !/not found|not valid/.test(error.message)) throw error;
    throw createError(`${address} is not a git repository that you can read: ${error.message}`);
  });
  const objectFormat = [...listed.refs.values()][0]?.length === 64 ? 'sha256' : 'sha1';
  if (objectFormat !== initialFormat) {
    rmSync(store, { recursive: true, force: true, maxRetries: 5 });
    await initializeStore(remote, objectFormat);
  }
  return { remote, reached, username, listed, prefix };
}

async function initializeStore(remote: Required<Remote>, objectFormat: string): Promise<void> {
  mkdirSync(remote.cwd, { recursive: true });
  await runGit(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`], remote);
  // A user's git settings may choose their identity by the remote.
  await runGit(['config', 'remote.origin.url', remote.address], remote);
}

/** A directory source may be anywhere in a checkout. */
async function resolveRepository(
  { kind, address }: Source,
  createError: ErrorFactory,
): Promise<{ address: string; prefix: string }> {
  if (kind !== 'directory' && kind !== 'file') return { address, prefix: '' };
  if (!existsSync(address))
    throw new LessonsError('unreachable', `There is no directory ${address}`, {
      hint: 'Mount its drive, then try again.',
    });
  const prefix = await tryRunGit(['rev-parse', '--show-prefix'], { cwd: address });
  if (prefix === undefined) throw createError(`${address} is not in a git repository`);
  const root = prefix ? await runGit(['rev-parse', '--show-toplevel'], { cwd: address }) : address;
  return { address: root, prefix };
}
