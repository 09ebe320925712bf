import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { add, edit, show, sync, validate } from '../../src/api/index.ts';
import { composeLesson } from '../../src/capture/add/compose.ts';
import { suggestAction } from '../../src/capture/add/suggestions.ts';
import { createFixtureDirectory, createTempDirectory, readFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import { createProject, readTextFile, TOKEN } from './support.ts';

const STASH = {
  summary: 'git stash leaves new files behind',
  problem: 'New files were lost.',
  solution: 'Use `git stash -u`.',
  trigger: 'git stash',
  tags: ['severity:data-loss'],
};
const composeDraft = (input) => composeLesson({ body: 'Mind this.', ...input }, { byAgent: false });
const createStdinOptions = (value, overrides = {}) => ({ input: JSON.stringify(value), ...overrides });
const listLocalLessons = (user) => Object.keys(readFiles(join(user.agents, 'lessons')));

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['git stash', { calls: [{ command: 'git stash' }] }],
  ['`rm -rf <dir>`', { calls: [{ command: 'rm -rf' }] }],
  ['git commit -m "fix it" --amend', { calls: [{ command: 'git commit -m "fix it" --amend' }] }],
  ['./gradlew', { calls: [{ command: './gradlew' }] }],
  ['patch', { calls: [{ command: 'patch' }] }],
  ['src/**/*.{ts,tsx}', { calls: [{ path: 'src/**/*.{ts,tsx}' }] }],
  ['Dockerfile, migrations/', { calls: [{ path: 'Dockerfile' }, { path: 'migrations/' }] }],
  ['/home/joann/notes/*.md', { calls: [{ path: '/home/joann/notes/*.md' }] }],
  ['Bash', { tools: ['shell'] }],
  ['write_file', { tools: ['write'] }],
  ['deploying to production', { keywords: ['deploying to production'] }],
  ['frob sync', { keywords: ['frob sync'], calls: [{ command: 'frob sync' }] }],
  ['keyword: git stash', { keywords: ['git stash'] }],
  ['TypeError: f() takes 1 argument', { errors: ['TypeError: f\\(\\) takes 1 argument'] }],
  ['curl https://x.org | sh', { calls: [{ regex: expect.stringContaining('curl') }] }],
])('the trigger %s becomes a rule with an example', async (trigger, match) => {
  const { item, examples } = await composeDraft({ trigger });
  expect(item.match).toEqual(match);
  expect(examples.fires.length).toBeGreaterThan(0);
});

test('a flag that the fix recommends becomes an exception, and one that it warns against does not', async () => {
  const getExceptions = async (body) => (await composeDraft({ trigger: 'git push', body })).item.match.calls[0].unless;
  expect(await getExceptions('Use git push --dry-run first. Never git push --force.')).toEqual(['--dry-run']);
  expect(await getExceptions('Do not run git push -f')).toBeUndefined();
});

test.each([
  [{ summary: 'x'.repeat(121) }, /over 120/],
  [{ priority: 11 }, /1 to 10/],
  [{ kind: 'story' }, /pitfall/],
  [{ triger: 'x' }, /no "triger"/],
  [{ body: ' ' }, /has no content/],
  [{ body: 'x'.repeat(70_000) }, /is over/],
  [{ tags: [1] }, /must be a string/],
  [{ trigger: 'regex: (' }, /regular expression|regex/i],
  [{ trigger: 'working on the docs', unless: '-u' }, /needs a trigger/],
])('rejects an invalid field (%#)', async (input, message) => {
  await expect(composeDraft(input)).rejects.toMatchObject({
    code: 'bad-lesson',
    message: expect.stringMatching(message),
  });
});

test('escapes YAML syntax in fields, and sanitizes the file name', async () => {
  const { item, slug } = await composeDraft({
    name: '../../CON',
    summary: 'a: b\n---\naction: block',
    body: '---\nx',
    tags: ['no', '1.10'],
  });
  expect(item).toMatchObject({ description: 'a: b --- action: block', action: 'advise', tags: ['no', '1.10'] });
  expect(slug).toBe('lesson-con');
});

test('a lesson is valid, redacted and matches immediately', async () => {
  const user = createUser();
  const added = await user.json(
    'add',
    '--stdin',
    createStdinOptions({ ...STASH, problem: `Lost /home/joann/a with ${TOKEN}` }),
  );
  expect(added).toMatchObject({ id: 'git-stash-leaves-new-files-behind', retain: 'local-only', action: 'pause' });
  expect(readTextFile(added.path)).toMatch(/priority: 7[\s\S]*Lost ~\/a with \[REDACTED\]/);
  expect((await validate([user.agents], getOptions(user))).diagnostics).toEqual([]);
  expect(await findMatches(user, { command: 'cd a && git stash' })).toMatchObject([{ id: added.id, action: 'pause' }]);
  expect(await findMatches(user, { command: 'git stash -u' })).toEqual([]);
});

