import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { syncRegistries } from '../../src/api/sync.ts';
import { computeItemDigest, computeSha256 } from '../../src/format/digest.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createSubscriber, listChanges, readInstalledFiles, readJson } from '../support/team.ts';
import { createUser } from '../support/user.ts';

const createSkills = (...directories) =>
  Object.fromEntries(directories.map((path) => [`${path}/SKILL.md`, renderSkill(path.split('/').at(-1), path)]));

/** Creates a user whose `sync` calls the API in this process. */
function createClient() {
  const user = createUser();
  const sync = (options) => syncRegistries({ userFolder: user.home, cwd: user.home, ...options });
  const listSkills = () =>
    Object.keys(readInstalledFiles(user.agents))
      .flatMap((path) => /^skills\/([^/]+)\/SKILL.md/.exec(path)?.[1] ?? [])
      .sort();
  return { ...user, sync, listSkills, readInstalled: () => readInstalledFiles(user.agents) };
}

test('of two published skills with one name, one is installed and the other can be chosen', async () => {
  const marketplace = JSON.stringify({ plugins: [{ source: './chat' }, { source: './mail' }] });
  const source = createRepository({
    '.claude-plugin/marketplace.json': marketplace,
    ...createSkills('chat/skills/access', 'mail/skills/access', 'tests/x'),
  });
  const { lessons, sync, readInstalled } = createClient();
  const { status, stdout } = await lessons('sync', `file://${source}`, '--name', 'kit');
  expect(status).toBe(0);
  expect(stdout).toContain('passed over 2 items');
  expect(stdout).toContain('`lessons sync kit --include mail/skills/access`');
  for (const path of ['mail/skills/access', 'chat/skills/access']) {
    await sync({ source: 'kit', include: [path] });
    await sync();
    expect(readInstalled()['skills/access/SKILL.md']).toContain(path);
  }
});

test('a new translation does not stop updates', async () => {
  const { change, sync } = await createSubscriber(createSkills('skills/a'));
  change({ ...createSkills('docs/ja/skills/a'), 'skills/a/notes.md': 'text' });
  expect(await sync()).toEqual([0, 'updated team:a']);
});

test('patterns match declared names and paths, and an unmatched --except is reported', async () => {
  const source = createFixtureDirectory({
    ...createSkills('skills/work/a', 'skills/old/c'),
    'skills/tips/SKILL.md': renderSkill('acme-tips'),
  });
  const { sync, listSkills } = createClient();
  const report = await sync({ source, except: ['skills/old', 'typo'] });
  expect(report.homes[0].registries[0].warnings).toEqual(['--except "typo" matches nothing']);
  expect(listSkills()).toEqual(['a', 'tips']);
  await sync({ source, only: ['acme-tips'] });
  expect(listSkills()).toEqual(['tips']);
  await sync({ source, only: ['./skills/work/a/'] });
  expect(listSkills()).toEqual(['a']);
});

test('--skill adds to the selection, and never narrows it', async () => {
  const source = createFixtureDirectory(createSkills('skills/a', 'skills/b', 'skills/c', 'drafts/d'));
  const { sync, listSkills, lessons } = createClient();
  await lessons('sync', source, '--skill', 'a');
  await sync({ source, skill: ['b'] });
  expect(listSkills()).toEqual(['a', 'b']);
  await expect(sync({ source, skill: ['typo'] })).rejects.toMatchObject({ code: 'no-match' });
  await sync({ source, only: [''] });
  await sync({ source, skill: ['d'] });
  expect(listSkills()).toEqual(['a', 'b', 'c', 'd']);
});

test('a second repository with the same name is qualified by its owner', async () => {
  const root = createFixtureDirectory(createSkills('one/skills/a', 'two/skills/b'));
  const { sync } = createClient();
  await sync({ source: `file://${createRepository({}, join(root, 'one/skills'))}` });
  expect(listChanges(await sync({ source: `file://${createRepository({}, join(root, 'two/skills'))}` }))).toEqual([
    'added two-skills:b',
  ]);
});

test('the first sync of over 50 skills offers a choice, which keeps the lessons', async () => {
  const paths = Array.from({ length: 51 }, (_, index) => `skills/s${index}`);
  const source = createFixtureDirectory({ ...createSkills(...paths), 'lessons/x.md': renderLesson('X') });
  const { sync } = createClient();
  const report = await sync({ source, name: 'kit', chooseSkills: async (_, skills) => [skills[50].id] });
  expect(listChanges(report)).toEqual(['added kit:s9', 'added kit:x']);
  expect(listChanges(await sync({ source, chooseSkills: () => expect.unreachable() }))).toEqual([]);
});

test('an unusable file costs only that file, and the lock is the same on every platform', async () => {
  const source = createRepository({
    ...createSkills('skills/a'),
    'shared.md': 'common',
    'skills/a/b:c.md': 'colon',
    'skills/a/z.md': 'last',
  });
  const secret = join(createFixtureDirectory({ secret: 'private' }), 'secret');
  for (const [name, target] of Object.entries({ 'notes.md': '../../shared.md', outside: secret }))
    symlinkSync(target, join(source, 'skills/a', name));
  commitFiles(source);
  const [linux, windows] = [createClient(), createClient()];
  const report = await linux.sync({ source });
  expect(report.homes[0].changes).toMatchObject([
    { action: 'added', detail: expect.stringContaining('left out skills/a/outside') },
  ]);
  const { 'skills/a/b:c.md': colonFile, ...portableFiles } = linux.readInstalled();
  expect(colonFile).toBe('colon');
  expect(portableFiles).toEqual({
    'skills/a/SKILL.md': expect.any(String),
    'skills/a/notes.md': 'common',
    'skills/a/z.md': 'last',
  });

  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  await windows.sync({ source });
  expect(windows.readInstalled()).toEqual(portableFiles);
  expect(listChanges(await windows.sync())).toEqual([]);
  expect(readJson(windows.agents, 'lessons.lock')).toEqual(readJson(linux.agents, 'lessons.lock'));
});

