import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { add, list, listDue, promote, setSetting, sync, validate } from '../../src/api/index.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import { createProject, readTextFile } from './support.ts';

const RULE = renderLesson(
  'Stash',
  '# mine\nstatus: active\ntags: [a, b]\nmatch:\n  calls:\n    - command: git stash',
  'Use -u.',
);
const createUserWithFiles = (files) =>
  createUser(
    createFixtureDirectory(Object.fromEntries(Object.entries(files).map(([path, text]) => [`.agents/${path}`, text]))),
  );
const listMatchedIds = async (user, options = {}) =>
  (await findMatches(user, { command: 'git stash', ...options })).map(({ id }) => id);
const createEditorOptions = (script) => ({
  env: {
    EDITOR: `"${process.execPath}" "${join(createFixtureDirectory({ 'e.cjs': `const fs = require('fs'), file = process.argv[2]; fs.writeFileSync(file, fs.readFileSync(file, 'utf8').${script})` }), 'e.cjs')}"`,
    TMPDIR: createFixtureDirectory({}),
  },
});

test('edit changes fields and nothing else, and applies immediately', async () => {
  const user = createUserWithFiles({ 'lessons/git/stash.md': RULE });
  const { path } = await user.json('edit', 'stash', '--tag', 'c', '--untag', 'a', '--priority', '9', '--unless', 'pop');
  expect(readTextFile(path)).toBe(
    RULE.replace('[a, b]', '[b, c]').replace('git stash\n', 'git stash\n      unless: [pop]\npriority: 9\n'),
  );
  expect(await user.json('edit', 'stash', '--priority', '9')).toMatchObject({ changed: false });
  expect((await user.lessons('edit', 'stash', '--priority', '11')).status).toBe(1);
  await user.lessons('edit', 'stash', '--trigger', '*.py', '--body', 'New words.');
  expect(readTextFile(path)).toMatch(/^---\n# mine\n[\s\S]*priority: 9[\s\S]*# Stash\nNew words.\n$/);
  expect([await listMatchedIds(user), await findMatches(user, { path: 'a.py' })]).toMatchObject([
    [],
    [{ id: 'git/stash' }],
  ]);
});

test("the editor's text is saved if it is valid, and otherwise kept in a temporary file", async () => {
  const user = createUserWithFiles({ 'lessons/stash.md': RULE });
  const { path } = await user.json('edit', 'stash', createEditorOptions("replace('-u', '-a')"));
  expect(readTextFile(path)).toBe(RULE.replace('-u', '-a'));
  const { error } = await user.json('edit', 'stash', createEditorOptions("replace('[a, b]', '[a')"));
  expect(readTextFile(path)).toBe(RULE.replace('-u', '-a'));
  expect(readTextFile(error.hint.split('Your text is in ')[1])).toContain('tags: [a\n');
  expect((await user.lessons('edit', 'stash')).status).toBe(2);
});

test('a local lesson is archived with its reason, and restored byte for byte', async () => {
  const user = createUserWithFiles({ 'lessons/stash.md': RULE });
  await user.lessons('archive', 'stash', '--reason', 'old: news');
  const [{ path }] = await list(getOptions(user, { status: 'archived' }));
  expect([readTextFile(path), await listMatchedIds(user), await list(getOptions(user))]).toEqual([
    expect.stringContaining('old: news'),
    [],
    [],
  ]);
  await user.lessons('restore', 'stash');
  expect([readTextFile(path), await listMatchedIds(user)]).toEqual([RULE, ['stash']]);
  expect(await user.json('restore', 'stash')).toMatchObject({ error: { code: 'not-archived' } });
});

test('archiving a synced item backs up the edit, survives syncs, and is undone offline', async () => {
  const [user, registry] = [
    createUser(createFixtureDirectory({ '.claude/x': '' })),
    createFixtureDirectory({ 'lessons/stash.md': RULE, 'skills/tidy/SKILL.md': renderSkill('tidy') }),
  ];
  await sync(getOptions(user, { source: registry, name: 'team' }));
  const file = join(user.agents, 'lessons/team/stash.md');
  appendFileSync(file, 'My note\n');
  const { backups } = await user.json('archive', 'stash', '--reason', 'noisy');
  await user.lessons('archive', 'tidy');
  const checkInstalledFiles = () => [file, join(user.home, '.claude/skills/tidy/SKILL.md')].map(existsSync);
  expect([backups.map(readTextFile), checkInstalledFiles(), await listMatchedIds(user)]).toEqual([
    [`${RULE}My note\n`],
    [false, false],
    [],
  ]);
  expect(readTextFile(join(user.agents, 'lessons.json'))).toContain('noisy');

  writeFiles(registry, { 'lessons/stash.md': `${RULE}Upstream\n` });
  expect([(await user.lessons('sync')).status, checkInstalledFiles()]).toEqual([0, [false, false]]);
  writeFiles(registry, { lessons: null, skills: null });
  for (const id of ['stash', 'tidy']) expect(await user.json('restore', id)).toMatchObject({ status: 'active' });
  expect([readTextFile(file), checkInstalledFiles(), await listMatchedIds(user)]).toEqual([
    `${RULE}Upstream\n`,
    [true, true],
    ['stash'],
  ]);
});

test('archive also backs up a pre-existing copy, and one edited in another project', async () => {
  const [user, cwd] = [createUserWithFiles({ 'skills/tidy/SKILL.md': renderSkill('tidy') }), createProject('app')];
  const registry = createFixtureDirectory({ 'skills/tidy/SKILL.md': renderSkill('tidy') });
  await sync(getOptions(user, { source: registry, name: 'team' }));
  await sync(getOptions(user, { source: registry, name: 'team', project: true, cwd }));
  appendFileSync(join(cwd, '.agents/skills/tidy/SKILL.md'), 'Mine');
  const { backups } = await user.json('archive', 'team:tidy');
  expect(backups.map((dir) => readFiles(dir)['SKILL.md'])).toEqual([renderSkill('tidy'), `${renderSkill('tidy')}Mine`]);
  expect([(await user.lessons('sync', { cwd })).status, await list(getOptions(user, { cwd }))]).toEqual([0, []]);
});

test('promote drafts a valid skill, and installs it with its edits only with --install and never over an existing skill', async () => {
  const user = createUserWithFiles({
    'lessons/stash.md': RULE,
    'lessons/Ship_It.md': renderLesson('Ship', 'kind: playbook', '```sh\n# tag\n```'),
  });
  writeFiles(user.home, { '.claude/skills/taken/notes.txt': 'mine' });
  const draft = await user.json('promote', 'Ship_It', 'stash');
  expect(draft).toMatchObject({
    name: 'ship-it',
    installed: false,
    text: expect.stringMatching(/running git stash[\s\S]*## Ship[\s\S]*\n# tag[\s\S]*## Stash/),
  });
  expect([await validate([draft.path], getOptions(user)), await list(getOptions(user, { type: 'skill' }))]).toEqual([
    { items: 1, diagnostics: [] },
    [],
  ]);
  appendFileSync(draft.path, 'Mine\n');
  await user.lessons('promote', 'Ship_It', 'stash', '--install');
  expect(readTextFile(join(user.home, '.claude/skills/ship-it/SKILL.md'))).toBe(`${draft.text}Mine\n`);
  for (const name of ['ship-it', 'taken'])
    await expect(promote(['stash'], getOptions(user, { name, install: true }))).rejects.toMatchObject({
      code: 'skill-exists',
    });
  expect(await user.json('promote', '--due')).toEqual([]);
});

test('playbooks and lessons seen three times are due, and installed only under autoPromote', async () => {
  const user = createUserWithFiles({
    'lessons/often.md': renderLesson('Often', 'occurrences: 3'),
    'lessons/twice.md': renderLesson('Twice', 'occurrences: 2'),
    'lessons/local.md': renderLesson('Local', 'kind: playbook\nscope: [app]'),
  });
  const listIds = async (query) => (await query(getOptions(user, { type: 'skill' }))).map(({ id }) => id);
  await add({ name: 'ship', kind: 'playbook', body: 'Tag, then push.' }, getOptions(user));
  expect([(await listIds(listDue)).sort(), await listIds(list)]).toEqual([['local', 'often', 'ship'], []]);
  await setSetting('autoPromote', 'on', getOptions(user));
  await add({ body: 'Anything.' }, getOptions(user));
  expect([await listIds(listDue), await listIds(list)]).toEqual([['local'], ['often', 'ship']]);
});

test("a lesson of another tool may use capture's keys with other types", async () => {
  const user = createUser();
  const keys = 'occurrences: [a, b]\nsavedBy: {name: x}\nimportedFrom: 3\narchivedReason:\narchivedFrom: [x]\nsaved: 1';
  writeFiles(user.agents, { 'lessons/a.md': `---\n${keys}\nmatch: {keywords: [alpha beta]}\n---\n# A\n\nText.\n` });
  expect(await validate([user.agents])).toMatchObject({ items: 1, diagnostics: [] });
  expect(await findMatches(user, { prompt: 'alpha beta' })).toMatchObject([{ id: 'a' }]);
});
