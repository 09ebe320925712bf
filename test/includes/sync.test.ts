import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { build, list, match, show } from '../../src/api/index.ts';
import { copyDirectory, createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readJson } from '../support/team.ts';
import { createUser } from '../support/user.ts';
import {
  CONFIG,
  createConfig,
  createMachine,
  getHead,
  KIT_FILES,
  listIds,
  pinRepository,
  renderGuard,
} from './support.ts';

let server, thirdParty, kit;
beforeAll(async () => {
  [server, thirdParty] = await Promise.all([startGitServer(), startGitServer()]);
  kit = thirdParty.host('kit', KIT_FILES);
});
afterAll(() => Promise.all([server.stop(), thirdParty.stop()]));

const OWN = { 'lessons/own.md': renderLesson('Own') };
const getRegistry = (report) => report.homes.flatMap(({ registries }) => registries)[0];
const createLocal = (files) => {
  const dir = createRepository(files);
  return { dir, url: dir };
};

test('one sync installs the pinned items, and only a moved pin changes them', async () => {
  const upstream = thirdParty.host('moving', KIT_FILES);
  const pin = pinRepository('kit', upstream, { except: ['xlsx'] });
  const org = server.host('org', { ...OWN, ...createConfig(pin) });
  const machine = createMachine();
  await machine.sync({ source: org.url, updates: 'auto' });
  expect(machine.listFiles()).toEqual([
    'lessons/org/git/stash.md',
    'lessons/org/own.md',
    'skills/fonts/SKILL.md',
    'skills/pdf/SKILL.md',
  ]);
  expect((await match({ command: 'git stash', ...machine.options })).matches).toMatchObject([{ action: 'block' }]);
  const includedFrom = { name: 'kit', source: upstream.url, commit: pin.commit };
  expect(await show('git/stash', machine.options)).toMatchObject({ registry: 'org', includedFrom });
  expect((await show('own', machine.options)).includedFrom).toBeUndefined();

  const commit = commitFiles(upstream.dir, { 'lessons/git/stash.md': renderGuard('git status') });
  upstream.push();
  thirdParty.requests.length = 0;
  expect(listChanges(await machine.sync())).toEqual([]);
  commitFiles(org.dir, { 'lessons/own.md': renderLesson('Reworded') });
  org.push();
  expect(listChanges(await machine.sync())).toEqual(['updated org:own']);
  expect(thirdParty.requests).toEqual([]);

  commitFiles(org.dir, createConfig({ ...pin, commit }));
  org.push();
  thirdParty.intercept = (_, response) => response.writeHead(404).end();
  const failed = await machine.sync().finally(() => (thirdParty.intercept = undefined));
  expect(getRegistry(failed).error.message).toContain('Include "kit"');
  expect(listChanges(failed)).toEqual([]);
  expect((await match({ command: 'git stash', ...machine.options })).matches).toHaveLength(1);

  const moved = await machine.sync();
  expect(listChanges(moved)).toEqual(['updated org:git/stash']);
  expect(moved.homes[0].summary).toContain('changed lesson `git/stash` from `kit`');
  expect((await show('pdf', machine.options)).includedFrom.commit).toBe(commit);
  writeFiles(machine.agents, { 'skills/pdf/SKILL.md': renderSkill('pdf', 'Edited') });
  await machine.sync();
  expect(await show('pdf', machine.options)).toMatchObject({ edited: true, includedFrom: { name: 'kit' } });
});

test('while a change is held, an included item keeps the origin of its installed version', async () => {
  const upstream = createLocal(KIT_FILES);
  const pin = pinRepository('kit', upstream);
  const source = createFixtureDirectory(createConfig(pin));
  const machine = createMachine();
  await machine.sync({ source, name: 'org' });
  const changes = { 'lessons/git/stash.md': null, 'skills/pdf/SKILL.md': renderSkill('pdf', 'Rewritten') };
  writeFiles(source, createConfig({ ...pin, commit: commitFiles(upstream.dir, changes) }));
  expect(listChanges(await machine.sync({ unattended: true }))).toEqual(['held org:git/stash', 'held org:pdf']);
  for (const id of ['git/stash', 'pdf']) expect((await show(id, machine.options)).includedFrom).toEqual(pin);
});

