// Each test writes a file from a callback that runs after the file is read and before it is replaced.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editItem } from '../../src/api/edit.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { syncHome } from '../../src/sync/sync-home.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';

const [LESSON, SKILL] = ['lessons/team/a.md', 'skills/s/SKILL.md'];
const USER_TEXT = renderLesson('Concurrent edit');

async function subscribe() {
  const home = createTempDirectory();
  const source = createFixtureDirectory({ 'lessons/a.md': renderLesson('A'), [SKILL]: renderSkill('s') });
  const options = { cwd: home, userFolder: home };
  await syncRegistries({ ...options, source, name: 'team' });
  return { options, source, agents: join(home, '.agents') };
}

test.each([
  ['a lesson that it updates', { 'lessons/a.md': renderLesson('A2') }, LESSON, 'conflict team:a'],
  ['a lesson that it removes', { 'lessons/a.md': null }, LESSON, 'conflict team:a'],
  ['a lesson that it adds', { 'lessons/b.md': renderLesson('B') }, 'lessons/team/b.md', 'clash team:b'],
  ['a skill in which it updates one file', { [SKILL]: renderSkill('s', 'New') }, SKILL, 'conflict team:s'],
  ['a skill whose directory it replaces', { 'skills/s/usage.md': 'Usage' }, SKILL, 'conflict team:s'],
  ['an extra file in a skill that it replaces', { 'skills/s/usage.md': 'Usage' }, 'skills/s/notes', 'updated team:s'],
  ['a skill that it removes', { 'skills/s': null }, SKILL, 'conflict team:s'],
])('sync keeps a write made after planning to %s', async (_, upstreamChange, path, expectedNextChange) => {
  const { options, source, agents } = await subscribe();
  writeFiles(source, { ...upstreamChange, 'lessons/z.md': renderLesson('Z') });
  const expectedFiles = { ...readInstalledFiles(agents), [path]: USER_TEXT, 'lessons/team/z.md': renderLesson('Z') };
  const workspace = resolveWorkspace(options);
  const checkPlan = () => writeFiles(agents, { [path]: USER_TEXT });
  const { changes } = await syncHome(workspace, workspace.user, { checkPlan });
  expect(changes.filter(({ id }) => id !== 'z')).toMatchObject([
    { action: 'failed', detail: expect.stringContaining('was modified during sync and was not overwritten') },
  ]);
  expect(readInstalledFiles(agents)).toEqual(expectedFiles);
  expect(listChanges(await syncRegistries(options))).toEqual([expectedNextChange]);
  expect(readInstalledFiles(agents)[path]).toBe(USER_TEXT);
});

test('edit keeps a write made while the editor is open', async () => {
  const { options, agents } = await subscribe();
  const rewrite = (text) => {
    writeFiles(agents, { [LESSON]: USER_TEXT });
    return `${text}From the editor\n`;
  };
  await expect(editItem('a', rewrite, options)).rejects.toMatchObject({ code: 'changed-meanwhile' });
  expect(readInstalledFiles(agents)[LESSON]).toBe(USER_TEXT);
});
