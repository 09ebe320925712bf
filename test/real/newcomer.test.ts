// The README, followed from a tarball in an empty home: a lesson fires in a real host, goes to a team, and all is removed.
import { cpSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory, readFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { runProgram } from '../support/user.ts';
import { createHostUser, HOSTS } from './support/hosts.ts';
import { installHosts } from './support/hosts-install.ts';

async function runNpm(cwd, ...args) {
  const env = { PATH: process.env.PATH, HOME: userInfo().homedir };
  const result = await runProgram('npm', [...args, '--offline'], { cwd, env });
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

/** From a copy without scripts, which would bundle again while other tests use dist. */
async function packTarball() {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync('package.json', 'utf8'));
  const copy = createFixtureDirectory({ 'package.json': JSON.stringify(manifest) });
  for (const path of ['dist', 'registry', 'schemas', 'docs', 'README.md', 'LICENSE'])
    cpSync(path, join(copy, path), { recursive: true });
  return join(copy, (await runNpm(copy, 'pack', '--silent')).trim());
}

beforeAll(installHosts);

test('a newcomer installs, sees lessons fire, shares one, moves the package and uninstalls', async () => {
  const user = createHostUser('claude');
  const { home, env } = user;
  const before = readFiles(home);
  const tarball = await packTarball();
  let prefix = join(createTempDirectory(), 'first');
  await runNpm(home, 'install', '--global', '--prefix', prefix, tarball);
  const lessons = async (...args) => {
    const result = await runProgram(join(prefix, 'bin', 'lessons'), args, { cwd: home, env });
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result.stdout;
  };
  /** The request that follows an agent's command. */
  const getRequestAfter = async (command) =>
    (await user.converse('go', { main: [{ calls: [HOSTS.claude.shell(command)] }] })).main[1].body;

  await lessons('sync');
  await lessons('setup', 'claude');
  expect(await getRequestAfter('git stash')).toContain('Stash untracked files too');
  expect(execGit(user.project, 'stash', 'list')).toBe('');
  await lessons('add', '--name', 'kernel', '--trigger', 'uname', '--body', 'Ask the inventory for the kernel version.');
  expect(await getRequestAfter('uname -r')).toContain('Ask the inventory');

  const server = await startGitServer();
  onTestFinished(server.stop);
  const team = server.host('team', { 'README.md': '# Team\n' });
  await lessons('init', team.dir);
  execGit(team.dir, 'add', '--all');
  execGit(team.dir, 'commit', '--message', 'Start the registry');
  team.push();
  await lessons('sync', team.url);
  await lessons('propose', 'kernel');
  const [branch] = execGit(team.bare, 'branch', '--format=%(refname)', '--no-merged', 'main').split('\n');
  execGit(team.bare, 'update-ref', 'refs/heads/main', branch);
  await lessons('sync');
  expect(await getRequestAfter('uname -r')).toMatch(/team:[\w/]*kernel.*Ask the inventory/);

  await runNpm(home, 'install', '--global', '--prefix', prefix, tarball);
  expect(await lessons('setup', 'claude')).toContain('already set up');
  renameSync(prefix, `${prefix}-moved`);
  prefix += '-moved';
  const { stdout } = await user.converse('go', { flags: ['--verbose', '--output-format', 'stream-json'] });
  expect(stdout).toContain('lessons did not start');
  await lessons('setup', 'claude');
  expect(await getRequestAfter('git stash')).toContain('Stash untracked files too');

  await lessons('setup', '--remove');
  for (const name of ['starter', 'team']) await lessons('registry', 'remove', name);
  await runNpm(home, 'uninstall', '--global', '--prefix', prefix, 'lessons');
  for (const name of ['lessons.json', 'lessons.lock', '.lessons'])
    rmSync(join(home, '.agents', name), { recursive: true });
  // The rest is what Claude Code keeps of its conversations.
  const left = Object.entries(readFiles(home)).filter(
    ([path]) => !/^\.(cache|claude\/(?!skills|commands|settings))/.test(path),
  );
  expect(Object.fromEntries(left)).toEqual({
    ...before,
    '.agents/lessons/kernel.md': expect.stringContaining('Ask the inventory'),
    '.claude.json': expect.not.stringContaining('bin/lessons'),
  });
  expect(readdirSync(join(prefix, 'bin'))).toEqual([]);
});
