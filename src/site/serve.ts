// The preview HTTP server. It serves only entries of a `SiteBuild`, so a request path never reaches the file
// system.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { lookup } from 'mrmime';
import { hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { FRONT_PAGE } from './paths.ts';
import type { SiteFiles } from './plan-site.ts';
import { DATA_SUFFIX } from './shared/data.ts';

export interface SiteBuild {
  /** Pages reload when this changes. */
  version: string;
  assets: string;
  files: SiteFiles;
  /** Called only for a path that ends in `DATA_SUFFIX`, because it indexes every item. */
  getDataFiles?(): SiteFiles;
  /** If true, `files` has no pages. */
  hasFailed: boolean;
  /** Renders the response for a page that is not in `files`. */
  renderFallbackPage(path: string): string;
}

type HttpResponse = [status: number, extension: string, body: Uint8Array | string];

const LOOPBACK = '127.0.0.1';
const DEFAULT_PORT = 4747;

/** `getBuild` receives `isPage: true` for an HTML request, which must reflect the latest edit. */
export async function startServer(
  port: number | undefined,
  getBuild: (isPage: boolean) => Promise<SiteBuild>,
): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer(async (request, response) => {
    const [status, extension, body] = await handleRequest(request, getBuild).catch(
      (error): HttpResponse => [500, '.txt', toFailure(error).message],
    );
    const type = lookup(extension) ?? 'application/octet-stream';
    response.writeHead(status, {
      'content-type': type.startsWith('text/') ? `${type}; charset=utf-8` : type,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      'cross-origin-resource-policy': 'same-origin',
      'x-frame-options': 'DENY',
    });
    response.end(body);
  });
  await listen(server, port);
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
  return { url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`, close };
}

async function listen(server: Server, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, LOOPBACK), 'listening');
  } catch (cause) {
    if (!hasCode(cause, 'EADDRINUSE', 'EACCES')) throw cause;
    if (port === undefined) return listen(server, 0);
    throw new LessonsError('port-taken', `Port ${port} is in use or not permitted`, {
      hint: 'Choose another with --port.',
      cause,
    });
  }
}

async function handleRequest(
  { headers, method, url = '/' }: IncomingMessage,
  getBuild: (isPage: boolean) => Promise<SiteBuild>,
): Promise<HttpResponse> {
  // Rejects DNS rebinding. Any port is accepted, because the port may be forwarded.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? ''))
    return [403, '.txt', 'The Host header must be localhost or 127.0.0.1.'];
  if (method !== 'GET' && method !== 'HEAD') return [405, '.txt', 'The preview is read-only.'];
  const path = url.replace(/\?.*/, '').slice(1) || FRONT_PAGE;
  const extension = extname(path);
  const { version, assets, files, getDataFiles, hasFailed, renderFallbackPage } = await getBuild(extension === '.html');
  if (path === `${assets}version`) return [200, '.txt', version];
  const render = files.get(path) ?? (path.endsWith(DATA_SUFFIX) ? getDataFiles?.().get(path) : undefined);
  if (extension !== '.html') return render ? [200, extension, await render()] : [404, '.txt', 'Not found.'];

  const page = render ? await render() : renderFallbackPage(path);
  const script = `<script type="module" src="/${assets}reload.js?version=${version}"></script>`;
  return [hasFailed ? 500 : render ? 200 : 404, extension, String(page).replace('</head>', `${script}</head>`)];
}
