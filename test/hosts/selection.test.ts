import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createConversation, createInProcessConversation, renderKeywordLesson, STASH } from './support.ts';

const createClaudeConversation = (lessons) => createInProcessConversation('claude', lessons);
/** Each event starts a process, so events can run in parallel. */
const createParallelConversation = (lessons) => createConversation('claude', lessons);
const createArray = (length, create) => Array.from({ length }, (_, index) => create(index));

test('a lesson comes once per conversation and per subagent', async () => {
  const { prompt } = createClaudeConversation({ 'a.md': renderKeywordLesson('A', 'alpha') });
  expect(await prompt('alpha')).toEqual(['A']);
  expect(await prompt('alpha')).toEqual([]);
  expect(await prompt('alpha', { agent_id: 'sub' })).toEqual(['A']);
  expect(await prompt('alpha', { session_id: '../../two' })).toEqual(['A']);
});

test('parallel hooks give each lesson once, and keep to the budget of the conversation', async () => {
  const { shell } = createParallelConversation(
    Object.fromEntries(createArray(9, (n) => [`${n}.md`, renderKeywordLesson(`L${n}`, 'alpha')])),
  );
  await shell('true');
  const env = { LESSONS_MAX_LESSONS_PER_SESSION: '7' };
  const responses = await Promise.all(createArray(10, () => shell('echo alpha', {}, env)));
  expect(responses.flatMap(({ advised }) => advised).sort()).toEqual(createArray(7, (n) => `L${n}`));
});

test('parallel hooks that all find no cache all deny', async () => {
  const { shell } = createParallelConversation({ 'stash.md': STASH });
  const responses = await Promise.all(createArray(8, () => shell('git stash')));
  expect(responses.map(({ denied }) => denied)).toEqual(createArray(8, () => ['Stash']));
});

test('advice that lost a race is not counted as given', async () => {
  const { agents, prompt } = createClaudeConversation({
    'a.md': renderKeywordLesson('A', 'alpha'),
    'b.md': renderKeywordLesson('B', 'beta'),
  });
  const advice = (id) =>
    JSON.stringify({ event: 'advised', agent: '', after: 0, shown: [{ key: `user:${id}`, as: 'advice' }] });
  writeFiles(agents, { '.lessons/conversations/claude.one.jsonl': `${advice('a')}\n${advice('b')}\nnull\n{"cut sh` });
  expect(await prompt('alpha beta')).toEqual(['B']);
  expect(await prompt('alpha beta')).toEqual([]);
});

test('only a repeat after the batch spends a pause, and compaction re-arms it', async () => {
  const { send, prompt, shell } = createParallelConversation({ 'stash.md': STASH });
  const denied = async (fields) => (await shell('git stash', fields)).denied;
  expect(await prompt('stash it')).toEqual(['Stash']);
  await send('PostToolBatch');
  expect(await Promise.all([denied(), denied()])).toEqual([['Stash'], ['Stash']]);
  await send('PostToolBatch', { agent_id: 'sub' });
  expect(await denied()).toEqual(['Stash']);
  await send('PostToolBatch');
  expect((await shell('git stash')).stdout).toBe('');
  expect(await denied({ agent_id: 'sub' })).toEqual(['Stash']);
  await send('SessionStart', { source: 'resume' });
  expect(await denied()).toEqual([]);
  await send('SessionStart', { source: 'compact' });
  expect(await denied()).toEqual(['Stash']);
});

test('a block denies every time, whatever the budgets, until lessons are disabled', async () => {
  const { agents, send, shell } = createClaudeConversation({ 'stash.md': STASH.replace('pause', 'block') });
  expect((await shell('git stash', {}, { LESSONS_ENABLED: 'false' })).stdout).toBe('');
  expect(existsSync(join(agents, '.lessons', 'conversations'))).toBe(false);
  const env = { LESSONS_INJECTION_BUDGET_BYTES: '0', LESSONS_AUTO_INCLUDE: 'false' };
  expect((await shell('git stash', {}, env)).denied).toEqual(['Stash']);
  await send('PostToolBatch');
  expect((await shell('git stash', {}, env)).denied).toEqual(['Stash']);
});

test('`always` lessons past their budget are not injected later, and return after compaction', async () => {
  const always = (title) => renderLesson(title, 'match:\n  always: true', 'x '.repeat(150));
  const { send } = createClaudeConversation({ 'a.md': always('A'), 'b.md': always('B') });
  const start = async (source) =>
    (await send('SessionStart', { source }, { LESSONS_INJECTION_BUDGET_BYTES: '800' })).advised;
  expect([await start('startup'), await start('resume'), await start('compact')]).toEqual([['A'], [], ['A']]);
});

