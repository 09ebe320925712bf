import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { createFixtureDirectory } from '../../support/files.ts';
import { installCondaProgram } from './conda.ts';
import { findFreePort, startDaemon } from './daemon.ts';

const NOBODY = { username: 'nobody', uid: 65534, gid: 65534 };

/** A real Gitea on loopback. `users` maps each name to its `password` and `token`, and `api(method, path, body)`. */
export async function startGitea(...names) {
  const gitea = installCondaProgram('gitea', '1.25.5');
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  // Gitea does not run as root.
  const { username, uid, gid } = process.getuid() === 0 ? NOBODY : userInfo();
  const dir = createFixtureDirectory({
    'app.ini': `RUN_USER = ${username}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`,
  });
  const config = join(dir, 'app.ini');
  for (const path of [dir, config]) chownSync(path, uid, gid);
  const options = { cwd: dir, uid, gid, env: { PATH: process.env.PATH, HOME: dir, USER: username } };
  const place = ['--config', config, '--work-path', dir];
  const manage = (...args) => execFileSync(gitea, [...args, ...place], { ...options, encoding: 'utf8', stdio: 'pipe' });

  manage('migrate');
  const users = {};
  for (const name of names) {
    const password = randomUUID();
    const account = ['--username', name, '--password', password, '--email', `${name}@example.com`];
    const said = manage('admin', 'user', 'create', ...account, '--must-change-password=false', '--access-token');
    const [token] = /\b[0-9a-f]{40}\b/.exec(said);
    users[name] = { password, token, api: (...request) => ask(url, token, ...request) };
  }
  const { stop } = await startDaemon(port, gitea, ['web', ...place], options);
  return { url, users, stop };
}

async function ask(url, token, method, path, body) {
  const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text && JSON.parse(text);
}
