import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import * as api from '../../src/api/index.ts';
import { readConfig } from '../../src/home/config.ts';
import { saveSubscription } from '../../src/home/edit-config.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { listGuardErrors } from '../../src/library/guards/list-errors.ts';
import { createInProcessConversation } from '../hosts/support.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges } from '../support/team.ts';

const GUARD = renderLesson('Guard', 'action: block\nmatch:\n  calls:\n    - command: make deploy', 'Use the pipeline.');

function createHome(files = {}) {
  const home = createFixtureDirectory(files);
  return { cwd: home, userFolder: home };
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['drop a passed-over guard', ['lessons/templates/t.md'], [''], 'templates/t'],
  ['replace a guard with another item of its id', undefined, ['rules/g.md'], 'g'],
])('an agent cannot %s', async (_, savedInclude, include, id) => {
  const options = createHome();
  const source = createFixtureDirectory({
    'lessons/g.md': GUARD,
    'lessons/templates/t.md': GUARD.replace('make deploy', 'make clean'),
    'rules/g.md': '---\nglobs: "*.ts"\n---\nAdvice.\n',
  });
  await api.sync({ ...options, source, name: 'kit', include: savedInclude });
  vi.stubEnv('CLAUDECODE', '1');
  await expect(api.sync({ ...options, source: 'kit', include })).rejects.toMatchObject({ code: 'needs-person' });
  expect(await api.show(id, options)).toMatchObject({ action: 'block' });
});

test.each(['', '{}', '{"registriez": []}'])(
  'an unattended sync uninstalls nothing if lessons.json is %j',
  async (text) => {
    const options = createHome();
    await api.sync({ ...options, source: createFixtureDirectory({ 'lessons/g.md': GUARD }), name: 'kit' });
    writeFiles(options.cwd, { '.agents/lessons.json': text });
    await expect(api.sync({ ...options, unattended: true })).rejects.toThrow(/no longer lists "kit"/);
    expect(await api.show('g', options)).toMatchObject({ action: 'block' });
    expect(listChanges(await api.sync(options))).toContain('removed kit:g');
  },
);

test('only a manual sync by a person removes a guard that a new root skill hides', async () => {
  const options = createHome();
  const source = createFixtureDirectory({ 'lessons/g.md': GUARD });
  await api.sync({ ...options, source, name: 'kit', updates: 'auto' });
  writeFiles(source, { 'SKILL.md': renderSkill('kit') });
  expect(listChanges(await api.sync({ ...options, unattended: true }))).toContain('held kit:g');
  vi.stubEnv('CLAUDECODE', '1');
  expect(listChanges(await api.sync(options))).toEqual(['held kit:g']);
  vi.unstubAllEnvs();
  expect(listChanges(await api.sync(options))).toEqual(['removed kit:g']);
});

test('a skill stays selected by its directory name, and installed while its new id is held', async () => {
  const options = createHome();
  // The id equals the directory's name, as it always did in 0.1.0.
  const source = createFixtureDirectory({ 'pkg/skill/SKILL.md': renderSkill('skill'), 'pkg/skill/run.sh': 'true' });
  await api.sync({ ...options, source, name: 'kit', only: ['skill'], updates: 'auto' });
  writeFiles(source, { 'pkg/skill/SKILL.md': renderSkill('tool') });
  expect(listChanges(await api.sync({ ...options, unattended: true }))).toEqual(['held kit:tool']);
  expect(listChanges(await api.sync(options))).toEqual(['added kit:tool', 'removed kit:skill']);
});

test('OWNER/REPO@SKILL in lessons.json selects that skill, until the selection is changed', () => {
  const registries = [
    { name: 'kit', source: 'acme/kit/skills@pdf#v1' },
    { name: 'directory', source: 'vendor/kit@2' },
    { name: 'ssh', source: 'git@example.com:kit' },
  ];
  const { user } = resolveWorkspace(
    createHome({ '.agents/lessons.json': JSON.stringify({ registries }), 'vendor/kit@2/README.md': '' }),
  );
  const expanded = { name: 'kit', source: 'acme/kit/skills#v1' };
  expect(readConfig(user).registries).toEqual([{ ...expanded, only: ['skill:pdf'] }, ...registries.slice(1)]);
  saveSubscription(user, expanded);
  expect(readConfig(user).registries).toEqual([expanded, ...registries.slice(1)]);
});

test('every sync on Windows names the items that it cannot store', async () => {
  const options = createHome();
  const source = createFixtureDirectory({ 'lessons/a:b.md': GUARD, 'skills/aux/SKILL.md': renderSkill('aux') });
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  await api.sync({ ...options, source, name: 'kit' });
  expect((await api.sync(options)).homes[0].registries[0].warnings.toSorted()).toEqual([
    expect.stringMatching(/^a:b is not installed on this platform/),
    expect.stringMatching(/^aux is not installed on this platform/),
  ]);
  expect(await api.listSilencedGuards(options)).toMatchObject([{ id: 'a:b' }]);
});

test.each(['{"dirs": ["~/extra", {}]}', '{"dirs": ["~/extra"], "dirs": []}', '{"dirs": {"0": "~/extra"}}'])(
  'a guard under `dirs` denies with the invalid settings %s',
  async (settings) => {
    const { home, agents, shell } = createInProcessConversation('claude', {});
    writeFiles(home, { 'extra/g.md': GUARD });
    writeFiles(agents, { 'lessons.json': settings });
    expect((await shell('make deploy')).denied).toEqual(['Guard']);
  },
);

test.each([
  ['{"dirs": ["~/extrb"]}', /not a directory/],
  ['{"dirz": ["~/extra"]}', /"dirz" is ignored/],
])('the settings %s are reported as a guard error', async (settings, message) => {
  const options = createHome({ '.agents/lessons.json': settings, 'extra/g.md': GUARD });
  expect(await listGuardErrors(resolveWorkspace(options))).toMatchObject([
    { error: { message: expect.stringMatching(message) } },
  ]);
});
