import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isGuardCovered } from '../../src/library/guards/coverage.ts';
import { checkItem } from '../../src/lint/check-item.ts';
import { splitByExitStatus } from '../../src/match/shell/exit-status.ts';
import { renderLesson } from '../support/items.ts';
import { createInProcessConversation } from './support.ts';

const LINT = renderLesson('Lint', "match:\n  finish: [{edited: '**/*.ts', unlessRan: npm run lint}]");
const readLesson = (keys) =>
  checkItem({ type: 'lesson', id: 'rule', main: 'rule.md' }, Buffer.from(renderLesson('Rule', keys)));

function createTurns(host = 'claude', lessons = {}) {
  const conversation = createInProcessConversation(host, { 'lint.md': LINT, ...lessons });
  const edit = (file_path, fields) =>
    conversation.send('PreToolUse', { tool_name: 'Edit', tool_input: { file_path, new_string: '' }, ...fields });
  const report = (tool_use_id, tool_response) =>
    conversation.send('PostToolBatch', { tool_calls: [{ tool_use_id, tool_response }] });
  const isReturned = async (fields) => (await conversation.send('Stop', fields)).denied.includes('Lint');
  return { ...conversation, edit, report, isReturned };
}

test('returns the agent to work once in each turn that has an edit', async () => {
  const { edit, isReturned } = createTurns();
  expect(await isReturned()).toBe(false);
  for (const _turn of [1, 2]) {
    await edit('a.ts');
    expect(await isReturned({ stop_hook_active: false })).toBe(true);
    await edit('a.ts');
    expect(await isReturned({ stop_hook_active: true })).toBe(false);
  }
  expect(await isReturned({ stop_hook_active: false })).toBe(false);
});

test('a turn after an interrupted continuation is checked again', async () => {
  const { edit, prompt, isReturned } = createTurns();
  for (const _turn of [1, 2]) {
    await prompt('go on');
    await edit('a.ts');
    expect(await isReturned()).toBe(true);
  }
});

test('Gemini CLI is returned to work once, although it resets `stop_hook_active` after a call', async () => {
  const { send } = createTurns('gemini');
  const editAndEnd = async () => {
    await send('BeforeTool', { tool_name: 'write_file', tool_input: { file_path: 'a.ts', content: '' } });
    return JSON.parse((await send('AfterAgent', { stop_hook_active: false })).stdout);
  };
  const { decision, reason } = await editAndEnd();
  await send('BeforeAgent', { prompt: reason });
  expect([decision, (await editAndEnd()).decision]).toEqual(['deny', undefined]);
});

test.each([
  [['echo x > src/a.ts'], true],
  [['cat a.ts', 'echo x > a.md', 'echo x > /tmp/scratch.ts'], false],
  [['echo x > a.ts', 'cd app && npm run lint -- --fix 2>&1'], false],
  [['npm run lint', 'sed -i s/a/b/ a.ts'], true],
  [['sed -i s/a/b/ a.ts && npm run lint'], false],
  [['npm run lint && sed -i s/a/b/ a.ts'], true],
  [['echo x > a.ts', 'npm run lint | tail'], true],
  [['echo x > a.ts', 'echo npm run lint', 'npm run lint --help'], true],
])('after %j, returned: %s', async (commands, expected) => {
  const { shell, isReturned } = createTurns();
  for (const command of commands) expect((await shell(command)).stdout).toBe('');
  expect(await isReturned()).toBe(expected);
});

test('a failed command does not count, and neither does a failed or denied edit', async () => {
  const guard = renderLesson('Generated', 'action: block\nmatch: {calls: [{path: gen/**}]}');
  const { edit, shell, report, isReturned } = createTurns('claude', { 'guard.md': guard });
  await edit('gen/a.ts');
  await edit('a.ts', { tool_use_id: 'one' });
  await report('one', '<tool_use_error>String to replace not found</tool_use_error>');
  expect(await isReturned()).toBe(false);
  await edit('a.ts', { agent_id: 'subagent' });
  await shell('npm run lint', { tool_use_id: 'two' });
  await report('two', 'Exit code 1\n3 problems');
  expect(await isReturned()).toBe(true);
});

test('the log has no path or command, and `stats` counts the turn', async () => {
  const { edit, shell, isReturned, agents, lessons, project } = createTurns();
  await shell('npm run lint');
  await edit('secret-name.ts');
  await isReturned();
  const directory = join(agents, '.lessons', 'conversations');
  const log = readFileSync(join(directory, readdirSync(directory)[0]), 'utf8');
  expect(log).toContain('"steps"');
  expect(log).not.toMatch(/secret-name|npm|\.ts/);
  const { overall } = JSON.parse((await lessons('stats', '--json', { cwd: project })).stdout);
  expect(overall.lessons).toMatchObject([{ id: 'user:lint', unfinished: 1 }]);
});

test('Cursor gets a follow-up after a failed command, which has two call events', async () => {
  const { send } = createTurns('cursor');
  const command = 'npm run lint';
  const call = { tool_name: 'Shell', tool_input: { command }, tool_use_id: 'one' };
  await send('preToolUse', { tool_name: 'Write', tool_input: { path: 'a.ts', contents: '' } });
  await send('preToolUse', call);
  await send('beforeShellExecution', { command });
  await send('postToolUse', { ...call, tool_output: '{"exitCode":1}' });
  expect(JSON.parse((await send('stop', { status: 'completed' })).stdout).followup_message).toContain('# Lint');
});

test('a host that cannot continue a turn gets the lesson with the next prompt, once', async () => {
  const { edit, send, prompt } = createTurns('opencode');
  await edit('a.ts');
  expect(await send('Stop')).toMatchObject({ denied: [], notice: expect.stringContaining('next prompt') });
  expect(await prompt('go on')).toEqual(['Lint']);
  await send('Stop');
  expect(await prompt('go on')).toEqual([]);
});

test.each([
  ['a && b', 'a b'],
  ['a; b', 'b'],
  ['a | b', 'b'],
  ['a || b && c', 'c'],
  ['! a', ''],
  ['a &', ''],
  ['(a; b) && { c; }', 'b c'],
  ['if a; then b; fi', ''],
  ['set -eo pipefail; a | b; c', 'set -eo pipefail a b c'],
])('an exit status of 0 for `%s` shows the success of: %s', (line, expected) => {
  const parts = splitByExitStatus(line).filter(({ decidesStatus }) => decidesStatus);
  expect(parts.map(({ source }) => source).join(' ')).toBe(expected);
});

test.each(['{edited: a, unlesRan: b}', '{unlessRan: b}', '{edited: a, unlessRan: }', '{edited: a, unlessRan: b && c}'])(
  'finish: %s is an error that disables the rule',
  (rule) => {
    const { item, diagnostics } = readLesson(`match: {finish: [${rule}]}`);
    expect([item.match.finish, diagnostics]).toMatchObject([undefined, [{ severity: 'error' }]]);
  },
);

test('removing or relaxing `finish` weakens a guard', () => {
  const guards = ['[{edited: [a, b]}]', '[{edited: a}]', '[{edited: a, unlessRan: make}]', '[]'].map(
    (rules) => readLesson(`action: block\nmatch: {calls: [{command: rm}], finish: ${rules}}`).item,
  );
  for (const [index, guard] of guards.entries())
    expect(guards.map((other) => isGuardCovered(guard, [other]))).toEqual(guards.map((_, other) => other <= index));
});