test('no budget makes a text so long that the host truncates it', async () => {
  const long = (title) => renderLesson(title, 'match:\n  keywords: [alpha]', 'word\n\n'.repeat(700));
  const { send } = createClaudeConversation({ 'a.md': long('A'), 'b.md': long('B') });
  const { stdout, advised } = await send(
    'UserPromptSubmit',
    { prompt: 'alpha' },
    { LESSONS_INJECTION_BUDGET_BYTES: '50000' },
  );
  expect(advised).toEqual(['A', 'B']);
  expect(JSON.parse(stdout).hookSpecificOutput.additionalContext.length).toBeLessThan(10_000);
});

test('a new file counts from the next prompt or refresh, and a setting from the next call', async () => {
  const { agents, lessons, prompt, shell } = createClaudeConversation({ 'a.md': renderKeywordLesson('A', 'alpha') });
  await prompt('hello');
  writeFiles(agents, { 'lessons/b.md': renderKeywordLesson('B', 'beta') });
  expect((await shell('echo beta')).advised).toEqual([]);
  expect(await prompt('beta')).toEqual(['B']);
  writeFiles(agents, { 'lessons/c.md': renderKeywordLesson('C', 'gamma') });
  await lessons('refresh');
  expect((await shell('echo gamma')).advised).toEqual(['C']);
  await lessons('config', 'set', 'minPriority', '6');
  expect((await shell('echo alpha')).advised).toEqual([]);
});

/** Returns the trigger files that workspaces share, followed by each workspace's index. */
function listTriggerFiles(agents) {
  const state = join(agents, '.lessons');
  const paths = readdirSync(state, { recursive: true }).sort();
  return paths.filter((path) => /triggers[\\/.]/.test(path)).map((path) => join(state, path));
}

test.each([
  ['deleted', (file) => rmSync(file)],
  ['truncated', (file) => writeFileSync(file, 'LT')],
  ['zeroed', (file) => writeFileSync(file, readFileSync(file).fill(0))],
  [
    'changed in one bit',
    (file) =>
      writeFileSync(
        file,
        readFileSync(file).map((byte, index) => (index ? byte : byte ^ 1)),
      ),
  ],
])('compiled triggers that were %s are compiled again', async (_, corruptFile) => {
  const { agents, shell } = createClaudeConversation({ 'stash.md': STASH });
  await shell('true');
  expect(listTriggerFiles(agents)).toHaveLength(2);
  listTriggerFiles(agents).forEach(corruptFile);
  expect((await shell('git stash')).denied).toEqual(['Stash']);
});

test('a call is denied although the mirror that the index was built from is deleted', async () => {
  const { agents, shell } = createClaudeConversation({ 'stash.md': STASH });
  await shell('true');
  rmSync(join(agents, '.lessons', 'cache', 'folders'), { recursive: true });
  expect((await shell('git stash')).denied).toEqual(['Stash']);
});

test('a change compiles only its own bucket, and the replaced file is pruned later', async () => {
  const { agents, lessons, prompt } = createClaudeConversation({ 'own.md': renderKeywordLesson('Own', 'mine') });
  const registry = createFixtureDirectory(
    Object.fromEntries(createArray(200, (n) => [`lessons/${n}.md`, renderKeywordLesson(`L${n}`, `w${n}x`)])),
  );
  await lessons('sync', registry);
  expect(await prompt('w7x w199x mine')).toHaveLength(3);
  const before = listTriggerFiles(agents).slice(0, -1);
  for (const file of before) utimesSync(file, 1, 1);
  writeFiles(registry, { 'lessons/8.md': renderKeywordLesson('New', 'fresh') });
  await lessons('sync');
  expect(await prompt('w8x w9x fresh')).toEqual(['New', 'L9']);
  const after = listTriggerFiles(agents).slice(0, -1);
  expect([before.length, after.length]).toEqual([5, 5]);
  expect(after.filter((file) => statSync(file).mtimeMs > 1000)).toHaveLength(1);
});

test('lessons that are shadowed, left out or archived do not fire', async () => {
  const { project, json, lessons, prompt } = createClaudeConversation({
    'a.md': renderKeywordLesson('Shadowed', 'alpha'),
  });
  writeFiles(project, { '.agents/lessons/a.md': renderKeywordLesson('Project', 'beta') });
  const files = ['b', 'c', 'd'].map((id) => [`lessons/${id}.md`, renderKeywordLesson(id, 'alpha')]);
  await lessons('sync', createFixtureDirectory(Object.fromEntries(files)), '--except', 'b');
  await lessons('archive', 'c');
  expect(await prompt('alpha')).toEqual(['d']);
  expect(await json('match', '--prompt', 'alpha', { cwd: project })).toMatchObject([{ id: 'd' }]);
});

