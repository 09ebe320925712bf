import { join } from 'node:path';
import { expect, test } from 'vitest';
import { matchLessons } from '../../src/api/match.ts';
import { recallLessons } from '../../src/api/recall.ts';
import { stripFrames } from '../../src/match/frame.ts';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createInProcessConversation, withEnvironment } from './support.ts';

const COMMAND = 'git merge topic';
const ERROR = 'fatal: refusing to merge unrelated histories';
const renderShallow = (keys = '') =>
  renderLesson('Shallow git clones cannot merge', keys, `Git prints \`${ERROR}\`. Run \`git fetch --unshallow\`.`);
/** Its error is quoted, but its title and the command have no word in common with it. */
const renderPlausible = (n, keys = '') => renderLesson(`Note ${n}`, keys, `It prints \`${getPlausibleError(n)}\`.`);
const getPlausibleError = (n) => `alpha${n} beta${n} gamma${n}`;

function createFailingConversation(lessons) {
  const conversation = createInProcessConversation('claude', lessons);
  const fail = async (error = ERROR, env = {}, command = COMMAND) => {
    const fields = { tool_name: 'Bash', tool_input: { command }, error: `Exit code 128\n${error}` };
    const response = await conversation.send('PostToolUseFailure', fields, env);
    return { ...response, text: JSON.parse(response.stdout || '{}').hookSpecificOutput?.additionalContext ?? '' };
  };
  const callApi = (callback) => withEnvironment({ HOME: conversation.home, USERPROFILE: conversation.home }, callback);
  const match = async (error, command = COMMAND) =>
    (await callApi(() => matchLessons({ cwd: conversation.project, command, error }))).matches;
  const recall = async (query) =>
    (await callApi(() => recallLessons(query, { cwd: conversation.project }))).lessons.map(({ id }) => id);
  return { ...conversation, fail, match, recall };
}

test('a confident match comes in full and once, as `match` and `recall` show', async () => {
  const { fail, match, recall } = createFailingConversation({ 'a.md': renderShallow(), 'b.md': renderShallow() });
  expect(await match(ERROR)).toMatchObject([{ id: 'a', action: 'advise', trigger: 'recall', form: 'full' }]);
  expect((await fail()).text).toContain('git fetch --unshallow');
  expect((await fail()).text).toBe('');
  expect(await recall(ERROR)).toEqual(['a', 'b']);
});

test.each(['fatal: not a git repository', 'git: No such file or directory', ''])(
  '%j recalls nothing',
  async (error) => {
    const { fail, match, recall } = createFailingConversation({ 'a.md': renderShallow() });
    expect([(await fail(error)).text, await match(error), await recall(error)]).toEqual(['', [], []]);
  },
);

test('a plausible match is one line, and a conversation gets five', async () => {
  const numbers = [1, 2, 3, 4, 5, 6];
  const lessons = numbers.map((n) => [`${n}.md`, renderPlausible(n, 'priority: 10')]);
  const { agents, fail, match, send } = createFailingConversation(Object.fromEntries(lessons));
  expect(await match(getPlausibleError(1))).toMatchObject([{ id: '1', form: 'pointer', injected: true }]);
  const { text } = await fail(getPlausibleError(1));
  expect(text.split('\n')).toEqual([expect.stringContaining(`"Note 1" in "${join(agents, 'lessons', '1.md')}"`)]);
  expect(stripFrames(text).trim()).toBe('');
  const texts = [];
  for (const n of numbers) texts.push((await fail(getPlausibleError(n))).text);
  expect(texts.map(Boolean)).toEqual([false, true, true, true, true, false]);
  await send('SessionStart', { source: 'compact' });
  expect((await fail(getPlausibleError(6))).text).toBe('');
});

test("a pointer neither replaces the lesson's trigger nor spends the budget of triggers", async () => {
  const { fail, prompt } = createFailingConversation({ '1.md': renderPlausible(1, 'match: {keywords: [zebra]}') });
  expect((await fail(getPlausibleError(1))).text).toContain('Note 1');
  expect(await prompt('zebra', {}, { LESSONS_MAX_LESSONS_PER_SESSION: '1' })).toEqual(['Note 1']);
});

test('a trigger on the output replaces recall, also after its lesson was shown', async () => {
  const triggered = renderLesson('Triggered', 'match: {calls: [{command: git merge}], errors: [refusing]}');
  const { fail, match } = createFailingConversation({ 'a.md': renderShallow(), 'b.md': triggered });
  expect((await fail()).advised).toEqual(['Triggered']);
  expect((await fail()).text).toBe('');
  expect(await match(ERROR)).toMatchObject([{ id: 'b', trigger: 'calls' }]);
});

test('a recalled guard only advises', async () => {
  const { fail, match } = createFailingConversation({
    'a.md': renderShallow('action: block\nmatch: {calls: [{command: git clone --depth}]}'),
  });
  expect(await fail()).toMatchObject({ denied: [], advised: ['Shallow git clones cannot merge'] });
  expect(await match(ERROR)).toMatchObject([{ action: 'advise', trigger: 'recall' }]);
});

test.each([
  ['scope: [elsewhere]', {}],
  ['when: {file: absent.txt}', {}],
  ['when: {cwd: absent/**}', {}],
  ['status: archived', {}],
  ['confidence: 0.2', { LESSONS_MIN_CONFIDENCE: '0.5' }],
  ['priority: 2', { LESSONS_MIN_PRIORITY: '3' }],
])('a lesson with `%s` gives way to the next one', async (keys, env) => {
  const { fail } = createFailingConversation({ 'a.md': renderShallow(keys), 'b.md': renderShallow() });
  expect((await fail(ERROR, env)).text).toContain('"user:b"');
});

test('each setting and budget stops recall', async () => {
  const { fail } = createFailingConversation({ 'a.md': renderShallow(), '1.md': renderPlausible(1) });
  const settings = [
    { LESSONS_AUTO_RECALL: 'false' },
    { LESSONS_AUTO_INCLUDE: 'false' },
    { LESSONS_ENABLED: 'false' },
    { LESSONS_MAX_LESSONS_PER_SESSION: '0' },
    { LESSONS_MAX_LESSONS_PER_INJECTION: '0' },
    { LESSONS_INJECTION_BUDGET_BYTES: '100' },
  ];
  for (const error of [ERROR, getPlausibleError(1)]) {
    for (const env of settings) expect([env, (await fail(error, env)).text]).toEqual([env, '']);
    expect((await fail(error)).text).not.toBe('');
  }
});

test('a lesson that we injected recalls nothing when it is in the output', async () => {
  const { fail, agents } = createFailingConversation({});
  writeFiles(agents, { 'lessons/a.md': renderShallow() });
  expect((await fail(`[lessons:begin]\n| ${ERROR}\n[lessons:end]`)).text).toBe('');
});

test.each([
  ['cursor', 'postToolUseFailure', { tool_name: 'Shell', tool_input: { command: COMMAND }, error_message: ERROR }],
  ['copilot', 'PostToolUseFailure', { tool_name: 'Bash', tool_input: { command: COMMAND }, error: ERROR }],
  ['opencode', 'PostToolUse', { command: COMMAND, error: ERROR, exit_code: 128 }],
])('%s receives the lesson', async (host, event, fields) => {
  const { send, project } = createInProcessConversation(host, { 'a.md': renderShallow() });
  const { stdout } = await send(event, { ...fields, conversation_id: 'one', workspace_roots: [project] });
  expect(stdout).toContain('git fetch --unshallow');
});