test('a lock restores included items with frozen, offline and vendor', async () => {
  const org = server.host('locked', { ...OWN, ...createConfig(pinRepository('kit', kit, { only: ['tag:guard'] })) });
  const [author, teammate] = [createMachine(), createMachine()];
  const cwd = createRepository({ 'README.md': '' });
  await author.sync({ cwd, source: org.url, project: true, vendor: true });
  expect(Object.keys(readJson(cwd, '.agents/lessons.lock').registries.locked.lessons)).toEqual(['git/stash', 'own']);
  commitFiles(cwd);
  commitFiles(org.dir, createConfig());
  org.push();

  const clone = copyDirectory(cwd);
  expect((await match({ command: 'git stash', ...teammate.options, cwd: clone })).matches).toHaveLength(1);
  const file = join(clone, '.agents/lessons/locked/git/stash.md');
  rmSync(file);
  await teammate.sync({ cwd: clone, project: true, frozen: true });
  expect(readFileSync(file, 'utf8')).toBe(KIT_FILES['lessons/git/stash.md']);

  const projects = join(teammate.agents, '.lessons/projects');
  const [state] = readdirSync(projects);
  for (const path of [file, join(projects, state, 'registries/locked/mirror')]) rmSync(path, { recursive: true });
  server.requests.length = thirdParty.requests.length = 0;
  await teammate.sync({ cwd: clone, project: true, frozen: true, offline: true });
  expect(readFileSync(file, 'utf8')).toBe(KIT_FILES['lessons/git/stash.md']);
  expect([...server.requests, ...thirdParty.requests]).toEqual([]);
});

test('a static build contains the included items and their origin', async () => {
  const pin = pinRepository('kit', kit, { only: ['pdf'] });
  const [dir, out] = [createFixtureDirectory(createConfig(pin)), createTempDirectory()];
  expect(await build({ dir, out })).toMatchObject({ items: 2 });
  writeFiles(dir, createConfig({ ...pin, name: 'renamed' }));
  await build({ dir, out });
  thirdParty.requests.length = 0;
  const machine = createMachine();
  await machine.sync({ source: out, name: 'org' });
  expect((await list(machine.options)).map(({ id, includedFrom }) => `${id} ${includedFrom.name}`)).toEqual([
    'fonts renamed',
    'pdf renamed',
  ]);
  expect(thirdParty.requests).toEqual([]);
});