test('match works where the triggers cannot be cached', async () => {
  const { agents, json } = createClaudeConversation({ 'stash.md': STASH });
  writeFiles(agents, { '.lessons/cache/triggers': '', '.lessons/cache/triggers.index/in-the-way': '' });
  expect(await json('match', '--command', 'git stash')).toMatchObject([{ id: 'stash' }]);
});

test("a project's lessons deny without a prior sync", async () => {
  const { project, shell } = createClaudeConversation({});
  writeFiles(project, { '.agents/lessons/stash.md': STASH });
  expect((await shell('git stash')).denied).toEqual(['Stash']);
});

test('a skill is pointed to only where the host does not list it', async () => {
  const { home, prompt } = createClaudeConversation({});
  writeFiles(home, {
    '.agents/skills/tidy-garden/SKILL.md': renderSkill('tidy-garden'),
    '.claude/skills/mow-lawn/SKILL.md': renderSkill('mow-lawn'),
  });
  expect(await prompt('tidy-garden, then mow-lawn')).toEqual(['Skill tidy-garden: Works with tidy-garden']);
});

test('a slow pattern times out and is reported until it is fixed, and other lessons still fire', async () => {
  const slow = renderLesson('Slow', "match:\n  patterns: ['(a+)+$']");
  const { agents, json, lessons, prompt } = createClaudeConversation({
    'slow.md': slow,
    'b.md': renderKeywordLesson('B', 'beta'),
  });
  const text = `beta ${'a'.repeat(60)}!`;
  expect(await prompt(text)).toEqual(['B']);
  expect((await json('stats')).problems).toMatchObject([{ id: 'user:slow', rule: '(a+)+$' }]);
  expect((await lessons('doctor', { env: { PATH: '' } })).stdout).toMatch(/user:slow skips .* timed out/);
  expect(await lessons('match', '--prompt', text)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('user:slow'),
  });
  writeFiles(agents, { 'lessons/slow.md': slow.replace('(a+)+', 'a+') });
  expect((await json('stats')).problems).toEqual([]);
});

test('the user is told once what was used, and stats keeps its totals when old logs are deleted', async () => {
  const { agents, json, send, prompt, shell } = createClaudeConversation({
    'stash.md': STASH,
    'a.md': renderKeywordLesson('A', 'alpha'),
    'b.md': renderKeywordLesson('B', 'beta'),
    'plain.md': '# Plain',
  });
  await prompt('alpha');
  await shell('git stash');
  expect((await send('Stop')).notice).toBe('Lessons used: user:a, user:stash (paused a call)');
  expect((await send('Stop')).stdout).toBe('');
  const logs = join(agents, '.lessons', 'conversations');
  utimesSync(join(logs, 'claude.one.jsonl'), 1, 1);
  await send('SessionStart', { session_id: 'two' });
  await prompt('alpha', { session_id: 'two' });
  expect(readdirSync(logs)).toEqual(['claude.two.jsonl']);
  expect(await json('stats')).toMatchObject({
    last: { host: 'claude', lessons: [{ id: 'user:a', advised: 1 }] },
    overall: {
      conversations: 2,
      lessons: [
        { id: 'user:a', advised: 2 },
        { id: 'user:stash', paused: 1, repeated: 0 },
      ],
    },
    neverFired: ['user:b'],
  });
});

test('match says what would fire and what nearly would, and leaves no record', async () => {
  const unless = STASH.replace('git stash}', 'git stash, unless: [-u]}');
  const { json, lessons } = createClaudeConversation({
    'stash.md': unless,
    'a.md': renderKeywordLesson('A', 'git', 'priority: 9'),
    'b.md': renderKeywordLesson('B', 'git', 'confidence: 0.1'),
  });
  expect(await json('match', '--command', 'cd x && git stash')).toMatchObject([
    { id: 'stash', action: 'pause', trigger: 'calls' },
    { id: 'a', action: 'advise', trigger: 'keywords' },
  ]);
  const { stdout } = await lessons('match', 'git stash -u');
  expect(stdout).toMatch(/nearly +user:b.*minConfidence.*nearly +user:stash.*-u/s);
  expect((await json('stats')).last).toBeNull();
  expect((await lessons('match')).status).toBe(2);
  expect((await lessons('match', 'stash', '--command', 'git')).status).toBe(2);
});

test("a project's scoped lessons hold in its git worktrees", async () => {
  const main = createRepository({ 'a.txt': '' });
  const worktree = join(createFixtureDirectory({}), 'brave-otter');
  execGit(main, 'worktree', 'add', '--quiet', worktree);
  const { prompt } = createClaudeConversation({
    'a.md': renderKeywordLesson('A', 'alpha', `scope: ['${basename(main)}']`),
  });
  expect([await prompt('alpha'), await prompt('alpha', { cwd: worktree })]).toEqual([[], ['A']]);
});