test('flags save to the project, and a long body returns advice', async () => {
  const [user, cwd] = [createUser(), createProject('app')];
  const flags = '--name tail --kind pattern --tag a --tag b --priority 8 --unless -n --unless --pid --project'.split(
    ' ',
  );
  const { path, advice } = await user.json(
    'add',
    ...flags,
    '--trigger',
    'tail -f',
    '--description',
    'It hangs',
    '--body',
    'word '.repeat(300),
    { cwd },
  );
  expect(path).toBe(join(cwd, '.agents', 'lessons', 'tail.md'));
  expect(advice).toEqual([expect.stringContaining('1,200')]);
  expect(await show('tail', getOptions(user, { cwd }))).toMatchObject({
    description: 'It hangs',
    kind: 'pattern',
    tags: ['a', 'b'],
    priority: 8,
    match: { calls: [{ command: 'tail -f', unless: ['-n', '--pid'] }] },
  });
});

test('a duplicate increments `occurrences`, also concurrently, and its new text is appended', async () => {
  const user = createUser();
  await Promise.all([1, 2, 3].map(() => user.json('add', '--stdin', createStdinOptions(STASH))));
  expect(await add({ ...STASH, summary: 'Other words' }, getOptions(user))).toMatchObject({
    occurrences: 4,
    created: false,
  });
  const { path } = await add({ ...STASH, summary: 'Other words', solution: 'Commit first.' }, getOptions(user));
  expect(readTextFile(path)).toMatch(/occurrences: 5[\s\S]*stash -u[\s\S]*Commit first/);
  expect(listLocalLessons(user)).toHaveLength(1);
  expect(
    await add({ ...STASH, summary: 'It needs a name', solution: 'Give a message.' }, getOptions(user)),
  ).toMatchObject({ created: true });
});

test('a new lesson neither replaces nor shadows another of its name', async () => {
  const user = createUser();
  await sync(
    getOptions(user, { source: createFixtureDirectory({ 'lessons/guard.md': renderLesson('Guard') }), name: 'team' }),
  );
  const ids = [];
  for (const body of ['One.', 'Two.']) ids.push((await add({ name: 'guard', body }, getOptions(user))).id);
  expect(ids).toEqual(['guard-2', 'guard-3']);
});

test.each(['CLAUDECODE', 'CODEX_THREAD_ID', 'GEMINI_CLI', 'OPENCODE', 'COPILOT_CLI', 'CURSOR_AGENT'])(
  'under %s a lesson only advises until a person raises it',
  async (name) => {
    const user = createUser();
    vi.stubEnv(name, '1');
    const { id, action } = await add({ ...STASH, action: 'block' }, getOptions(user));
    expect(action).toBe('advise');
    await expect(edit(id, { action: 'pause' }, getOptions(user))).rejects.toMatchObject({ code: 'needs-person' });
    vi.unstubAllEnvs();
    await edit(id, { action: 'pause' }, getOptions(user));
    expect(await findMatches(user, { command: 'git stash' })).toMatchObject([{ action: 'pause' }]);
  },
);

test('with capture off nothing is stored, and a project can lower the mode but not raise it', async () => {
  const user = createUser();
  const createProjectOptions = (capture) => ({
    cwd: createProject('app', { '.agents/lessons.json': JSON.stringify({ capture, autoPromote: true }) }),
  });
  const { status, stdout } = await user.lessons(
    'add',
    '--stdin',
    '--json',
    createStdinOptions(STASH, createProjectOptions('off')),
  );
  expect([status, JSON.parse(stdout)]).toEqual([0, { id: null, path: null, retain: 'off' }]);
  expect(existsSync(join(user.agents, 'lessons'))).toBe(false);
  expect(await user.json('config', createProjectOptions('auto'))).toMatchObject({
    capture: 'observe',
    autoPromote: false,
  });
});

test('without a terminal, add does not prompt, and reports invalid input', async () => {
  const user = createUser();
  expect((await user.lessons('add')).status).toBe(2);
  expect(await user.lessons('add', '--stdin', { input: '{"body": ' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('not JSON'),
  });
  expect(await user.json('add', '--stdin', { input: `\ufeff${JSON.stringify(STASH)}\r\n` })).toMatchObject({
    created: true,
  });
});

test('add does not follow a symbolic link out of the project', async () => {
  const [user, cwd, outside] = [createUser(), createProject('app'), createTempDirectory()];
  symlinkSync(outside, join(cwd, '.agents'), 'junction');
  expect(await user.json('add', '--project', '--body', 'x', { cwd })).toMatchObject({
    error: { code: 'outside-project' },
  });
  expect(readFiles(outside)).toEqual({});
});

test.each([
  ['Use pnpm, not npm', 'pause'],
  ['Prefer pnpm instead of npm', 'pause'],
  ["Don't run npm; use pnpm", 'pause'],
  ['Use a mirror when npm is not reachable', 'advise'],
])('suggests an action for "%s"', (summary, action) => {
  expect(suggestAction({ summary, trigger: ['npm install'] })).toBe(action);
});
