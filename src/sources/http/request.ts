import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { createGunzip } from 'node:zlib';
import { LessonsError } from '../../format/errors.ts';
import { checkByteLimit, sanitizeErrorText } from '../errors.ts';
import { startRequestTimers } from '../timeout.ts';
import type { Route } from './route.ts';

export interface HttpRequest {
  headers?: Record<string, string>;
  /** If set, the method is POST. */
  body?: Uint8Array;
  maxBytes: number;
  /** Also read the body of error responses, where an API reports the reason. */
  readErrorBody?: boolean;
}

export interface HttpResponse {
  /** The final URL, after redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** The reason phrase and, for an error in plain text or JSON, the start of the body. Safe to print. */
  reason: string;
  /** The value of each WWW-Authenticate header. */
  challenges: string[];
  /** Empty unless the status is 200 or 206, or the request asked for error bodies. */
  body: Buffer;
}

const MAX_REASON_BYTES = 64 * 1024;
const MAX_REASON_LENGTH = 300;

/** Sends one request and buffers the response. Does not throw on an error status. */
export function sendRequest(
  url: URL,
  { headers, body, maxBytes, readErrorBody: readsRefusals }: HttpRequest,
  { request, agent, ca, proxy }: Route,
  onBytes: (byteCount: number) => void,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const outgoing = request(url, {
      method: body ? 'POST' : 'GET',
      // Some forges serve the git protocol only if the user agent starts with "git/".
      headers: { 'user-agent': 'git/lessons', 'accept-encoding': 'gzip', ...headers },
      agent,
      ...(ca && { ca }),
    });
    const abortRequest = (error: Error): void => {
      timeout.stop();
      outgoing.destroy();
      reject(error instanceof LessonsError ? error : createNetworkError(error, url, proxy));
    };
    const timeout = startRequestTimers(url.host, abortRequest);
    const handleResponse = async (incoming: IncomingMessage): Promise<void> => {
      const status = incoming.statusCode ?? 0;
      const shouldReadBody = readsRefusals || status === 200 || status === 206;
      incoming.on('error', abortRequest);
      const hasReason = status >= 400 && /^text\/plain|json/i.test(incoming.headers['content-type'] ?? '');
      const decompress = headers?.['accept-encoding'] !== 'identity';
      incoming.on('data', () => timeout.resetIdleTimer()).on('data', (chunk: Buffer) => onBytes(chunk.length));
      const body = shouldReadBody ? await readBody(incoming, url, maxBytes, decompress) : Buffer.alloc(0);
      const detail =
        !shouldReadBody && hasReason ? await readBody(incoming, url, MAX_REASON_BYTES, decompress).catch(() => '') : '';
      // An unread body would hold the connection open.
      if (!shouldReadBody && !incoming.readableEnded) incoming.destroy();
      timeout.stop();
      const reason = formatReason(incoming.statusMessage ?? '', detail.toString());
      const challenges = incoming.headersDistinct['www-authenticate'] ?? [];
      resolve({ url, status, reason, challenges, headers: incoming.headers, body });
    };
    outgoing.on('error', abortRequest).on('response', (incoming) => handleResponse(incoming).catch(abortRequest));
    outgoing.on('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
      if (statusCode !== 200) abortRequest(createProxyError(url, statusCode));
    });
    outgoing.end(body);
  });
}

function formatReason(...parts: string[]): string {
  const texts = parts.map((part) => sanitizeErrorText(part.slice(0, MAX_REASON_LENGTH)));
  return [...new Set(texts)].filter(Boolean).join(': ');
}

async function readBody(incoming: IncomingMessage, url: URL, maxBytes: number, decompress: boolean): Promise<Buffer> {
  const subject = `${url.origin}${url.pathname} sends`;
  // A byte range of a gzip stream cannot be decompressed.
  const isGzipped = decompress && incoming.headers['content-encoding'] === 'gzip' && incoming.statusCode !== 206;
  if (!isGzipped) checkByteLimit(Number(incoming.headers['content-length'] ?? 0), maxBytes, subject);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of isGzipped ? incoming.pipe(createGunzip()) : incoming) {
    size = checkByteLimit(size + chunk.length, maxBytes, subject);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function createProxyError(url: URL, status: number): LessonsError {
  return new LessonsError('proxy', `The proxy did not connect to ${url.host} (HTTP ${status})`, {
    hint: status === 407 ? "Check the user and password in the proxy's URL." : 'Check the proxy, or set NO_PROXY.',
  });
}

function createNetworkError(cause: NodeJS.ErrnoException, url: URL, proxy: string | undefined): LessonsError {
  const code = cause.code ?? '';
  const target = proxy ? `${url.host} through the proxy ${proxy}` : url.host;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const hint = "Set NODE_EXTRA_CA_CERTS, GIT_SSL_CAINFO or git's http.sslCAInfo to your CA certificate file.";
    const message = `The certificate of ${target} is not trusted: ${sanitizeErrorText(cause.message)}`;
    return new LessonsError('certificate', message, { hint, cause });
  }
  const hint = 'Check the address and the network, then try again.';
  if (/^(ECONNRESET|EPIPE|Z_|HPE_)/.test(code))
    return new LessonsError('cut-off', `The connection to ${target} closed before the response ended`, { hint, cause });
  const reasons: Record<string, string> = {
    ECONNREFUSED: 'the connection was refused',
    ENOTFOUND: 'no such host',
    EAI_AGAIN: 'the DNS lookup failed',
    EPROTO: 'the TLS handshake failed',
  };
  const reason = reasons[code] ?? (sanitizeErrorText(cause.message) || code);
  return new LessonsError('unreachable', `Cannot reach ${target}: ${reason}`, { hint, cause });
}
