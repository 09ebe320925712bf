// Detects a registry's forge and sends JSON requests to it. GitHub, Gitea and Forgejo have nearly the same API.
import type { IncomingHttpHeaders } from 'node:http';
import { hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { limits } from '../format/limits.ts';
import { sanitizeErrorText } from '../sources/errors.ts';
import { readGitSettings } from '../sources/git/settings.ts';
import { getHostTokens } from '../sources/http/auth.ts';
import { sendRequest } from '../sources/http/request.ts';
import { resolveRoute } from '../sources/http/route.ts';
import type { Source } from '../sources/source.ts';
import { getWebUrl } from '../sources/web-url.ts';

export interface Forge {
  kind: 'github' | 'gitea';
  api: string;
  /** The repository's page. */
  page: string;
  /** `owner/name`. */
  repository: string;
}

export interface PullRequest {
  base: string;
  branch: string;
  fork: string | undefined;
}

/** Probes without credentials. An ssh host is probed only if it has a token, as it may have no web server. */
export async function findForge(source: Source): Promise<Forge | undefined> {
  const url = getWebUrl(source, process.env.LESSONS_TOKEN_HOST?.trim().replace(/^(?!.*:\/\/)/, 'https://'));
  const [, site, repository] = /^(.+\/\/.+)\/([^/]+\/[^/]+)$/.exec(url?.href ?? '') ?? [];
  if (!url || !repository) return undefined;
  const location = { page: url.href, repository };
  // Enterprise Cloud has a host for its API too; only Enterprise Server has it below /api/v3.
  if (/^(github|[\w-]+\.ghe)\.com$/.test(url.host))
    return { kind: 'github', api: `https://api.${url.host}`, ...location };
  if (source.kind === 'ssh' && getHostTokens(url).length === 0) return undefined;
  try {
    const [version, meta] = await Promise.all([
      requestForge(`${site}/api/v1/version`),
      requestForge(`${site}/api/v3/meta`),
    ]);
    if (meta.headers['x-github-request-id']) return { kind: 'github', api: `${site}/api/v3`, ...location };
    // A Gitea that requires sign-in responds with 403.
    return version.body && [200, 403].includes(version.status)
      ? { kind: 'gitea', api: `${site}/api/v1`, ...location }
      : undefined;
  } catch (error) {
    if (hasCode(error, 'unreachable')) return undefined;
    throw error;
  }
}

/** The page on which a person opens the pull request. */
export function getCompareUrl({ page }: Forge, { base, branch, fork }: PullRequest): string {
  const range = `${base}...${formatHeadRef(branch, fork)}`;
  return `${page}/compare/${encodeURI(range).replace(/[#?]/g, encodeURIComponent)}?expand=1`;
}

export const getRepositoryOwner = (repository: string): string => repository.replace(/\/.*/, '');

export const formatHeadRef = (branch: string, fork: string | undefined): string =>
  fork ? `${getRepositoryOwner(fork)}:${branch}` : branch;

export interface ForgeResponse<Body> {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined if it is not JSON. */
  body: (Body & { message?: string; errors?: unknown }) | undefined;
}

/** A `body` makes it a POST. Redirects are not followed, so credentials stay with the host. */
export async function requestForge<Body>(
  address: string,
  authorization?: string,
  body?: object,
): Promise<ForgeResponse<Body>> {
  const url = new URL(address);
  const route = await resolveRoute(url, await readGitSettings());
  const headers = {
    'user-agent': 'lessons',
    accept: 'application/vnd.github+json, application/json',
    ...(authorization && { authorization }),
    ...(body && { 'content-type': 'application/json' }),
  };
  try {
    const request = { headers, body: body && Buffer.from(JSON.stringify(body)), maxBytes: limits.manifestBytes };
    const response = await sendRequest(url, { ...request, readErrorBody: true }, route, () => {});
    const isJson = /json/.test(response.headers['content-type'] ?? '') && response.body.length > 0;
    return { ...response, body: isJson ? JSON.parse(response.body.toString()) : undefined };
  } catch (cause) {
    const { message, hint } = toFailure(cause);
    throw new LessonsError('unreachable', `Cannot use the API of ${url.host}: ${sanitizeErrorText(message)}`, {
      hint,
      cause,
    });
  } finally {
    route.agent.destroy();
  }
}

/** `unreachable` if the same request may work later, and else `forge`. */
export function createForgeError(action: string, { status, headers, body }: ForgeResponse<unknown>): LessonsError {
  // GitHub's message is often only "Validation Failed".
  const details = Array.isArray(body?.errors) ? body.errors.map(formatErrorDetail) : [];
  const reason = sanitizeErrorText([body?.message ?? 'it was refused', ...details].join(': '));
  const message = `Could not ${action}: ${reason} (HTTP ${status})`;
  if (status >= 500 || status === 429 || (status === 403 && /rate limit/i.test(reason)))
    return new LessonsError('unreachable', message, { hint: `Try again in ${getRetryMinutes(headers)} min.` });
  const scopes = 'A token needs the scope `repo` on GitHub, and `write:repository` on Gitea.';
  return new LessonsError('forge', message, { hint: [401, 403, 404].includes(status) ? scopes : undefined });
}

function formatErrorDetail(error: string | { message?: string; field?: string; code?: string } | null): string {
  return typeof error === 'string' ? error : (error?.message ?? `${error?.field} ${error?.code}`);
}

function getRetryMinutes(headers: IncomingHttpHeaders): number {
  const reset = headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) - Date.now() / 1000 : 0;
  return Math.max(1, Math.ceil((Number(headers['retry-after']) || reset || 0) / 60));
}
