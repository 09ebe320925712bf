import { LessonsError } from '../../format/errors.ts';
import type { AuthOptions } from '../connection.ts';
import { createGitRequiredError } from '../errors.ts';
import { getOptionsWithoutRepository } from '../git/settings.ts';
import { createPromptEnv, hasTerminal, tryRunGit } from '../git/subprocess.ts';
import type { Credentials } from '../location.ts';
import { getIdleTimeoutMs } from '../timeout.ts';
import type { HttpResponse } from './request.ts';

export interface Login extends Credentials {
  /** The origin of the credentials, for error messages. */
  from: string;
  /** True for a token intended for the forge's own tools, which may lack access to this repository. */
  isForgeToken?: boolean;
  /** Reports to the credential helper whether the server accepted the credentials. */
  report?(action: 'approve' | 'reject'): Promise<unknown>;
}

const GIT_ONLY_SCHEME = /(?:^|,)\s*(Negotiate|NTLM|Digest)\b/i;
const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Returns the tokens bound to the host of `url`. Only environment variables can bind a token to a host. */
export function getHostTokens(url: URL, env: NodeJS.ProcessEnv = process.env): Login[] {
  const bindings = [
    ['LESSONS_TOKEN', env.LESSONS_TOKEN_HOST, 'x-access-token'],
    ['GH_TOKEN', 'github.com', 'x-access-token'],
    ['GITHUB_TOKEN', env.GITHUB_SERVER_URL || 'github.com', 'x-access-token'],
    ['GITLAB_TOKEN', env.GITLAB_HOST || env.CI_SERVER_URL || 'gitlab.com', 'oauth2'],
  ] as const;
  return bindings.flatMap(([from, host, defaultUser]) => {
    const token = env[from]?.trim();
    if (!token || !host || !matchesHost(url, host.trim())) return [];
    const { username = defaultUser, password = token } = /^(?<username>.*?):(?<password>.*)$/.exec(token)?.groups ?? {};
    return [{ from, username, password, isForgeToken: from !== 'LESSONS_TOKEN' }];
  });
}

/** A `host` without a scheme means https, so a source cannot send a token over plain http or to another port. */
function matchesHost(url: URL, host: string): boolean {
  const scheme = LOOPBACK_HOST.test(url.hostname) ? url.protocol : 'https:';
  const boundOrigin = host.includes('://') ? host : `${scheme}//${host}`;
  return URL.canParse(boundOrigin) && new URL(boundOrigin).origin === url.origin;
}

export function formatBasicAuthorization({ username, password }: Credentials): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** Runs `git credential fill`, which queries the credential helpers and then, unless `unattended`, may prompt. */
export async function queryCredentialHelpers(
  address: string,
  { username = '', challenges = [], unattended }: AuthOptions & { challenges?: string[] },
): Promise<Login | undefined> {
  const { cwd, env } = getOptionsWithoutRepository();
  const timeout = hasTerminal() && !unattended ? 0 : getIdleTimeoutMs();
  const options = { cwd, env: { ...env, ...createPromptEnv(unattended) }, timeout };
  const url = Object.assign(new URL(address), { username: encodeURIComponent(username) });
  const fields = [`url=${url.href}`, ...challenges.map((challenge) => `wwwauth[]=${challenge}`)];
  const output = await tryRunGit(['credential', 'fill'], { ...options, input: `${fields.join('\n')}\n\n` });
  if (!output) return undefined;
  const getField = (name: string): string => new RegExp(`^${name}=(.*)$`, 'm').exec(output)?.[1] ?? '';
  let reported: Promise<unknown> | undefined;
  return {
    from: "git's credential helper",
    username: getField('username'),
    password: getField('password'),
    report: (action) => (reported ??= tryRunGit(['credential', action], { ...options, input: `${output}\n\n` })),
  };
}

/** Returns the credentials that are tried before git's own: those in the URL, then the tokens bound to the host. */
export function listExplicitLogins(url: URL, { urlCredentials }: AuthOptions): Login[] {
  return [...(urlCredentials ? [{ ...urlCredentials, from: 'the URL' }] : []), ...getHostTokens(url)];
}

/** Tries the credentials for one origin in order until the server accepts one. */
export class Authenticator {
  readonly #address: URL;
  readonly #options: AuthOptions;
  /** The challenges of the last 401 response. */
  #challenges: string[] = [];
  /** In order of attempt. `undefined` is an anonymous request, so that a stale token cannot block public access. */
  #logins: (Login | undefined)[];
  #helperLogin: Promise<Login | undefined> | undefined;

  constructor(address: string, options: AuthOptions) {
    this.#address = new URL(address);
    this.#options = options;
    this.#logins = [...listExplicitLogins(this.#address, options), undefined];
  }

  async authorize(send: (headers: Record<string, string>) => Promise<HttpResponse>): Promise<HttpResponse> {
    const rejectedLogins: Login[] = [];
    let isForbidden = false;
    let lastStatus = '';
    for await (const login of this.#iterateLogins()) {
      const response = await send(login ? { authorization: formatBasicAuthorization(login) } : {});
      const { status } = response;
      if (status === 401) this.#challenges = response.challenges;
      // A forge returns 404 for a valid token that lacks access to the repository.
      if (status === 401 || (status === 403 && login) || (status === 404 && login?.isForgeToken)) {
        if (login) rejectedLogins.push(login);
        lastStatus = `HTTP ${status} ${response.reason}`.trim();
        if (status === 401) await login?.report?.('reject');
        else isForbidden = true;
        continue;
      }
      if (status < 400) {
        this.#logins = [...new Set([login, ...this.#logins])];
        await login?.report?.('approve');
        if (login?.report && login.username === this.#options.username) this.#options.onUsernameVerified?.();
      }
      return response;
    }
    throw createAuthError(this.#address, rejectedLogins, isForbidden, lastStatus);
  }

  async *#iterateLogins(): AsyncGenerator<Login | undefined> {
    const logins = this.#logins;
    yield* logins;
    const challenges = this.#challenges;
    const scheme = GIT_ONLY_SCHEME.exec(challenges.join())?.[1];
    if (scheme && !/(^|,)\s*Basic\b/i.test(challenges.join()))
      throw createGitRequiredError(`${this.#address.href} requires ${scheme} authentication`);
    this.#helperLogin ??= queryCredentialHelpers(this.#address.href, { ...this.#options, challenges });
    const login = await this.#helperLogin;
    if (login && !logins.includes(login)) yield login;
  }
}

function createAuthError(
  address: URL,
  rejectedLogins: Login[],
  isForbidden: boolean,
  statusText: string,
): LessonsError {
  const loginSources = rejectedLogins.map((login) => login.from).join(' and ');
  const message = loginSources
    ? `${address.href} ${isForbidden ? 'gives no access to' : 'refused'} the credentials from ${loginSources}`
    : `${address.href} needs credentials, or does not exist`;
  // `forbidden` lets the caller try another path, such as a build's manifest, with the same credentials.
  return new LessonsError(isForbidden ? 'forbidden' : 'auth', `${message} (${statusText})`, {
    hint: formatAuthHint(address),
  });
}

export function formatAuthHint(address: URL): string {
  const host = address.protocol === 'https:' ? address.host : address.origin;
  return `Check the address. Set up a git credential helper, or set LESSONS_TOKEN with LESSONS_TOKEN_HOST=${host}.`;
}
