import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFixtureDirectory } from '../support/files.ts';
import { unpackDebianPackages } from './support/apt.ts';
import { findFreePort, startDaemon } from './support/daemon.ts';
import { startNginx } from './support/nginx.ts';

/** Serves `site` under a sub-path, without compression. */
export async function serveWithNginx(site) {
  const server = await startNginx(site, { path: '/team/lessons', gzip: false });
  return { ...server, url: `${server.url}/` };
}

/** The modules that Debian enables by default and that affect a static response. */
const APACHE_MODULES = [
  'mpm_prefork',
  'authz_core',
  'alias',
  'dir',
  'autoindex',
  'mime',
  'negotiation',
  'filter',
  'deflate',
];

/**
 * Serves `site` under a sub-path with Debian's Apache and its stock module configuration. Apache sends no content type
 * for a file without an extension unless .htaccess sets one.
 */
export async function serveWithApache(site) {
  const { root, env } = unpackDebianPackages('apache2', 'media-types');
  const port = await findFreePort();
  const modules = APACHE_MODULES.flatMap((name) => [`${name}.load`, `${name}.conf`])
    .map((name) => join(root, 'etc/apache2/mods-available', name))
    .filter(existsSync)
    .map((file) => readFileSync(file, 'utf8').replace(/\/usr\/|\/etc\//g, `${root}$&`));
  const dir = createFixtureDirectory({
    conf: `${modules.join('\n')}\nListen 127.0.0.1:${port}\nServerName localhost\nPidFile pid\nErrorLog log\nUser #65534\nGroup #65534
      Alias /team/lessons ${site}\n<Directory ${site}>\nAllowOverride FileInfo\n</Directory>\n`,
  });
  chmodSync(site, 0o755);
  // With -X, one process would serve one connection at a time. NO_DETACH gives Apache its own process group to signal.
  const daemon = await startDaemon(port, 'apache2', ['-D', 'NO_DETACH', '-d', dir, '-f', 'conf'], { env });
  return { ...daemon, url: `http://127.0.0.1:${port}/team/lessons/` };
}
