import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from '../includes/support.ts';
import { createBuildFiles, SEGMENT_KEY } from '../sources/build-fixtures.ts';
import { captureError, createClient, stopAfterTest, stubGitConfig } from '../sources/fetch-helpers.ts';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { startSshd } from './support/sshd.ts';

afterEach(() => vi.unstubAllEnvs());

const FILES = { a: 'first' };

async function startSshServer(name = 'notes.git') {
  const home = createTempDirectory();
  const dir = createRepository(FILES);
  execGit(home, 'clone', '--bare', dir, name);
  const sshd = await stopAfterTest(startSshd(home));
  const command = `ssh -F '${sshd.config}'`;
  vi.stubEnv('GIT_SSH_COMMAND', command);
  const push = (from, ref) => execGit(from, 'push', '--force', join(home, name), ref);
  return { ...sshd, home, dir, command, push };
}

test('every form of ssh URL fetches, follows changes and finds the index', async () => {
  const { home, dir, port, push } = await startSshServer();
  for (const url of [
    'forge:notes.git',
    'git@forge:notes',
    `ssh://git@127.0.0.1:${port}${home}/notes.git`,
    'ssh://forge/~/notes.git',
  ])
    expect(await createClient().fetchFiles(url)).toEqual(FILES);
  const client = createClient();
  const { revision } = await client.fetch('forge:notes.git');
  expect(await client.fetch('forge:notes.git', { known: revision })).toBe('unchanged');
  commitFiles(dir, { b: 'added' });
  push(dir, 'main');
  push(createRepository(createBuildFiles()), 'main:lessons-index');
  const lookup = await (await client.fetch('forge:notes.git', { known: revision })).prebuilt();
  expect(String(await lookup(SEGMENT_KEY))).toBe('segment');
  expect(await client.fetchFiles('forge:notes.git', { offline: true })).toEqual({ ...FILES, b: 'added' });
});

test('an include over ssh installs its pinned commit, and then needs no connection', async () => {
  const { dir, push, stop } = await startSshServer();
  const commit = commitFiles(dir, { 'lessons/pinned.md': '# Pinned' });
  commitFiles(dir, { 'lessons/later.md': '# Later' });
  push(dir, 'main');
  const includes = [{ name: 'kit', source: 'forge:notes.git', commit }];
  const source = createRepository({ 'lessons.config.json': JSON.stringify({ includes }) });
  const machine = createMachine();
  await machine.sync({ source, name: 'org' });
  expect(machine.listFiles()).toEqual(['lessons/org/pinned.md']);
  await stop();
  commitFiles(source, { 'lessons/own.md': '# Own' });
  await machine.sync({ unattended: true });
  expect(machine.listFiles()).toEqual(['lessons/org/own.md', 'lessons/org/pinned.md']);
});

test('a locked commit is restored from a server that serves only ref tips', async () => {
  const { dir, push } = await startSshServer();
  stubGitConfig({ 'protocol.version': '0' });
  const locked = execGit(dir, 'rev-parse', 'HEAD');
  commitFiles(dir, { a: 'second' });
  push(dir, 'main');
  const client = createClient();
  expect(await client.fetchFiles('forge:notes.git', { commit: locked })).toEqual(FILES);
  expect(await client.fetchFiles('forge:notes.git')).toEqual({ a: 'second' });
  expect(await captureError(client.fetch('forge:notes.git', { commit: 'a'.repeat(40) }))).toMatchObject({
    code: 'unknown-ref',
  });
});

test('a first fetch with its index, an update and an update check each open one connection', async () => {
  const { dir, command, push } = await startSshServer();
  push(createRepository(createBuildFiles()), 'main:lessons-index');
  const log = join(createTempDirectory(), 'log');
  vi.stubEnv('GIT_SSH_VARIANT', 'ssh');
  vi.stubEnv('GIT_SSH_COMMAND', `printf x >>'${log}'; ${command}`);
  const client = createClient();
  const { revision, prebuilt } = await client.fetch('forge:notes.git', { expectsPrebuilt: true });
  expect(String(await (await prebuilt())(SEGMENT_KEY))).toBe('segment');
  expect(await client.fetch('forge:notes.git', { known: revision })).toBe('unchanged');
  commitFiles(dir, { a: 'second' });
  push(dir, 'main');
  expect(await client.fetchFiles('forge:notes.git', { known: revision })).toEqual({ a: 'second' });
  expect(readFileSync(log, 'utf8')).toBe('xxx');
});

