import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFixtureDirectory } from '../../support/files.ts';
import { unpackDebianPackages } from './apt.ts';
import { findFreePort, startDaemon } from './daemon.ts';

/**
 * Debian's nginx serving `root` below `path` on loopback, with its stock types.
 * `login` is the `user:password` it demands; `log()` gives `STATUS PATH` lines.
 */
export async function startNginx(root, { certificate = undefined, login = undefined, path = '', gzip = true } = {}) {
  const { root: installed, env } = unpackDebianPackages('nginx', 'nginx-common');
  const port = await findFreePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const dir = createFixtureDirectory({
    users: login?.replace(':', ':{PLAIN}') ?? '',
    'nginx.conf': `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http {
        ${temporary.join(' ')}
        log_format short '$status $uri'; access_log access.log short;
        log_format bytes '$bytes_sent'; access_log bytes.log bytes;
        include ${installed}/etc/nginx/mime.types; default_type application/octet-stream;
        gzip ${gzip ? 'on' : 'off'}; gzip_types *;
        server {
          listen 127.0.0.1:${port} ${certificate ? 'ssl' : ''};
          location ${path}/ { alias ${root}/; }
          ${certificate ? `ssl_certificate ${certificate.certFile}; ssl_certificate_key ${certificate.keyFile};` : ''}
          ${login ? 'auth_basic private; auth_basic_user_file users;' : ''}
        }
      }`,
  });
  const daemon = await startDaemon(port, 'nginx', ['-p', dir, '-c', join(dir, 'nginx.conf')], { env });
  const lines = (name) => readFileSync(join(dir, name), 'utf8').split('\n').filter(Boolean);
  const log = () => lines('access.log');
  const bytesSent = () => lines('bytes.log').reduce((sum, bytes) => sum + Number(bytes), 0);
  return { ...daemon, url: `${certificate ? 'https' : 'http'}://127.0.0.1:${port}${path}`, log, bytesSent };
}
