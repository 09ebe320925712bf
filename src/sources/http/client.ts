import { setTimeout as sleep } from 'node:timers/promises';
import type { ErrorCode } from '../../format/error-codes.ts';
import { hasCode, LessonsError } from '../../format/errors.ts';
import type { Connection } from '../connection.ts';
import { createTruncationError } from '../errors.ts';
import type { GitSettings } from '../git/settings.ts';
import { Authenticator } from './auth.ts';
import { createProxyError, type HttpRequest, type HttpResponse, sendRequest } from './request.ts';
import { type Route, resolveRoute } from './route.ts';

const RETRY_DELAYS_MS = [200, 1000];
const MAX_RETRY_AFTER_MS = 10_000;
export const MAX_REDIRECTS = 5;
const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** Sends the requests for one source. Routes and credentials are kept per origin, including redirect targets. */
export class HttpClient {
  readonly #settings: GitSettings;
  readonly #onBytes: (byteCount: number) => void;
  readonly #routes = new Map<string, Promise<Route>>();
  readonly #authenticators = new Map<string, Authenticator>();
  readonly #unattended: boolean | undefined;
  #isClosed = false;

  constructor({ address, settings, auth, onBytes }: Connection) {
    this.#settings = settings;
    this.#onBytes = onBytes;
    this.#unattended = auth.unattended;
    this.#authenticators.set(new URL(address).origin, new Authenticator(address, auth));
  }

  /** Follows redirects. Throws unless the final status is 200, 304, or 206 for a range request. */
  async request(address: string, request: HttpRequest): Promise<HttpResponse> {
    let url = new URL(address);
    for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
      const response = await this.#sendAuthenticated(url, request);
      if ([200, 304].includes(response.status) || (response.status === 206 && request.headers?.range)) return response;
      if (!REDIRECT_STATUSES.has(response.status)) throw createStatusError(response);
      url = resolveRedirect(url, response.headers.location);
    }
    throw new LessonsError('bad-redirect', `${address} redirects more than ${MAX_REDIRECTS} times`);
  }

  close(): void {
    this.#isClosed = true;
    for (const route of this.#routes.values()) route.then(({ agent }) => agent.destroy()).catch(() => {});
  }

  #sendAuthenticated(url: URL, request: HttpRequest): Promise<HttpResponse> {
    const authenticator =
      this.#authenticators.get(url.origin) ??
      new Authenticator(url.origin + url.pathname.replace(/\/info\/refs$/, ''), { unattended: this.#unattended });
    this.#authenticators.set(url.origin, authenticator);
    return authenticator.authorize((authHeaders) =>
      this.#sendWithRetries(url, { ...request, headers: { ...request.headers, ...authHeaders } }),
    );
  }

  async #sendWithRetries(url: URL, request: HttpRequest): Promise<HttpResponse> {
    const route = this.#routes.get(url.origin) ?? resolveRoute(url, this.#settings);
    this.#routes.set(url.origin, route);
    const sendOnce = async (): Promise<HttpResponse> => {
      const resolvedRoute = await route;
      if (this.#isClosed) throw createTruncationError(`The download from ${url.host}`);
      return sendRequest(url, request, resolvedRoute, this.#onBytes);
    };
    for (const delay of RETRY_DELAYS_MS) {
      const response = await sendOnce().catch((error) => {
        if (this.#isClosed || !hasCode(error, 'cut-off')) throw error;
      });
      const retryAfterMs = Number(response?.headers['retry-after']) * 1000;
      if (response && (!TRANSIENT_STATUSES.has(response.status) || retryAfterMs > MAX_RETRY_AFTER_MS)) return response;
      await sleep(retryAfterMs || delay);
    }
    return sendOnce();
  }
}

export function resolveRedirect(url: URL, location = ''): URL {
  const target = resolveSecureUrl(url, location);
  if (target) return target;
  throw new LessonsError('bad-redirect', `${url.origin}${url.pathname} redirects to an address that is not https`);
}

/** Resolves `reference` against `base`, without credentials. Undefined unless it is https or has the scheme of `base`. */
export function resolveSecureUrl(base: URL, reference: string): URL | undefined {
  const target = reference && URL.canParse(reference, base.href) ? new URL(reference, base) : undefined;
  const isAllowed = target?.protocol === 'https:' || target?.protocol === base.protocol;
  return isAllowed ? Object.assign(target, { username: '', password: '' }) : undefined;
}

function createStatusError({ url, status, reason }: HttpResponse): LessonsError {
  const statusText = `HTTP ${status} ${reason}`.trim();
  const createError = (code: ErrorCode, outcome: string, hint?: string): LessonsError =>
    new LessonsError(code, `${url.origin}${url.pathname} ${outcome} (${statusText})`, { hint });
  if (status === 407) return createProxyError(url, status);
  if (status === 403) return createError('forbidden', 'is forbidden', 'Check that you have access to it.');
  if (status === 404)
    return createError('not-found', 'was not found', 'Check the address, and that you have access to it.');
  if (TRANSIENT_STATUSES.has(status) || status >= 500) return createError('server-error', 'failed', 'Try again later.');
  return createError('refused', 'refused the request');
}