test('a symlink can leave the subdirectory of a source, but not the commit', async () => {
  const server = await startGitServer();
  onTestFinished(() => server.stop());
  const repository = createRepository({ ...createSkills('kit/skills/a'), 'kit/shared.md': 'common' });
  symlinkSync('../../shared.md', join(repository, 'kit/skills/a/notes.md'));
  symlinkSync('../../../../shared.md', join(repository, 'kit/skills/a/outside.md'));
  commitFiles(repository);
  execGit(server.root, 'clone', '--quiet', '--bare', repository, 'kit.git');
  for (const source of [`file://${repository}`, `${server.url}/kit.git`]) {
    const { sync, readInstalled } = createClient();
    await sync({ source, path: 'kit/skills/a' });
    expect(readInstalled()).toEqual({ 'skills/a/SKILL.md': expect.any(String), 'skills/a/notes.md': 'common' });
  }
});

test('only a manual sync removes an item that is no longer published, and says how to keep it', async () => {
  const source = createFixtureDirectory(createSkills('a', 'b'));
  const { sync, listSkills } = createClient();
  await sync({ source, name: 'kit' });
  writeFiles(source, { '.claude-plugin/plugin.json': '{"skills": "./a"}' });
  expect(listChanges(await sync({ unattended: true }))).toEqual(['held kit:b']);
  expect(listSkills()).toEqual(['a', 'b']);
  expect((await sync()).homes[0].changes).toMatchObject([
    { action: 'removed', detail: expect.stringContaining('`lessons sync kit --include ./b`') },
  ]);
  expect(listChanges(await sync({ source: 'kit', include: ['./b'] }))).toEqual(['added kit:b']);
});

test.each([
  ['a fixture', { ...createSkills('skills/a', 'tests/b') }, { a: 'skills/a/', b: 'tests/b/' }, ['a']],
  ['a generic directory', { 'skill/SKILL.md': renderSkill('a') }, { skill: 'skill/' }, ['a']],
  [
    'a root skill',
    { 'SKILL.md': renderSkill('a'), ...createSkills('skills/a', 'skills/b', 'tests/c') },
    { a: '' },
    ['a', 'b'],
  ],
])('a lock from 0.1.0 restores %s exactly', async (_, files, prefixes, publishedIds) => {
  const source = createRepository(files);
  const listFiles = (prefix) =>
    Object.entries(files)
      .filter(([path]) => path.startsWith(prefix))
      .map(([path, text]) => [path.slice(prefix.length), text]);
  const getDigest = (prefix) =>
    computeItemDigest(
      listFiles(prefix).map(([path, text]) => ({ path, sha256: computeSha256(text), executable: false })),
    );
  const skills = Object.fromEntries(Object.entries(prefixes).map(([id, prefix]) => [id, getDigest(prefix)]));
  const lock = {
    format: 1,
    registries: {
      kit: { source: `file://${source}`, commit: execGit(source, 'rev-parse', 'HEAD'), lessons: {}, skills },
    },
  };
  const cwd = writeFiles(createTempDirectory(), {
    '.agents/lessons.json': JSON.stringify({ registries: [{ name: 'kit', source: `file://${source}` }] }),
    '.agents/lessons.lock': JSON.stringify(lock),
  });
  const { sync } = createClient();
  await sync({ cwd, project: true });
  rmSync(join(cwd, '.agents/skills'), { recursive: true });
  await sync({ cwd, project: true, frozen: true });
  const expected = Object.entries(prefixes).flatMap(([id, prefix]) =>
    listFiles(prefix).map(([path, text]) => [`skills/${id}/${path}`, text]),
  );
  expect(readInstalledFiles(join(cwd, '.agents'))).toEqual(Object.fromEntries(expected));
  expect(readJson(cwd, '.agents/lessons.lock')).toEqual(lock);
  await sync({ cwd, project: true, update: true });
  expect(Object.keys(readJson(cwd, '.agents/lessons.lock').registries.kit.skills)).toEqual(publishedIds);
});

test('a negated glob excludes files from a Cursor rule, also in a .md file', async () => {
  const { json } = await createSubscriber({ 'rules/ts.md': '---\nglobs: **/*.ts, !**/*.test.ts, !dist\n---\nText.\n' });
  const countMatches = async (path) => (await json('match', '--path', path)).filter(({ action }) => action).length;
  const paths = ['src/a.ts', 'src/a.test.ts', 'app/dist/a.ts', 'README.md'];
  expect(await Promise.all(paths.map(countMatches))).toEqual([1, 0, 0, 0]);
});

test('validate warns of forms that some hosts reject, and ignores unpublished files', async () => {
  const cwd = createFixtureDirectory({
    'skills/a/SKILL.md': `\ufeff${renderSkill('a')}`,
    'skills/b/SKILL.md': renderSkill('b', '', 'argument-hint: [query]'),
    'tests/fixtures/c/SKILL.md': '---\nunclosed',
  });
  expect((await createUser().json('validate', { cwd })).diagnostics).toMatchObject([
    { file: 'skills/a/SKILL.md', line: 1, rule: 'host-compatibility', severity: 'warning' },
    { file: 'skills/b/SKILL.md', line: 4, rule: 'host-compatibility', severity: 'warning' },
  ]);
});
