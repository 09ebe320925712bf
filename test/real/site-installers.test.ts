import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { buildSite, NONCONFORMING_SKILLS } from '../site/support.ts';
import { createTempDirectory, readFiles } from '../support/files.ts';
import { createUser } from '../support/user.ts';
import { serveWithNginx } from './site-servers.ts';
import { installSkillsCli } from './support/skills-cli.ts';

const LAUNCH = fileURLToPath(new URL('support/hosts-launch.mjs', import.meta.url));
let site;
let nginx;
let cli;

beforeAll(async () => {
  site = await buildSite(NONCONFORMING_SKILLS);
  [cli, nginx] = await Promise.all([installSkillsCli(), serveWithNginx(site.out)]);
});
afterAll(() => nginx?.stop());

/** Runs `skills add` in a network namespace that reaches only nginx's port, and returns the install directory. */
async function runSkillsAdd(name) {
  const home = createTempDirectory();
  const command = [
    cli.node,
    cli.skills,
    'add',
    nginx.url.slice(0, -1),
    '--skill',
    name,
    '-g',
    '-a',
    'codex',
    '-a',
    'claude-code',
    '-y',
  ];
  const child = spawn(
    'unshare',
    ['--map-root-user', '--net', process.execPath, LAUNCH, String(nginx.port), ...command],
    {
      cwd: home,
      env: { PATH: `${process.env.PATH}:/usr/sbin`, HOME: home, DO_NOT_TRACK: '1', DISABLE_TELEMETRY: '1' },
      stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    },
  );
  const relay = createServer((socket) => pipeline(socket, connect(nginx.port, '127.0.0.1'), socket, () => {}));
  child.once('message', (_, socket) => relay.listen(socket, () => child.send('start')));
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  relay.close();
  expect(status, output).toBe(0);
  return join(home, '.agents/skills');
}

it('lets `skills add` install every skill, byte for byte', async () => {
  const installed = await runSkillsAdd('*');
  expect(readdirSync(installed)).toEqual(['bare', 'loose', 'my-skill', 'plain', 'spaced', 'tools', 'wordy']);
  for (const name of ['plain', 'tools', 'wordy'])
    expect(readFiles(join(installed, name), 'hex')).toEqual(readFiles(join(site.dir, 'skills', name), 'hex'));
});

it('lets `skills add` install one skill by the name on its page', async () => {
  expect(readdirSync(await runSkillsAdd('my-skill'))).toEqual(['my-skill']);
});

it('has archives that tar unpacks with their modes', () => {
  const dir = createTempDirectory();
  execFileSync('tar', ['-xzf', join(site.out, '.well-known/agent-skills/tools.tar.gz'), '-C', dir]);
  expect(readFiles(dir, 'hex')).toEqual(readFiles(join(site.dir, 'skills/tools'), 'hex'));
  expect(['scripts/run.sh', 'SKILL.md'].map((path) => statSync(join(dir, path)).mode & 0o100)).toEqual([0o100, 0]);
});

it('can be used as a sync source at the same URL', async () => {
  const user = createUser();
  await user.lessons('sync', nginx.url, '--only', 'tools');
  expect(readFiles(join(user.agents, 'skills/tools'), 'hex')).toEqual(readFiles(join(site.dir, 'skills/tools'), 'hex'));
});
