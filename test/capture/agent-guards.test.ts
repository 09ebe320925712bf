import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import * as api from '../../src/api/index.ts';
import { isGuardCovered } from '../../src/library/guards/coverage.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

const AGENT = { env: { CLAUDECODE: '1' } };
const renderGuard = (command = 'make deploy', action = 'block') =>
  renderLesson('Guard', `action: ${action}\nmatch:\n  calls:\n    - command: ${command}`, 'Use the pipeline.');

/** A home that subscribes to `kit`, which has the guard `g` and the advice `tip`. */
async function createSubscriber(localFiles = {}) {
  const home = createFixtureDirectory(localFiles);
  const registry = createFixtureDirectory({ 'lessons/g.md': renderGuard(), 'lessons/tip.md': renderLesson('Tip') });
  const options = { cwd: home, userFolder: home };
  await api.sync({ ...options, source: registry, name: 'kit' });
  return { home, registry, options };
}

const enterAgent = () => vi.stubEnv('CLAUDECODE', '1');
const listCauses = async (options) =>
  (await api.listSilencedGuards(options)).map(({ source, id, cause }) => `${cause} ${source}:${id}`);
const readStoredFiles = (home) =>
  Object.entries(readFiles(home)).filter(([path]) => !path.includes('.lessons/') || path.endsWith('installed.json'));

afterEach(() => vi.unstubAllEnvs());

describe('inside an agent', () => {
  const repointRegistry = (files) => (options) =>
    api.sync({ ...options, name: 'kit', source: createFixtureDirectory(files) });

  test.each(
    Object.entries({
      archive: (options) => api.archive('g', options),
      'edit --action': (options) => api.edit('g', { action: 'pause' }, options),
      'edit --trigger': (options) => api.edit('g', { trigger: ['command: make deploy --prod'] }, options),
      'edit --unless': (options) => api.edit('g', { unless: ['-n'] }, options),
      'edit --scope': (options) => api.edit('g', { scope: ['other'] }, options),
      'edit --status': (options) => api.edit('g', { status: 'deprecated' }, options),
      'edit of the text': (options) => api.edit('g', () => renderLesson('Guard'), options),
      'config set enabled': (options) => api.setSetting('enabled', 'false', options),
      'config set dirs': (options) =>
        api.setSetting('dirs', createFixtureDirectory({ 'g.md': renderLesson('Other') }), options),
      'registry remove': (options) => api.removeRegistry('kit', options),
      'sync --except': (options) => api.sync({ ...options, except: ['g'] }),
      'sync --only': (options) => api.sync({ ...options, only: ['tip'] }),
      'sync of a source without the guard': repointRegistry({ 'lessons/tip.md': renderLesson('Tip') }),
      'sync of a source with a weaker guard': repointRegistry({ 'lessons/g.md': renderGuard('make deploy', 'pause') }),
    }),
  )('%s is rejected and changes nothing', async (_, operation) => {
    const { home, options } = await createSubscriber();
    const before = readStoredFiles(home);
    enterAgent();
    await expect(operation(options)).rejects.toMatchObject({
      code: 'needs-person',
      message: expect.stringContaining('kit:g'),
    });
    expect(readStoredFiles(home)).toEqual(before);
    expect(await api.show('g', options)).toMatchObject({ action: 'block', status: 'active' });
    expect((await api.sync({ ...options, offline: true })).homes[0].changes).toEqual([]);
  });

  test('changes that weaken no guard are accepted', async () => {
    const { options } = await createSubscriber();
    enterAgent();
    await api.archive('tip', options);
    await api.restore('tip', options);
    await api.sync({ ...options, except: ['tip'] });
    await api.setSetting('autoInclude', 'false', options);
    await api.setSetting('dirs', createFixtureDirectory({ 'other.md': renderLesson('Other') }), options);
    await repointRegistry({ 'lessons/renamed.md': renderGuard() })(options);
    await api.edit('renamed', { priority: 2, body: 'New text', trigger: ['command: make'] }, options);
    expect(await api.show('renamed', options)).toMatchObject({ match: { calls: [{ command: 'make' }] } });
  });

  test('a registry under auto may withdraw its guard, and one of two equal guards may be removed', async () => {
    const { registry, options } = await createSubscriber();
    await api.sync({ ...options, source: 'kit', updates: 'auto' });
    await api.sync({ ...options, source: createFixtureDirectory({ 'lessons/g.md': renderGuard() }), name: 'copy' });
    enterAgent();
    await api.removeRegistry('copy', options);
    writeFiles(registry, { 'lessons/g.md': null });
    expect((await api.sync({ ...options, source: 'kit' })).homes[0].changes).toMatchObject([{ action: 'removed' }]);
  });

  test('reset keeps an edit that raised a guard, and undoes one that lowered it', async () => {
    const { options } = await createSubscriber();
    await api.edit('tip', () => renderGuard('make clean'), options);
    await api.edit('g', { action: 'advise' }, options);
    enterAgent();
    await expect(api.reset('tip', options)).rejects.toMatchObject({ code: 'needs-person' });
    await api.reset('g', options);
    expect(await listCauses(options)).toEqual([]);
  });

  test('local guards are protected too', async () => {
    const { options } = await createSubscriber({
      '.agents/lessons/own.md': renderGuard('make clean'),
      'extra/extra.md': renderGuard('make release'),
    });
    await api.setSetting('dirs', '~/extra', options);
    enterAgent();
    await expect(api.archive('own', options)).rejects.toThrow('user:own');
    await expect(api.setSetting('dirs', '', options)).rejects.toThrow('user:extra');
    expect((await api.setSetting('dirs', '~/extra,~/more', options)).value).toHaveLength(2);
  });

  test('import and add neither shadow nor narrow a guard', async () => {
    const { home, options } = await createSubscriber({
      'g.mdc': '# Rule\n',
      '.agents/lessons/own.md': renderGuard('make clean'),
    });
    enterAgent();
    const { failures } = await api.importLessons(['g.mdc'], options);
    expect(failures).toMatchObject([{ message: expect.stringContaining('kit:g') }]);
    await api.add({ name: 'g', body: 'Other' }, options);
    const duplicate = { summary: 'Guard', body: 'Use the pipeline.', trigger: ['command: make clean'], unless: ['-n'] };
    await api.add(duplicate, options);
    await expect(api.add(duplicate, { ...options, byAgent: false })).rejects.toThrow('user:own');
    expect(readFiles(home)['.agents/lessons/own.md']).not.toContain('unless');
    expect(await listCauses(options)).toEqual([]);
  });

  test("disabling is rejected for another project's guard, and accepted when there is no guard", async () => {
    const { home, lessons } = createUser();
    const project = createFixtureDirectory({ '.agents/lessons/g.md': renderGuard() });
    await lessons('setup', 'claude');
    expect((await lessons('setup', '--remove', AGENT)).status).toBe(0);
    await lessons('setup', 'claude');
    await api.sync({ cwd: project, userFolder: home, project: true });
    const before = readStoredFiles(home);
    expect((await lessons('setup', '--remove', AGENT)).stderr).toContain('would weaken project:g');
    expect((await lessons('config', 'set', 'enabled', 'false', AGENT)).stderr).toContain('would weaken project:g');
    expect(readStoredFiles(home)).toEqual(before);
  });
});

