import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { createTempDirectory } from './files.ts';
import { createRepository, execGit } from './git.ts';

/** Serves `handler` on loopback, over TLS if given `{ key, cert }`. */
export async function startHttpServer(handler, tls = undefined) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const stop = async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
  return { host, url: `${tls ? 'https' : 'http'}://${host}`, stop };
}

/**
 * A real `git http-backend` on loopback, for the repositories below `root`. `login` is the `user:password` it demands.
 *
 * - `host(name, files)` makes a checkout whose `origin` is the new repository `name`, and pushes `main`.
 * - `requests` logs `{ method, url, authorization, bytes }`.
 * - Set `intercept` to `(request, response) => true` to answer in git's place, or `alter` to change git's answers.
 */
export async function startGitServer({ root = createTempDirectory(), login = undefined, tls = undefined } = {}) {
  const server = { root, requests: [], intercept: undefined, alter: undefined };
  const { host, url, stop } = await startHttpServer((request, response) => {
    const { authorization } = request.headers;
    const logged = { method: request.method, url: request.url, authorization, bytes: 0 };
    server.requests.push(logged);
    if (server.intercept?.(request, response)) return;
    if (login && authorization !== `Basic ${btoa(login)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    runBackend(root, request).then(({ status, headers, body }) => {
      const sent = server.alter?.(body, request) ?? body;
      logged.bytes = sent.length;
      response.writeHead(status, headers).end(sent);
    });
  }, tls);

  const hostRepository = (name, files) => {
    const bare = join(root, `${name}.git`);
    mkdirSync(bare, { recursive: true });
    execGit(bare, 'init', '--quiet', '--bare', '--initial-branch', 'main');
    execGit(bare, 'config', 'http.receivepack', 'true');
    const dir = createRepository(files);
    // Pushing by path lets the synchronous `git` helper work while this process is also the server.
    execGit(dir, 'remote', 'add', 'origin', bare);
    const push = (...refs) => execGit(dir, 'push', '--quiet', '--force', 'origin', ...(refs.length ? refs : ['main']));
    push();
    return { url: `${url}/${name}.git`, dir, bare, push };
  };
  return Object.assign(server, { address: host, url, stop, host: hostRepository });
}

async function runBackend(root, request) {
  const { pathname, search } = new URL(request.url, 'http://localhost');
  const child = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...process.env,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: decodeURIComponent(pathname),
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'] ?? '',
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
      GIT_PROTOCOL: request.headers['git-protocol'] ?? '',
    },
  });
  request.pipe(child.stdin).on('error', () => {});
  const output = Buffer.concat(await child.stdout.toArray());
  const split = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, split).split('\r\n').filter(Boolean);
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(split + 4) };
}
