import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Installs a package outside the project, once per machine and without install scripts. Returns its directory. */
export async function installNpmPackage(name: string, version: string): Promise<string> {
  const cache = join(tmpdir(), `lessons-${name}-${version}-${userInfo().uid}`);
  const done = join(cache, 'installed');
  if (!existsSync(done)) {
    mkdirSync(cache, { recursive: true });
    // npm needs the real home for the user's registry settings and cache.
    const args = ['install', '--prefix', cache, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${version}`];
    await promisify(execFile)('npm', args, { env: { ...process.env, HOME: userInfo().homedir } });
    writeFileSync(done, '');
  }
  return join(cache, 'node_modules', name);
}