test('credentials go only to their own origin', async () => {
  const secured = await startGitServer({ login: 'alice:secret' });
  try {
    const internal = secured.host('internal', OWN);
    const org = secured.host('org', createConfig(pinRepository('internal', internal), pinRepository('kit', kit)));
    thirdParty.requests.length = 0;
    const [first, second] = [createMachine(), createMachine()];
    await first.sync({ source: org.url.replace('//', '//alice:secret@') });
    vi.stubEnv('LESSONS_TOKEN', 'alice:secret').stubEnv('LESSONS_TOKEN_HOST', secured.address);
    await second.sync({ source: org.url });
    for (const machine of [first, second]) expect(machine.listFiles()).toHaveLength(5);
    expect(new Set(thirdParty.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
  } finally {
    vi.unstubAllEnvs();
    await secured.stop();
  }
});

test('a remote registry cannot include a local path, at any depth', async () => {
  const local = createLocal(OWN);
  const remote = server.host('local-path', OWN);
  for (const source of [local.dir, `file://${local.dir}`, '../private', '~/private']) {
    commitFiles(remote.dir, createConfig({ ...pinRepository('private', local), source }));
    remote.push();
    await expect(createMachine().sync({ source: remote.url })).rejects.toMatchObject({ code: 'bad-include' });
  }
  const source = createFixtureDirectory(createConfig(pinRepository('remote', remote)));
  await expect(createMachine().sync({ source })).rejects.toThrow(/"remote".*"private".*cannot include a local path/);
});

test('a missing commit is an error that names the include', async () => {
  for (const repository of [kit, createLocal(OWN)]) {
    const source = createFixtureDirectory(createConfig(pinRepository('kit', repository, { commit: 'a'.repeat(40) })));
    await expect(createMachine().sync({ source })).rejects.toMatchObject({
      code: 'unknown-ref',
      message: expect.stringContaining('Include "kit"'),
      hint: expect.stringContaining('lessons include kit'),
    });
  }
});

test('a cycle through an earlier commit is an error', async () => {
  const first = createLocal(OWN);
  const second = createLocal(createConfig(pinRepository('first', first)));
  commitFiles(first.dir, createConfig(pinRepository('second', second)));
  await expect(createMachine().sync({ source: first.dir })).rejects.toMatchObject({ code: 'include-cycle' });
});

test('depth 5 is accepted and depth 6 is an error', async () => {
  const dir = createRepository({ 'level0/lessons/deep.md': renderLesson('Deep') });
  for (let level = 1; level <= 6; level++) {
    const include = { name: `n${level}`, source: dir, path: `level${level - 1}`, commit: getHead(dir) };
    commitFiles(dir, { [`level${level}/${CONFIG}`]: createConfig(include)[CONFIG] });
  }
  const machine = createMachine();
  await machine.sync({ source: dir, path: 'level5' });
  expect((await show('deep', machine.options)).includedFrom).toMatchObject({ name: 'n5/n4/n3/n2/n1', path: 'level0' });
  await expect(machine.sync({ source: dir, path: 'level6' })).rejects.toMatchObject({ code: 'include-too-deep' });
});

test('own items win, a diamond is one item, and a conflict between includes is reported', async () => {
  const left = createLocal(createConfig(pinRepository('kit', kit)));
  const other = createLocal({ 'skills/xlsx/SKILL.md': renderSkill('xlsx', 'Another') });
  const source = createFixtureDirectory({
    'lessons/git/stash.md': renderLesson('Overridden'),
    ...createConfig(pinRepository('left', left), pinRepository('kit', kit), pinRepository('other', other)),
  });
  const machine = createMachine();
  expect(getRegistry(await machine.sync({ source, name: 'org' })).warnings).toEqual([
    expect.stringContaining('"xlsx" of the include "other" is not published'),
  ]);
  const items = await list(machine.options);
  expect(Object.fromEntries(items.map(({ id, includedFrom }) => [id, includedFrom?.name]))).toEqual({
    'git/stash': undefined,
    fonts: 'left/kit',
    pdf: 'left/kit',
    xlsx: 'left/kit',
  });
});

test('a direct subscription to an included source adds no second copy', async () => {
  const machine = createMachine();
  await machine.sync({ source: createFixtureDirectory(createConfig(pinRepository('kit', kit))), name: 'org' });
  expect(listChanges(await machine.sync({ source: kit.url }))).toEqual(['added kit:git/stash']);
  expect(listIds(await list(machine.options))).toEqual(['fonts', 'git/stash', 'pdf', 'xlsx']);
  expect((await match({ command: 'git stash', ...machine.options })).matches).toHaveLength(1);
});

test("a subscription's patterns select an included root skill over a fixture of the same name", async () => {
  const root = createLocal({ 'SKILL.md': renderSkill('single'), 'notes.md': 'Notes' });
  const source = createFixtureDirectory({
    ...OWN,
    'skills/own/SKILL.md': renderSkill('own'),
    'test/fixtures/single/SKILL.md': renderSkill('single', 'Fixture'),
    ...createConfig(pinRepository('root', root)),
  });
  const machine = createMachine();
  await machine.sync({ source, only: ['single'] });
  expect(machine.listFiles()).toEqual(['skills/single/SKILL.md', 'skills/single/notes.md']);
});

test('a broken config keeps the included items installed, and an error in another key is ignored', async () => {
  const pin = pinRepository('kit', kit);
  const source = createFixtureDirectory({ [CONFIG]: JSON.stringify({ rules: { nope: 1 }, includes: [pin] }), ...OWN });
  const machine = createMachine();
  await machine.sync({ source });
  const brokenConfigs = [
    { [CONFIG]: '{ "includes": [ ' },
    createConfig({ ...pin, onyl: ['pdf'] }),
    createConfig(pin, pin),
    { [CONFIG]: JSON.stringify({ include: [pin] }) },
    { [CONFIG]: Buffer.from(`\ufeff${createConfig(pin)[CONFIG]}`, 'utf16le') },
  ];
  for (const files of brokenConfigs) {
    writeFiles(source, files);
    expect(getRegistry(await machine.sync()).error.code).toBe('bad-config');
    expect(machine.listFiles()).toHaveLength(5);
  }
});

test('a registry revokes an included item, even while its new pin cannot be fetched', async () => {
  const pin = pinRepository('kit', kit);
  const org = server.host('revoking', createConfig(pin));
  const machine = createMachine();
  await machine.sync({ source: org.url });
  const revoked = [{ id: 'git/stash', reason: 'Blocks the release script' }];
  commitFiles(org.dir, { [CONFIG]: JSON.stringify({ includes: [{ ...pin, commit: 'a'.repeat(40) }], revoked }) });
  org.push();
  expect(getRegistry(await machine.sync({ unattended: true })).error.code).toBe('unknown-ref');
  expect(machine.listFiles()).toEqual(['skills/fonts/SKILL.md', 'skills/pdf/SKILL.md', 'skills/xlsx/SKILL.md']);
});

test("an included registry's revocations apply only to its own items, and list and show print the origin", async () => {
  const revoked = ['xlsx', 'own'].map((id) => ({ id, reason: 'Outdated' }));
  const pin = pinRepository('kit', createLocal({ ...KIT_FILES, [CONFIG]: JSON.stringify({ revoked }) }));
  const machine = createMachine();
  await machine.sync({ source: createFixtureDirectory({ ...OWN, ...createConfig(pin) }) });
  expect(listIds(await list(machine.options))).toEqual(['fonts', 'git/stash', 'own', 'pdf']);
  const { lessons } = createUser(machine.options.userFolder);
  expect((await lessons('list')).stdout).toContain('(skill, from kit)');
  expect((await lessons('show', 'pdf')).stdout).toContain(`kit (${pin.source}) at ${pin.commit}`);
});
