import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory, writeFiles } from '../../support/files.ts';
import { unpackDebianPackages } from './apt.ts';
import { findFreePort, startDaemon } from './daemon.ts';

/** Debian's tinyproxy on loopback. `login` is the `user:password` it demands; `requests()` gives `METHOD TARGET` lines. */
export async function startProxy({ login = undefined } = {}) {
  const { env } = unpackDebianPackages('tinyproxy-bin');
  const port = await findFreePort();
  const dir = createTempDirectory();
  const settings = [`Port ${port}`, 'Listen 127.0.0.1', 'Timeout 60', 'LogLevel Connect', `LogFile "${dir}/log"`];
  writeFiles(dir, { conf: [...settings, login ? `BasicAuth ${login.replace(':', ' ')}` : '', ''].join('\n') });
  const daemon = await startDaemon(port, 'tinyproxy', ['-d', '-c', join(dir, 'conf')], { env });
  const requests = () => readFileSync(join(dir, 'log'), 'utf8').match(/(?<=Request .*: )\w+ \S+/g) ?? [];
  return { ...daemon, host: `127.0.0.1:${port}`, requests };
}
