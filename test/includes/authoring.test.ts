import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { build, include, publish, test as testRegistry, validate } from '../../src/api/index.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { readJson } from '../support/team.ts';
import { createUser } from '../support/user.ts';
import { CONFIG, createConfig, getHead, KIT_FILES, listIds, renderGuard } from './support.ts';

const OWN = { 'lessons/own.md': renderLesson('Own') };
const createKit = () => {
  const source = createRepository(KIT_FILES);
  return { name: 'kit', source, commit: getHead(source) };
};

test('include writes a pin, and moves it while keeping the patterns and comments', async () => {
  const { source, commit } = createKit();
  const cwd = createRepository({ ...OWN, [CONFIG]: '{\n  // A comment\n  "rules": {},\n}\n' });
  const user = createUser();
  const { stdout } = await user.lessons('include', source, '--name', 'kit', '--only', 'pdf', {
    cwd: join(cwd, 'lessons'),
  });
  expect(stdout).toContain(`kit is now pinned to ${commit.slice(0, 7)}: 2 items`);
  const before = readFileSync(join(cwd, CONFIG), 'utf8');
  expect(before).toContain('// A comment');
  expect(await include(source, { cwd })).toMatchObject({ outcome: 'unchanged', name: 'kit' });

  const next = commitFiles(source);
  writeFiles(source, { 'skills/pdf/SKILL.md': null });
  expect(await include('kit', { cwd })).toMatchObject({ outcome: 'updated', previousCommit: commit, only: ['pdf'] });
  expect(readFileSync(join(cwd, CONFIG), 'utf8')).toBe(before.replace(commit, next));
  expect(listIds((await include('kit', { cwd, only: [''], except: ['skill:*'] })).items)).toEqual(['git/stash']);
});

test('include writes nothing after an error', async () => {
  const { source } = createKit();
  const [cwd, out, empty] = [createRepository(OWN), createTempDirectory(), createRepository({ 'README.md': '' })];
  await build({ dir: source, out });
  await expect(include(source, { cwd, only: ['typo'] })).rejects.toMatchObject({ code: 'no-match' });
  await expect(include(source, { cwd, name: '../kit' })).rejects.toMatchObject({ code: 'usage' });
  await expect(include(empty, { cwd })).rejects.toMatchObject({ code: 'no-items' });
  await expect(include(source, { cwd, userFolder: cwd })).rejects.toMatchObject({ code: 'usage' });
  await expect(include(`file://${cwd}`, { cwd })).rejects.toMatchObject({ code: 'include-cycle' });
  await expect(include(out, { cwd })).rejects.toMatchObject({ code: 'bad-include' });
  expect(existsSync(join(cwd, CONFIG))).toBe(false);
});

test("validate finds a cycle through the checkout's remote", async () => {
  const remote = createRepository(OWN);
  const source = createRepository(createConfig({ name: 'org', source: remote, commit: getHead(remote) }));
  const cwd = createRepository({ ...OWN, ...createConfig({ name: 'kit', source, commit: getHead(source) }) });
  execGit(cwd, 'remote', 'add', 'origin', remote);
  await expect(validate(['.'], { cwd })).rejects.toMatchObject({ code: 'include-cycle' });
});

test('the summary of a moved pin lists the changed included items, before it is committed', async () => {
  const kit = createKit();
  const cwd = createRepository({ ...OWN, ...createConfig(kit) });
  const commit = commitFiles(kit.source, {
    'lessons/git/stash.md': null,
    'lessons/git/status.md': renderGuard('git status').replace('action:', 'examples:\n  fires: [git log]\naction:'),
    'skills/pdf/run.sh': '#!/bin/sh\n',
  });
  await include('kit', { cwd });
  const { changes, summary, items } = await validate(['.'], { cwd, base: 'HEAD', changed: true });
  expect(changes.map(({ change, id }) => `${change} ${id}`)).toEqual([
    'removed git/stash',
    'added git/status',
    'changed pdf',
  ]);
  expect(items).toBe(2);
  for (const text of [
    '**Newly denies calls** (block): `git/status`',
    '**No longer denies calls**: `git/stash`',
    '**Can run code or grant a permission**: `pdf/run.sh`',
    `commit: \`${kit.commit}\` → \`${commit}\``,
    'changed skill `pdf` from `kit`',
  ])
    expect(summary).toContain(text);
  expect(summary).not.toContain('levels of the rules');
  expect((await testRegistry({ cwd })).failures).toMatchObject([
    { file: '@kit/lessons/git/status.md', rule: 'example' },
  ]);
});

