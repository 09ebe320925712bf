import { hasCode, LessonsError } from '../../format/errors.ts';
import type { AuthOptions, Connection } from '../connection.ts';
import { getSetting } from '../git/settings.ts';
import { createPromptEnv, hasTerminal } from '../git/subprocess.ts';
import { formatAuthHint, type Login, listExplicitLogins } from '../http/auth.ts';
import { MAX_REDIRECTS, resolveRedirect } from '../http/client.ts';
import { getIdleTimeoutMs } from '../timeout.ts';
import { createLoginEnv } from './login-env.ts';
import { runTransfer, type TransferResult } from './run-transfer.ts';
import { createTransferError } from './transfer-error.ts';

const CONFIG_OVERRIDES = [
  // Git would send the headers and client certificate of one host to the target of a redirect.
  'http.followRedirects=false',
  // Keeps the download as one pack, whose size can be measured.
  'fetch.unpackLimit=1',
  // A larger blob would be streamed, which bypasses GIT_ALLOC_LIMIT.
  'core.bigFileThreshold=1024g',
  // Prevents the user's hooks from running on the cache.
  'core.hooksPath=no-hooks',
  'core.fsync=none',
  'fetch.writeCommitGraph=false',
  'fetch.bundleURI=',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

/** Runs `git ls-remote` and `git fetch` against one source, with its credentials and redirects. */
export class ProgramRemote {
  readonly #directory: string;
  readonly #connection: Connection;
  /** The URL passed to git, which applies `insteadOf` itself. */
  #address: string;
  /** The URL that git requests, if it is http. */
  #httpUrl: URL | undefined;
  #auth: AuthOptions;
  #redirectCount = 0;

  constructor(address: string, directory: string, connection: Connection) {
    this.#address = address;
    this.#directory = directory;
    this.#connection = connection;
    this.#httpUrl = connection.kind === 'http' ? new URL(connection.address) : undefined;
    this.#auth = connection.auth;
  }

  /** Runs `git ...args -- URL ...refs` and returns stdout. Tries each explicit login, then git's own credentials. */
  async run(args: string[], refs: string[] = []): Promise<Buffer> {
    const url = this.#httpUrl;
    const logins = url ? listExplicitLogins(url, this.#auth) : [];
    for (let index = 0; ; index++) {
      const login = logins[index];
      const { isSuccess, stdout, stderr } = await this.#spawn(args, refs, login);
      if (isSuccess) {
        if (!login) this.#auth.onUsernameVerified?.();
        return stdout;
      }
      const error = createTransferError(this.#address, stderr, url && formatAuthHint(url));
      if (url && hasCode(error, 'bad-redirect') && this.#redirectCount++ < MAX_REDIRECTS) {
        await this.#followRedirect(url, login);
        return this.run(args, refs);
      }
      const isRejected = hasCode(error, 'auth', 'forbidden') || (login?.isForgeToken && hasCode(error, 'not-found'));
      if (!login || !isRejected) throw error;
    }
  }

  /** Git reports the Location header of a redirect only in its trace output. */
  async #followRedirect(url: URL, login: Login | undefined): Promise<void> {
    const { stderr } = await this.#spawn(['ls-remote'], ['HEAD'], login, { GIT_TRACE_CURL: '1' });
    const location = /Recv header: location: *(\S+)/i.exec(stderr)?.[1];
    const target = resolveRedirect(new URL(`${url.href.replace(/\/$/, '')}/info/refs`), location);
    if (!target.pathname.endsWith('/info/refs'))
      throw new LessonsError('not-found', `${this.#address} redirects to a page that is not a git repository`);
    this.#address = target.origin + target.pathname.replace(/\/info\/refs$/, '');
    this.#httpUrl = new URL(this.#address);
    if (target.origin !== url.origin) this.#auth = { unattended: this.#auth.unattended };
  }

  #spawn(
    args: string[],
    refs: string[],
    login: Login | undefined,
    extraEnv?: NodeJS.ProcessEnv,
  ): Promise<TransferResult> {
    const { unattended, username } = this.#auth;
    const origin = this.#httpUrl?.origin;
    const isInteractive = hasTerminal() && !unattended;
    const env = {
      ...createPromptEnv(unattended),
      ...(!isInteractive && this.#createBatchSshEnv()),
      ...(origin && createLoginEnv(origin, login ?? { username })),
      ...extraEnv,
    };
    const { onBytes } = this.#connection;
    const options = { directory: this.#directory, address: this.#address, env, isInteractive, onBytes };
    return runTransfer([...CONFIG_OVERRIDES, ...args, '--', this.#address, ...refs], options);
  }

  /** Options can be added only to the default ssh command. A custom command has no terminal to prompt on. */
  #createBatchSshEnv(): NodeJS.ProcessEnv {
    if (process.env.GIT_SSH_COMMAND || process.env.GIT_SSH || getSetting(this.#connection.settings, 'core.sshcommand'))
      return {};
    return { GIT_SSH_COMMAND: `ssh -o BatchMode=yes -o ConnectTimeout=${Math.ceil(getIdleTimeoutMs() / 1000) + 1}` };
  }
}