describe('silenced guards', () => {
  test.each([
    ['archived', (options) => api.archive('g', options)],
    ['excluded', (options) => api.sync({ ...options, except: ['g'] })],
    ['edited', (options) => api.edit('g', { unless: ['-n'] }, options)],
    [
      'not-installed',
      ({ cwd }) => api.refresh({ cwd: writeFiles(cwd, { '.agents/lessons/kit': null }), userFolder: cwd }),
    ],
    ['disabled', (options) => api.setSetting('enabled', 'false', options)],
  ])('one that is %s is listed, and its remedy restores it', async (cause, silence) => {
    const { home, options } = await createSubscriber();
    await silence(options);
    expect(await listCauses(options)).toEqual([`${cause} kit:g`]);
    const [{ remedy }] = await api.listSilencedGuards(options);
    const [, command] = /run `lessons (.*?)`/i.exec(remedy);
    await createUser(home).lessons(...command.replaceAll("'", '').split(' '));
    expect(await listCauses(options)).toEqual([]);
  });

  test("an untrusted project's guard is not listed", async () => {
    const cwd = createFixtureDirectory({ '.agents/lessons/g.md': renderGuard() });
    expect(await listCauses({ cwd, userFolder: createTempDirectory() })).toEqual([]);
  });

  test('status and doctor name the file that shadows a guard', async () => {
    const { home } = await createSubscriber({ '.agents/lessons/g.md': renderLesson('Other') });
    const { json, lessons } = createUser(home);
    const guard = { id: 'g', source: 'kit', action: 'block', cause: 'shadowed' };
    const remedy = `Rename or delete ${join(home, '.agents', 'lessons', 'g.md')}.`;
    expect((await json('status')).silencedGuards).toMatchObject([{ ...guard, remedy }]);
    expect(await json('doctor')).toContainEqual(expect.objectContaining({ silencedGuard: guard, remedy }));
    expect((await lessons('status')).stdout).toContain(remedy);
  });
});

test.each([
  [{ command: 'git push --force' }, { command: 'git push' }, true],
  [{ command: 'git pushx' }, { command: 'git push' }, false],
  [{ command: 'git push', unless: ['-n', '-v'] }, { command: 'git push', unless: ['-n'] }, true],
  [{ command: 'git stash push', unless: ['list'] }, { command: 'git stash', unless: ['list'] }, false],
  [{ path: '*.env', content: 'KEY' }, { path: '*.env' }, true],
  [{ path: '*.env' }, { path: '*.env', tool: 'read' }, false],
  [{ regex: 'drop' }, { regex: 'drop', ignoreQuoted: true }, false],
])('the rule %j is covered by %j: %s', (before, after, expected) => {
  const createGuard = (rule) => ({ action: 'block', status: 'active', scope: [], match: { calls: [rule] } });
  expect(isGuardCovered(createGuard(before), [createGuard(after)])).toBe(expected);
});
