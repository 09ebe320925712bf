// What a user with only the README sees.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { createRepository } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

const REGISTRY = { 'registry/lessons/a.md': renderLesson('A') };

test('before the first sync, search names the command that installs lessons', async () => {
  const { lessons } = createUser();
  expect((await lessons('search', 'quokka')).stderr).toBe('Nothing matches. `lessons sync` installs lessons.\n');
  await lessons('sync', createFixtureDirectory(REGISTRY));
  expect((await lessons('search', 'quokka')).stderr).toBe('Nothing matches.\n');
});

test('the first sync of a source says that the starter and the hooks are missing, once', async () => {
  const { lessons } = createUser();
  const { stdout } = await lessons('sync', createFixtureDirectory(REGISTRY));
  expect(stdout).toContain('`lessons sync starter`');
  expect(stdout).toContain('`lessons setup`');
  expect((await lessons('sync')).stdout).not.toMatch(/starter|setup/);
});

test('the first sync in a clone says that the starter is missing, and status does not count 0 items', async () => {
  const subscriptions = JSON.stringify({ registries: [{ name: 'team', source: createFixtureDirectory(REGISTRY) }] });
  const cwd = createRepository({ '.agents/lessons.json': subscriptions });
  const { lessons } = createUser();
  await lessons('setup', 'claude');
  expect((await lessons('status', { cwd })).stdout).toContain('  team: left as it was');
  const { stdout } = await lessons('sync', { cwd });
  expect(stdout).toContain('`lessons sync starter`');
  expect(stdout).not.toContain('`lessons setup`');
  expect((await lessons('sync', { cwd })).stdout).not.toContain('starter');
});

test('`sync NAME` names the subscription, even beside a directory with that name', async () => {
  const { lessons, json, home } = createUser();
  const source = createFixtureDirectory(REGISTRY);
  await lessons('sync', source, '--name', 'team');
  writeFiles(join(home, 'team'), REGISTRY);
  expect(await lessons('sync', 'team', '--updates', 'auto')).toMatchObject({ status: 0 });
  expect(await json('registry', 'list')).toMatchObject([{ name: 'team', source, updates: 'auto' }]);
  expect((await json('sync', './team')).error.code).toBe('name-taken');
});

test.each([
  [['sync', 'startr'], 'Did you mean `lessons sync starter`?'],
  [['update'], '`lessons sync` updates'],
  [['revoke', 'git/stash'], '`revoked`'],
])('the error for %j names the next step', async (args, hint) => {
  expect((await createUser().json(...args)).error.hint).toContain(hint);
});

test('`include starter` says how to install the starter', async () => {
  const { error } = await createUser().json('include', 'starter', { cwd: createRepository(REGISTRY) });
  expect(error).toMatchObject({ code: 'bad-include', hint: expect.stringContaining('lessons sync starter') });
});

test('an emptied lessons.json is reported at conversation start and by doctor', async () => {
  const { lessons, agents, home } = createUser();
  const guard = renderLesson('Deploy', 'action: block\nmatch:\n  calls:\n    - command: make deploy');
  await lessons('config', 'set', 'dirs', createFixtureDirectory({ 'deploy.md': guard }));
  await lessons('list');
  writeFiles(agents, { 'lessons.json': '\n' });
  const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 'a', cwd: home });
  const { stdout } = await lessons('hook', 'claude', { input });
  expect(JSON.parse(stdout).systemMessage).toContain('The file is empty');
  const doctor = await lessons('doctor');
  expect(doctor.status).toBe(3);
  expect(doctor.stdout.match(/The file is empty/g)).toHaveLength(1);
});

test('the package has every file that the README links to', () => {
  const { files } = JSON.parse(readFileSync('package.json', 'utf8'));
  const links = [...readFileSync('README.md', 'utf8').matchAll(/\]\((?!https?:|#)([^)#/]+)/g)].map(([, path]) => path);
  // npm always packs LICENSE.
  expect([...files, 'LICENSE']).toEqual(expect.arrayContaining(links));
});
