import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { removeRegistry } from '../../src/api/registries.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';

const INERT = { 'skills/a/SKILL.md': renderSkill('a') };
const SCRIPT = { ...INERT, 'skills/a/scripts/format.py': 'print(1)' };
const GRANT = { 'skills/a/SKILL.md': renderSkill('a', '', 'allowed-tools: Bash') };
const PLUGIN = { 'skills/a/.claude-plugin/plugin.json': '{"name":"a"}', 'skills/a/hooks/hooks.json': '{}' };

async function syncUnattendedAfter(initialFiles, changedFiles) {
  const [home, source] = [createTempDirectory(), createFixtureDirectory(initialFiles)];
  const options = { cwd: home, userFolder: home };
  await syncRegistries({ ...options, source, name: 'team', updates: 'auto' });
  writeFiles(source, changedFiles);
  return {
    options,
    source,
    agents: join(home, '.agents'),
    report: await syncRegistries({ ...options, unattended: true }),
  };
}

test.each([
  ['a new plugin manifest', INERT, PLUGIN, '.claude-plugin/plugin.json'],
  ['a new grant', INERT, GRANT, 'SKILL.md'],
  ['a changed script with mode 644', SCRIPT, { 'skills/a/scripts/format.py': 'print(2)' }, 'scripts/format.py'],
  ['new text in a skill with a grant', GRANT, { 'skills/a/usage.md': 'Text' }, 'SKILL.md'],
  ['a removal from a plugin', { ...SCRIPT, ...PLUGIN }, { 'skills/a/scripts': null }, '.claude-plugin/plugin.json'],
])('%s is held until a manual sync', async (_, initialFiles, changedFiles, expectedPath) => {
  const { options, source, agents, report } = await syncUnattendedAfter(initialFiles, changedFiles);
  expect(report.homes[0].changes).toMatchObject([{ action: 'held', detail: expect.stringContaining(expectedPath) }]);
  expect(readInstalledFiles(agents)).toEqual(initialFiles);
  expect(listChanges(await syncRegistries({ ...options, unattended: true }))).toEqual(['held team:a']);
  expect(listChanges(await syncRegistries(options))).toEqual(['updated team:a']);
  expect(readInstalledFiles(agents)).toEqual(readInstalledFiles(source));
});

test.each([
  ['new text beside an unchanged script', SCRIPT, { 'skills/a/SKILL.md': renderSkill('a', 'New text') }],
  ['the removal of a script', SCRIPT, { 'skills/a/scripts': null }],
  ['the removal of a grant', GRANT, INERT],
  [
    'the removal of a whole plugin',
    { ...INERT, ...PLUGIN, 'skills/b/SKILL.md': renderSkill('b') },
    { 'skills/a': null },
  ],
])('%s is applied unattended', async (_, initialFiles, changedFiles) => {
  const { source, agents } = await syncUnattendedAfter(initialFiles, changedFiles);
  expect(readInstalledFiles(agents)).toEqual(readInstalledFiles(source));
});

describe('a command for another registry', () => {
  const OTHER = { 'lessons/b.md': renderLesson('B') };

  /** Subscribes to each of `sources` in order, with `only` as the selection of `team`. */
  async function subscribe(sources, only) {
    const home = createTempDirectory();
    const options = { cwd: home, userFolder: home };
    const directories = {};
    for (const [name, files] of Object.entries(sources)) {
      directories[name] = createFixtureDirectory(files);
      await syncRegistries({ ...options, source: directories[name], name, only: name === 'team' ? only : undefined });
    }
    return { ...directories, options, readInstalled: () => readInstalledFiles(join(home, '.agents')) };
  }

  test.each([
    ['sync NAME', (options) => syncRegistries({ ...options, source: 'other' })],
    [
      'sync NEW_SOURCE',
      (options) => syncRegistries({ ...options, source: createFixtureDirectory(OTHER), name: 'new' }),
    ],
    ['registry remove', (options) => removeRegistry('other', options)],
  ])('%s leaves held items held', async (_, runCommand) => {
    const { team, options, readInstalled } = await subscribe({ team: INERT, other: OTHER });
    writeFiles(team, { ...SCRIPT, 'skills/c/SKILL.md': renderSkill('c', '', 'allowed-tools: Bash') });
    const expectedChanges = ['held team:a', 'held team:c'];
    expect(listChanges(await syncRegistries({ ...options, unattended: true }))).toEqual(expectedChanges);
    expect(listChanges(await runCommand(options))).toEqual(expect.arrayContaining(expectedChanges));
    expect(Object.keys(readInstalled()).filter((path) => path.startsWith('skills/'))).toEqual(['skills/a/SKILL.md']);
    expect(listChanges(await syncRegistries({ ...options, source: 'team' }))).toEqual([
      'added team:c',
      'updated team:a',
    ]);
  });

  test('registry remove uninstalls its skill, although the replacement is held', async () => {
    const { other, options, readInstalled } = await subscribe({ other: { ...OTHER, ...INERT }, team: SCRIPT });
    writeFiles(other, { skills: null });
    expect(listChanges(await syncRegistries({ ...options, unattended: true }))).toEqual(['held team:a']);
    expect(listChanges(await removeRegistry('other', options))).toEqual([
      'held team:a',
      'removed other:a',
      'removed other:b',
    ]);
    expect(readInstalled()).toEqual({});
  });

  test('registry remove installs a shadowed skill that was never held', async () => {
    const { options, readInstalled } = await subscribe({ other: INERT, team: SCRIPT });
    await removeRegistry('other', options);
    expect(readInstalled()).toEqual(SCRIPT);
  });

  test('sync SOURCE installs its dependency on a skill that can run code', async () => {
    const { options } = await subscribe({ team: { ...OTHER, ...SCRIPT } }, ['b']);
    const source = createFixtureDirectory({ 'skills/c/SKILL.md': renderSkill('c', '', 'depends: [a]') });
    expect(listChanges(await syncRegistries({ ...options, source, name: 'other' }))).toEqual([
      'added other:c',
      'added team:a',
    ]);
  });
});
