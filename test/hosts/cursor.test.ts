// The payloads follow Cursor's documentation. Cursor itself does not run here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { readFiles, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { runProgram } from '../support/user.ts';
import { createConversation, extractTitles, renderKeywordLesson, STASH, withEnvironment } from './support.ts';

const LESSON_FILES = {
  'stash.md': STASH,
  'alpha.md': renderKeywordLesson('Alpha', 'alpha'),
  'uname.md': renderLesson('Uname', 'match:\n  calls: [{command: uname}]'),
  'env.md': renderLesson('Env', 'action: block\nmatch:\n  calls: [{path: config/.env}]'),
  'deploy.md': renderLesson('Deploy', 'action: ask\nmatch:\n  calls: [{command: make deploy}, {path: deploy.yml}]'),
  'failure.md': renderLesson('Failure', "match:\n  errors: ['^fatal: ', 'timed out']"),
};
const createShellCall = (command) => ({ tool_name: 'Shell', tool_input: { command }, tool_use_id: 'abc' });

function createCursorSession(lessonFiles = LESSON_FILES) {
  const user = createConversation('cursor', lessonFiles);
  const common = {
    conversation_id: 'one',
    cursor_version: '3',
    workspace_roots: [user.project],
    transcript_path: null,
  };
  const sendEvent = async (hook_event_name, fields, env) => {
    const payload = { ...common, hook_event_name, ...fields };
    const handlePayload = () => handleHookPayload('cursor', payload, { startedAt: Date.now() + 1 });
    return JSON.parse(
      (await withEnvironment({ HOME: user.home, USERPROFILE: user.home, ...env }, handlePayload)) || '{}',
    );
  };
  const listAdvice = async (...args) => extractTitles((await sendEvent(...args)).additional_context);
  return { ...user, common, sendEvent, listAdvice };
}

test('a pause denies once, and again after compaction', async () => {
  const { sendEvent } = createCursorSession();
  const { permission, agent_message } = await sendEvent('preToolUse', createShellCall('git stash'));
  expect([permission, extractTitles(agent_message)]).toEqual(['deny', ['Stash']]);
  expect(await sendEvent('preToolUse', createShellCall('git stash'))).toEqual({});
  expect(await sendEvent('beforeShellExecution', { command: 'git stash' })).toEqual({});
  await sendEvent('preCompact', { trigger: 'auto' });
  expect((await sendEvent('preToolUse', createShellCall('git stash'))).permission).toBe('deny');
});

test.each(['file_path', 'path'])('a path in %s is relative to the workspace root', async (key) => {
  const { sendEvent, project } = createCursorSession();
  const call = { tool_name: 'Write', tool_input: { [key]: join(project, 'config/.env') }, cwd: '' };
  expect(extractTitles((await sendEvent('preToolUse', call)).agent_message)).toEqual(['Env']);
});

test('an ask guard prompts for a local command, and denies where Cursor would not prompt', async () => {
  const { sendEvent } = createCursorSession();
  const responses = [
    await sendEvent('beforeShellExecution', { command: 'make deploy' }),
    await sendEvent('beforeShellExecution', { command: 'make deploy' }, { CURSOR_CODE_REMOTE: 'true' }),
    await sendEvent('preToolUse', { tool_name: 'Write', tool_input: { file_path: 'deploy.yml' } }),
  ];
  expect(responses.map(({ permission }) => permission)).toEqual(['ask', 'deny', 'deny']);
});

test('advice comes with a prompt or with the result of a call', async () => {
  const { sendEvent, listAdvice } = createCursorSession();
  expect(await listAdvice('beforeSubmitPrompt', { prompt: 'alpha' })).toEqual(['Alpha']);
  expect(await sendEvent('preToolUse', createShellCall('uname'))).toEqual({});
  const tool_output = '{"exitCode":0,"stdout":"fatal: no"}';
  expect(await listAdvice('postToolUse', { ...createShellCall('uname'), tool_output })).toEqual(['Uname']);
});

test.each([
  ['postToolUse', { tool_output: '{"exitCode":128,"stdout":"","stderr":"fatal: no"}' }, ['Failure']],
  ['postToolUseFailure', { error_message: 'Command timed out', failure_type: 'timeout' }, ['Failure']],
  ['postToolUseFailure', { error_message: 'Command timed out', failure_type: 'permission_denied' }, []],
])('%s with %j advises %j', async (eventName, fields, expectedTitles) => {
  const { listAdvice } = createCursorSession();
  expect(await listAdvice(eventName, { ...createShellCall('ls'), ...fields })).toEqual(expectedTitles);
});

test('without sessionStart, as in a cloud agent, an always lesson comes with the first result', async () => {
  const { listAdvice } = createCursorSession({ 'always.md': renderLesson('Always', 'match:\n  always: true') });
  expect(await listAdvice('postToolUse', createShellCall('ls'))).toEqual(['Always']);
  expect(await listAdvice('postToolUse', createShellCall('ls'))).toEqual([]);
});

test('a call that is truncated before its event name is paused', async () => {
  const { lessons } = createCursorSession();
  const input = '{"conversation_id":"one","tool_name":"Shell","tool_input":{"command":"ls';
  expect(JSON.parse((await lessons('hook', 'cursor', { input })).stdout).permission).toBe('deny');
});

test.skipIf(process.platform === 'win32')(
  "the command reads a here-document, and the user's hooks are kept",
  async () => {
    const { home, env, common, lessons } = createCursorSession();
    const original = '{\n  "version": 1,\n  "hooks": {\n    "preToolUse": [{ "command": "./check.sh" }]\n  }\n}\n';
    writeFiles(home, { '.cursor/hooks.json': original });
    await lessons('setup', 'cursor');
    const [, { command }] = JSON.parse(readFileSync(join(home, '.cursor/hooks.json'), 'utf8')).hooks.preToolUse;
    const payload = JSON.stringify({ ...common, hook_event_name: 'preToolUse', ...createShellCall('git stash') });
    const { stdout } = await runProgram('sh', ['-c', `${command} <<'EOF'\n${payload}\nEOF`], { env, cwd: home });
    expect(JSON.parse(stdout).permission).toBe('deny');
    await lessons('setup', 'cursor', '--remove');
    expect(readFiles(join(home, '.cursor'))).toEqual({ 'hooks.json': original });
  },
);
