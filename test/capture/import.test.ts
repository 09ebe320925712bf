import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importLessons, show, validate } from '../../src/api/index.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import { createProject, readTextFile } from './support.ts';

const createEntry = (slug, overrides) => ({
  slug,
  summary: slug,
  problem: 'It breaks.',
  solution: 'Do not.',
  scope: null,
  toolNames: ['Bash'],
  ...overrides,
});
const toRegexSources = (...sources) => sources.map((source) => ({ source, flags: '' }));
const writeJsonFile = (value) =>
  join(createFixtureDirectory({ 'lessons.json': JSON.stringify(value) }), 'lessons.json');
const createMatcher =
  (user, options = {}) =>
  async (query) =>
    (await findMatches(user, { ...query, ...options })).map(({ id, action }) => `${id} ${action}`).sort();

test('an imported manifest matches the same calls, and its guards block', async () => {
  const user = createUser();
  const lessons = {
    a: createEntry('guard', {
      type: 'guard',
      commandMatchTarget: 'executable',
      commandRegexSources: toRegexSources('\\bfrob\\b(?!.*--safe)'),
    }),
    b: createEntry('writes', {
      toolNames: ['Edit', 'Write', 'mcp__x__y'],
      commandRegexSources: toRegexSources('eval\\('),
      pathRegexSources: [{ source: '.*/[^/]*\\.js', flags: 'i' }],
    }),
    c: createEntry('plans', {
      toolNames: ['Write'],
      pathRegexSources: toRegexSources('^(?!.*/old/).*/(plans|specs)/.*\\.md$'),
    }),
    d: createEntry('standing', { type: 'directive', toolNames: [] }),
  };
  const { losses } = await user.json('import', writeJsonFile({ config: {}, lessons }));
  expect(losses.map(({ message }) => message).join()).toMatch(/settings.*other tools.*globs/);
  expect(await validate([user.agents], getOptions(user))).toEqual({ items: 4, diagnostics: [] });
  const listMatches = createMatcher(user);
  expect(await listMatches({ command: 'frob it' })).toEqual(['guard block']);
  expect(await listMatches({ command: 'frob --safe; echo "frob" eval(' })).toEqual([]);
  expect(await listMatches({ path: 'a.js', content: 'eval(x)' })).toEqual(['writes advise']);
  expect(await listMatches({ path: 'a.py', content: 'eval(x)' })).toEqual([]);
  expect(await listMatches({ path: 'docs/plans/a.md', content: '/' })).toEqual(['plans advise']);
  expect(await listMatches({ path: 'old/plans/a.md', content: '/' })).toEqual([]);
  expect((await show('standing', getOptions(user))).match).toEqual({ always: true });
});

test('a list reports invalid entries, archives obsolete ones, and a second import keeps local edits', async () => {
  const user = createUser();
  const file = writeJsonFile({
    entries: [
      createEntry('sound', { commandPatterns: ['frob'] }),
      createEntry('retired', { commandPatterns: ['frob'], obsoletedAt: 'then' }),
      createEntry('broken', { commandPatterns: ['('] }),
      null,
    ],
  });
  const { status, stdout } = await user.lessons('import', file, '--json');
  const { lessons, failures } = JSON.parse(stdout);
  expect([status, failures.map(({ from }) => from.at(-1)), await createMatcher(user)({ command: 'frob' })]).toEqual([
    3,
    ['3', '4'],
    ['sound advise'],
  ]);
  appendFileSync(lessons[0].path, 'Mine');
  expect((await importLessons([file], getOptions(user))).lessons.map(({ outcome }) => outcome)).toEqual([
    'kept',
    'unchanged',
  ]);
  expect(readTextFile(lessons[0].path)).toContain('Mine');
});

test.skipIf(process.platform === 'win32')(
  "a plugin's project is found by its path, and a lesson of a missing project never matches",
  async () => {
    const [user, cwd] = [createUser(), createProject('my-app')];
    const createScopedEntry = (slug, scope) => createEntry(slug, { commandPatterns: ['frob'], scope });
    const { losses } = await user.json(
      'import',
      writeJsonFile([
        createScopedEntry('local', cwd.slice(1).replaceAll('/', '-')),
        createScopedEntry('foreign', 'Users-x-gone'),
      ]),
    );
    expect(losses).toMatchObject([{ from: 'foreign' }]);
    expect(await createMatcher(user, { cwd })({ command: 'frob' })).toEqual(['local advise']);
    expect(await createMatcher(user, { cwd: createProject('app') })({ command: 'frob' })).toEqual([]);
  },
);

test('Cursor rules keep their globs and their project', async () => {
  const user = createUser();
  const rule = '---\ndescription: Style\nglobs: **/*.ts, *.tsx\nalwaysApply: false\n---\nPrefer const.\n';
  const projects = ['app', 'site'].map((name) => createProject(name, { '.cursor/rules/style.mdc': rule }));
  const { lessons } = await user.json(
    'import',
    ...projects,
    join(createFixtureDirectory({ 'loose.mdc': rule }), 'loose.mdc'),
  );
  expect(readTextFile(lessons[0].path)).not.toMatch(/globs|alwaysApply/);
  const items = await Promise.all(lessons.map(({ id }) => show(id, getOptions(user))));
  expect(items.map(({ id, scope }) => [id, ...scope])).toEqual([['style', 'app'], ['style-2', 'site'], ['loose']]);
  expect(await createMatcher(user, { cwd: createProject('other') })({ path: 'a/b.tsx' })).toEqual(['loose advise']);
});

test('a password in the body is redacted in the description too', async () => {
  const lesson = createEntry('staging', {
    summary: 'Type hunter2x9 at the prompt',
    solution: 'The password is hunter2x9',
  });
  const { lessons } = await importLessons([writeJsonFile([lesson])], getOptions(createUser()));
  expect(readTextFile(lessons[0].path)).toContain('description: Type [REDACTED] at the prompt');
  expect(readTextFile(lessons[0].path)).not.toContain('hunter2x9');
});

test('redacts every field, including `archivedReason`', async () => {
  const retired = createEntry('retired', { obsoletedAt: 'then', obsoletedReason: 'The password is hunter2x9 now' });
  const { lessons, losses } = await importLessons([writeJsonFile([retired])], getOptions(createUser()));
  expect(readTextFile(lessons[0].path)).toContain('The password is [REDACTED] now');
  expect(losses).toMatchObject([{ message: 'Redacted: credential in archivedReason, line 1.' }]);
});