test('core.sshCommand, GIT_SSH and insteadOf select the ssh client and URL as in git', async () => {
  const { command } = await startSshServer();
  vi.stubEnv('GIT_SSH_COMMAND', undefined);
  stubGitConfig({ 'core.sshCommand': command, 'url.forge:.insteadOf': 'https://127.0.0.1/' });
  expect(await createClient().fetchFiles('https://127.0.0.1/notes.git')).toEqual(FILES);
  stubGitConfig({});
  vi.stubEnv(
    'GIT_SSH',
    join(createFixtureDirectory({ 'my wrapper': `#!/bin/sh\nexec ${command} "$@"` }), 'my wrapper'),
  );
  expect(await createClient().fetchFiles('forge:notes.git')).toEqual(FILES);
});

test('shell metacharacters in a path are not interpreted locally or on the server', async () => {
  const name = "it's $(touch marker); `touch marker`!.git";
  const { home } = await startSshServer(name);
  expect(await createClient().fetchFiles(`forge:${name}`)).toEqual(FILES);
  expect([existsSync('marker'), existsSync(join(home, 'marker'))]).toEqual([false, false]);
});

test('each failure has its error code, and none prompts', async () => {
  const { command, stop } = await startSshServer();
  const captureFetchError = (url) => captureError(createClient().fetch(url));
  expect(await captureFetchError('forge:missing.git')).toMatchObject({ code: 'not-found' });
  expect(await captureFetchError('stranger@forge:notes.git')).toMatchObject({
    code: 'auth',
    message: expect.stringMatching(/denied/),
  });
  vi.stubEnv('GIT_SSH_COMMAND', `${command} -o UserKnownHostsFile=/dev/null`);
  expect(await captureFetchError('forge:notes.git')).toMatchObject({
    code: 'auth',
    message: expect.stringMatching(/Host key/),
  });
  await stop();
  expect(await captureFetchError('forge:notes.git')).toMatchObject({
    code: 'unreachable',
    message: expect.stringMatching(/refused/),
  });
});

test('an agent that a wrapper leaves running does not block the fetch', async () => {
  const { command } = await startSshServer();
  vi.stubEnv('LESSONS_TIMEOUT', '3');
  vi.stubEnv('GIT_SSH_COMMAND', `sleep 6 >/dev/null & ${command}`);
  expect(await createClient().fetchFiles('forge:notes.git')).toEqual(FILES);
});

test('ssh behind a wrapper does not prompt on the terminal of the program that runs the command', async () => {
  const { command } = await startSshServer();
  const { home, env } = createUser();
  const GIT_SSH_COMMAND = `env ${command} -o UserKnownHostsFile=/dev/null`;
  const commandLine = `'${process.execPath}' '${LESSONS}' sync forge:notes.git </dev/null`;
  const { stdout } = await runProgram('script', ['-qc', commandLine, '/dev/null'], {
    cwd: home,
    env: { ...env, GIT_SSH_COMMAND },
  });
  expect(stdout).toMatch(/Host key verification failed/);
  expect(stdout).not.toMatch(/continue connecting/);
});

test('an unresponsive server times out, and the ssh process exits', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const socketClosed = once(server, 'connection').then(([socket]) => once(socket.resume(), 'close'));
  vi.stubEnv('LESSONS_TIMEOUT', '1');
  vi.stubEnv('GIT_SSH_COMMAND', 'ssh -F /dev/null');
  expect(await captureError(createClient().fetch(`ssh://127.0.0.1:${server.address().port}/a`))).toMatchObject({
    code: 'timeout',
  });
  await socketClosed;
}, 10_000);