test('a branch can repair an include that its base cannot read', async () => {
  const kit = createKit();
  const cwd = createRepository({ ...OWN, ...createConfig({ ...kit, commit: 'a'.repeat(40) }) });
  await include('kit', { cwd });
  const { changes, summary } = await validate(['.'], { cwd, base: 'HEAD' });
  expect(changes).toHaveLength(4);
  expect(summary).toContain('Its earlier items are unknown');
});

test('validate reports overrides, conflicts and unmatched patterns', async () => {
  const other = createRepository({ 'skills/sheets/SKILL.md': renderSkill('xlsx', 'Another') });
  const cwd = createRepository({
    'lessons/git/stash.md': renderLesson('Own'),
    ...createConfig({ ...createKit(), except: ['typo'] }, { name: 'other', source: other, commit: getHead(other) }),
  });
  const { diagnostics } = await validate(['.'], { cwd });
  expect(diagnostics.map(({ severity, rule, text }) => `${severity} ${rule} ${text}`).sort()).toEqual([
    'error include-conflict sheets',
    'warning include-override git/stash',
    'warning include-pattern typo',
  ]);
});

test('the published manifest and the catalogue name the origin', async () => {
  const kit = createKit();
  const [dir, remote, out] = [
    createRepository({ ...OWN, ...createConfig(kit) }),
    createTempDirectory(),
    createTempDirectory(),
  ];
  execGit(remote, 'init', '--quiet', '--bare', '--initial-branch', 'main');
  execGit(dir, 'remote', 'add', 'origin', remote);
  execGit(dir, 'push', '--quiet', 'origin', 'main');
  expect(await publish({ dir })).toMatchObject({ outcome: 'published', items: 5 });
  const { items } = JSON.parse(execGit(remote, 'show', 'lessons-index:manifest.json'));
  expect(items.find(({ id }) => id === 'pdf').includedFrom).toEqual(kit);

  await build({ dir, out, site: true, editUrl: 'https://git.example.com/acme/org/edit/main/' });
  expect(readJson(out, 'manifest.json').items).toEqual(items);
  const page = readFileSync(join(out, 'skills/pdf.html'), 'utf8');
  expect(page).toContain(kit.commit.slice(0, 7));
  expect(page).not.toContain('Edit the source');
});

test("validate reports a third party's revocation until the registry adopts it, also after the pin moves", async () => {
  const pin = createKit();
  const cwd = createRepository({ ...OWN, ...createConfig(pin) });
  const revoked = [{ id: 'git/stash', reason: 'Blocks a script' }];
  const others = [
    { id: 'own', reason: 'Not theirs' },
    { id: 'pdf', reason: 'Old', digest: `sha256:${'0'.repeat(64)}` },
  ];
  const commit = commitFiles(pin.source, { [CONFIG]: JSON.stringify({ revoked: [...revoked, ...others] }) });
  const listWarnings = async (base) =>
    (await validate(['.'], { cwd, base })).diagnostics.filter(({ rule }) => rule === 'include-revoked');
  const expected = [{ severity: 'warning', text: 'git/stash', message: expect.stringContaining('Blocks a script') }];
  expect(await listWarnings()).toMatchObject(expected);
  writeFiles(cwd, createConfig({ ...pin, commit }));
  expect(await listWarnings('HEAD')).toMatchObject(expected);
  writeFiles(cwd, { [CONFIG]: JSON.stringify({ includes: [pin], revoked }) });
  expect(await listWarnings()).toEqual([]);
});
