import { join } from 'node:path';
import { expect, test } from 'vitest';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createConversation, extractTitles, STASH, withEnvironment } from './support.ts';

const LESSON_FILES = {
  'stash.md': STASH,
  'env.md': renderLesson('Env', 'action: block\nmatch:\n  calls: [{path: .env, content: TOKEN}]'),
  'issue.md': renderLesson('Issue', 'action: block\nmatch:\n  calls: [{tool: git-hub_close_issue}]'),
  'deploy.md': renderLesson('Deploy', 'action: ask\nmatch:\n  calls: [{command: make deploy}]'),
  'failure.md': renderLesson('Failure', "match:\n  errors: ['Exit code 2']"),
};
const PATCH = '*** Begin Patch\n*** Add File: .env\n+TOKEN=1\n*** End Patch';

function createCopilotSession() {
  const user = createConversation('copilot', LESSON_FILES);
  const sendPayload = async (hostName, payload, env) => {
    const handlePayload = () => handleHookPayload(hostName, { cwd: user.project, ...payload });
    return JSON.parse(
      (await withEnvironment({ HOME: user.home, USERPROFILE: user.home, ...env }, handlePayload)) || '{}',
    );
  };
  const sendCall = (toolName, toolArgs, fields) =>
    sendPayload('copilot', { sessionId: 'one', timestamp: 1, toolName, toolArgs, ...fields });
  return { ...user, sendPayload, sendCall };
}

test.each([
  ['bash', { command: 'git stash' }, 'Stash'],
  ['bash', '{"command":"git stash"}', 'Stash'],
  ['powershell', { command: 'git stash' }, 'Stash'],
  ['create', { path: '.env', file_text: 'TOKEN=1' }, 'Env'],
  ['edit', { path: '.env', old_str: 'a', new_str: 'TOKEN=1' }, 'Env'],
  ['apply_patch', PATCH, 'Env'],
  ['apply_patch', { input: PATCH }, 'Env'],
  ['git-hub-close_issue', {}, 'Issue'],
])('%s with %j is denied', async (toolName, toolArgs, expectedTitle) => {
  const response = await createCopilotSession().sendCall(toolName, toolArgs);
  expect(response.permissionDecision).toBe('deny');
  expect(extractTitles(response.permissionDecisionReason)).toEqual([expectedTitle]);
});

test('a pause holds for all calls with the same timestamp, which are from one reply', async () => {
  const { sendCall } = createCopilotSession();
  const decisions = [];
  for (const timestamp of [1, 1, 2])
    decisions.push((await sendCall('bash', { command: 'git stash' }, { timestamp })).permissionDecision);
  expect(decisions).toEqual(['deny', 'deny', undefined]);
});

test('an ask guard opens the permission prompt', async () => {
  expect(await createCopilotSession().sendCall('bash', { command: 'make deploy' })).toMatchObject({
    permissionDecision: 'ask',
    permissionDecisionReason: expect.stringContaining('Deploy'),
  });
});

test("only a shell's trailer with a non-zero exit code is a failure", async () => {
  const { sendCall } = createCopilotSession();
  const sendResult = (toolName, textResultForLlm) => sendCall(toolName, {}, { toolResult: { textResultForLlm } });
  expect(await sendResult('bash', 'Exit code 2\n<shellId: 0 completed with exit code 0>')).toEqual({});
  expect(await sendResult('view', '<shellId: 0 completed with exit code 2>')).toEqual({});
  const { additionalContext } = await sendResult('bash', 'no\n<shellId: 1 completed with exit code 2>');
  expect(extractTitles(additionalContext)).toEqual(['Failure']);
});

test('a truncated call is paused, and a truncated result is ignored', async () => {
  const { lessons, project } = createCopilotSession();
  const call = { sessionId: 'one', cwd: project, toolName: 'bash', toolArgs: { command: 'ls' } };
  const sendTruncated = (payload) => lessons('hook', 'copilot', { input: JSON.stringify(payload).slice(0, -3) });
  expect(await sendTruncated({ ...call, toolResult: { textResultForLlm: 'a' } })).toMatchObject({
    status: 0,
    stdout: '',
  });
  expect(await sendTruncated(call)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/"deny".*not valid JSON/),
  });
});

test.each([
  ['home', '.copilot/hooks/lessons.json'],
  ['project', '.github/hooks/lessons.json'],
])("Claude Code's hook serves Copilot only until its %s has %s", async (directoryKey, hooksFile) => {
  const session = createCopilotSession();
  const payload = {
    hook_event_name: 'PreToolUse',
    session_id: 'one',
    timestamp: '2027-01-08T10:20:07.682Z',
    tool_name: 'Write',
    tool_input: { path: join(session.project, '.env'), file_text: 'TOKEN=1' },
  };
  const sendCall = () => session.sendPayload('claude', payload, { COPILOT_PROJECT_DIR: session.project });
  expect((await sendCall()).permissionDecision).toBe('deny');
  writeFiles(session[directoryKey], { [hooksFile]: '{"hooks":{"preToolUse":[{"bash":"lessons hook copilot"}]}}' });
  expect(await sendCall()).toEqual({});
});
