import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { removeRegistry } from '../../src/api/registries.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { createRepository } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';

const RECORD = '.lessons/installed.json';
const MIRROR = '.lessons/registries/team/mirror';
const FILES = {
  'lessons/kept.md': renderLesson('Kept'),
  'lessons/edited.md': renderLesson('Edited'),
  'lessons/withdrawn.md': renderLesson('Withdrawn'),
  'skills/tool/SKILL.md': renderSkill('tool'),
  'skills/tool/references/usage.md': 'Usage\n',
};

async function createSubscriber(source, ownFiles = {}) {
  const home = createTempDirectory();
  const agents = writeFiles(join(home, '.agents'), ownFiles);
  const options = { cwd: home, userFolder: home };
  await syncRegistries({ ...options, source, name: 'team' });
  return { agents, options, runSync: async (more) => listChanges(await syncRegistries({ ...options, ...more })) };
}

describe('installed.json', () => {
  test.each([
    ['is truncated', { [RECORD]: '{"format":1,"items":[{"regi' }],
    ['is empty', { [RECORD]: '' }],
    ['names no format', { [RECORD]: '{"items":[],"pending":[]}' }],
    ['has an invalid record', { [RECORD]: '{"format":1,"items":[{"type":"skill","id":"tool"}],"pending":[]}' }],
    ['is missing', { [RECORD]: null }],
    ['is damaged and the mirror is missing', { [RECORD]: '{', [MIRROR]: null }],
    ['is damaged and the lock is missing', { [RECORD]: '{', 'lessons.lock': null }],
  ])('%s: withdrawn items are removed, updates are installed and edits are kept', async (_, damage) => {
    const upstream = createFixtureDirectory(FILES);
    const { agents, runSync } = await createSubscriber(upstream);
    const userFiles = { 'lessons/team/edited.md': renderLesson('My edit'), 'lessons/team/own.md': renderLesson('Own') };
    writeFiles(agents, { ...userFiles, ...damage });
    writeFiles(upstream, { 'lessons/withdrawn.md': null, 'skills/tool/references/usage.md': 'New usage\n' });

    const expectedChanges = ['edited team:edited', 'removed team:withdrawn', 'updated team:tool'];
    expect(await runSync({ dryRun: true })).toEqual(expectedChanges);
    expect(await runSync()).toEqual(expectedChanges);
    expect(readInstalledFiles(agents)).toEqual({
      ...userFiles,
      'lessons/team/kept.md': renderLesson('Kept'),
      'skills/tool/SKILL.md': renderSkill('tool'),
      'skills/tool/references/usage.md': 'New usage\n',
    });
    expect(await runSync()).toEqual(['edited team:edited']);
  });

  test('a rebuilt record claims an edited skill, but not an unrelated skill with the same name', async () => {
    const ownSkill = { 'skills/other/SKILL.md': '---\nname: other\ndescription: Mine\n---\n' };
    const upstream = createFixtureDirectory({
      'skills/tool/SKILL.md': renderSkill('tool'),
      'skills/other/SKILL.md': renderSkill('other'),
    });
    const { agents, runSync } = await createSubscriber(upstream, ownSkill);
    writeFiles(agents, { [RECORD]: '{', 'skills/tool/SKILL.md': renderSkill('tool', 'My edit') });
    expect(await runSync()).toEqual(['clash team:other', 'edited team:tool']);
  });

  test('an adopted item whose record was lost is backed up before it is removed', async () => {
    const files = { 'skills/tool/SKILL.md': renderSkill('tool') };
    const { agents, options, runSync } = await createSubscriber(createFixtureDirectory(files), files);
    writeFiles(agents, { [RECORD]: '{' });
    expect(await runSync()).toEqual([]);
    await removeRegistry('team', options);
    expect(existsSync(join(agents, 'skills/tool'))).toBe(false);
    expect(Object.values(readFiles(join(agents, '.lessons/backups')))).toEqual([renderSkill('tool')]);
  });
});

test.each([
  ['commit', (text) => text.replace(/(?<="commit":")\w{8}/, '00000000')],
  ['bucket list', (text) => text.replace(/"buckets":\[.*\]/, '"buckets":[]')],
  ['item digest', (text) => text.replace(/(?<="digest":"sha256:)\w{8}/, '00000000')],
  ['item id', (text) => text.replace('"id":"kept"', '"id":"kepz"')],
])('a mirror with a damaged %s changes neither the lock nor the installed files', async (_, corruptText) => {
  const { agents, runSync } = await createSubscriber(createRepository(FILES));
  const readState = () => [readFileSync(join(agents, 'lessons.lock'), 'utf8'), readInstalledFiles(agents)];
  const [expectedState, intactMirror] = [readState(), readFiles(join(agents, MIRROR), 'latin1')];
  for (const name of readdirSync(join(agents, MIRROR)))
    writeFileSync(join(agents, MIRROR, name), corruptText(intactMirror[name]), 'latin1');
  expect(readFiles(join(agents, MIRROR), 'latin1')).not.toEqual(intactMirror);
  expect(await runSync()).toEqual([]);
  expect(readState()).toEqual(expectedState);
});
