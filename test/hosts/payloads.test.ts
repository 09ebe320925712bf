import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { createConversation, createInProcessConversation, renderKeywordLesson, STASH } from './support.ts';

const LESSONS = {
  'stash.md': STASH,
  'words.md': renderKeywordLesson('Words', 'alpha'),
  'error.md': renderLesson('Error', "match:\n  errors: ['^boom', 'Failed to find']"),
  'env.md': renderLesson('Env', "action: block\nmatch:\n  calls: [{path: 'config/*.env', content: SECRET}]"),
};
const PATCH =
  '*** Begin Patch\n*** Update File: a.sh\n@@\n+git stash\n*** Add File: config/a.env\n+SECRET=1\n*** End Patch';

test.each([
  ['claude', 'PreToolUse', 'Write', { file_path: 'config/a.env', content: 'SECRET' }],
  ['claude', 'PreToolUse', 'Edit', JSON.stringify({ file_path: 'config/a.env', new_string: 'SECRET' })],
  [
    'claude',
    'PreToolUse',
    'MultiEdit',
    { file_path: 'config/a.env', edits: [{ new_string: 'x' }, { new_string: 'SECRET' }] },
  ],
  ['codex', 'PreToolUse', 'apply_patch', { command: PATCH }],
  ['gemini', 'BeforeTool', 'replace', { file_path: 'config/a.env', new_string: 'SECRET' }],
  ['opencode', 'PreToolUse', 'edit', { filePath: 'config/a.env', newString: 'SECRET' }],
  ['opencode', 'PreToolUse', 'apply_patch', { patchText: PATCH.replaceAll('\n', '\r\n') }],
])("%s: a write through %s %s is denied in the host's own form", async (host, event, tool_name, tool_input) => {
  const { denied, stdout } = await createConversation(host, LESSONS).send(event, { tool_name, tool_input });
  expect(denied).toEqual(['Env']);
  const reason = expect.any(String);
  expect(JSON.parse(stdout)).toEqual(
    host === 'gemini'
      ? { decision: 'deny', reason }
      : {
          hookSpecificOutput: {
            hookEventName: 'PreToolUse',
            permissionDecision: 'deny',
            permissionDecisionReason: reason,
          },
        },
  );
});

test("Claude Code's Monitor runs a shell line, and Gemini CLI's read_many_files reads files", async () => {
  const monitor = { tool_name: 'Monitor', tool_input: { command: 'git stash', description: 'Watch' } };
  expect((await createInProcessConversation('claude', LESSONS).send('PreToolUse', monitor)).denied).toEqual(['Stash']);
  const keys = renderLesson('Keys', "action: block\nmatch:\n  calls: [{tool: read, path: '*.pem'}]");
  const many = { tool_name: 'read_many_files', tool_input: { include: ['a.txt', 'keys/*.pem'] } };
  expect((await createInProcessConversation('gemini', { 'keys.md': keys }).send('BeforeTool', many)).denied).toEqual([
    'Keys',
  ]);
});

test('an unknown host or empty stdin prints usage help', async () => {
  const { lessons } = createUser();
  expect((await lessons('hook', 'cloud')).stderr).toContain('Name one of claude');
  expect((await lessons('hook', 'claude')).stderr).toContain('lessons match');
});

test('a relative glob matches in a project that is accessed through a symlink', async () => {
  const { project, send } = createInProcessConversation('claude', LESSONS);
  const cwd = join(createTempDirectory(), 'link');
  symlinkSync(project, cwd, 'junction');
  const tool_input = { file_path: join(cwd, 'config', 'a.env'), content: 'SECRET' };
  expect((await send('PreToolUse', { cwd, tool_name: 'Write', tool_input })).denied).toEqual(['Env']);
});

test.each(['', 'not JSON', 'null', '[]', '{"hook_event_name":"PreToolUse","tool_name":5,"cwd":{}}'])(
  'the input %j blocks nothing',
  async (input) => {
    const { lessons } = createUser();
    for (const host of ['claude', 'codex', 'gemini', 'opencode', 'unknown']) {
      expect(await lessons('hook', host, { input })).toMatchObject({ status: 0, stdout: '' });
    }
  },
);

test('a broken lessons.json blocks nothing, and is reported at the session start', async () => {
  const { agents, send } = createInProcessConversation('claude', LESSONS);
  writeFiles(agents, { 'lessons.json': '{ "enabled": ' });
  expect((await send('SessionStart')).notice).toMatch(/lessons\.json is not JSON.*lessons doctor/);
});

describe.each([
  ['claude', 'PreToolUse', 'Bash'],
  ['codex', 'PreToolUse', 'Bash'],
  ['gemini', 'BeforeTool', 'run_shell_command'],
])('%s with no transcript', (host, event, tool_name) => {
  test('the same call is allowed right after its denial, but not from a hook that had already started', async () => {
    const { common, home, send } = createConversation(host, LESSONS);
    const call = { tool_name, tool_input: { command: 'git stash' }, tool_use_id: 't1', transcript_path: '/no/such' };
    vi.stubEnv('HOME', home).stubEnv('USERPROFILE', home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const startedAt = Date.now();
    expect((await send(event, call)).denied).toEqual(['Stash']);
    expect((await send(event, call)).denied).toEqual([]);
    await send(event, { ...call, session_id: 'two' });
    const parallel = { ...common, ...call, hook_event_name: event, session_id: 'two' };
    expect(await handleHookPayload(host, parallel, { startedAt })).toContain('paused');
  });
});

describe('Claude Code', () => {
  const reply = (id, ...content) => ({ type: 'assistant', message: { id, content } });

  test('advice is context, and never a decision', async () => {
    const { stdout } = await createInProcessConversation('claude', LESSONS).shell('echo alpha');
    expect(JSON.parse(stdout)).toEqual({
      hookSpecificOutput: { hookEventName: 'PreToolUse', additionalContext: expect.any(String) },
    });
  });

  test("Cursor, which imports Claude Code's hooks, gets nothing", async () => {
    expect(
      (await createInProcessConversation('claude', LESSONS).shell('git stash', { cursor_version: '3' })).stdout,
    ).toBe('');
  });

  test("words are the agent's own, since the last compaction, however long the lines after them", async () => {
    const { send, write } = createInProcessConversation('claude', LESSONS);
    write(reply('m1', { type: 'text', text: 'alpha' }), { type: 'system', subtype: 'compact_boundary' });
    write({ type: 'user', message: { content: [{ type: 'tool_result', content: 'assistant', text: 'alpha' }] } });
    expect((await send('PostToolBatch')).advised).toEqual([]);
    write(reply('m2', { type: 'text', text: 'so, alpha' }), { type: 'attachment', content: 'é'.repeat(200_000) });
    expect((await send('PostToolBatch')).advised).toEqual(['Words']);
  });

  test('a failure fires, and an interruption, plain output or our own denial does not', async () => {
    const { send, shell } = createInProcessConversation('claude', {
      ...LESSONS,
      'echo.md': renderKeywordLesson('Echo', 'call was paused'),
    });
    const denial = JSON.parse((await shell('git stash')).stdout).hookSpecificOutput.permissionDecisionReason;
    const batch = (tool_response) => send('PostToolBatch', { tool_calls: JSON.stringify([{ tool_response }]) });
    expect((await batch('boom')).advised).toEqual([]);
    expect((await batch(`<tool_use_error>${denial}</tool_use_error>`)).advised).toEqual([]);
    expect((await send('PostToolUseFailure', { error: 'boom', is_interrupt: 'true' })).advised).toEqual([]);
    expect((await batch('<tool_use_error>boom</tool_use_error>')).advised).toEqual(['Error']);
    expect((await send('PostToolUseFailure', { error: 'Exit code 1\nboom', session_id: 'two' })).advised).toEqual([
      'Error',
    ]);
  });

  test('without the PostToolBatch hook, the transcript separates batches', async () => {
    const { shell, write } = createInProcessConversation('claude', LESSONS);
    const denied = async (tool_use_id) => (await shell('git stash', { tool_use_id, batches: undefined })).denied;
    write(reply('m1', { type: 'tool_use', id: 't1' }), reply('m1', { type: 'tool_use', id: 't2' }));
    expect(await denied('t1')).toEqual(['Stash']);
    await sleep(600);
    expect(await denied('t2')).toEqual(['Stash']);
    write(reply('m2', { type: 'tool_use', id: 't3' }));
    expect(await denied('t3')).toEqual([]);
  });
});

describe('Codex', () => {
  const item = (type, fields) => ({ type: 'response_item', payload: { type, ...fields } });
  const completed = (fields) => ({ type: 'event_msg', payload: { type: 'item_completed', item: fields } });

  test('an output ends a batch only once a new call follows it', async () => {
    const { shell, write } = createInProcessConversation('codex', LESSONS);
    write(item('function_call', { call_id: 'a' }), item('function_call', { call_id: 'b' }));
    expect((await shell('git stash')).denied).toEqual(['Stash']);
    write(item('function_call_output', { call_id: 'a', output: '' }));
    expect((await shell('git stash')).denied).toEqual(['Stash']);
    write(item('function_call_output', { call_id: 'b', output: '' }), item('function_call', { call_id: 'c' }));
    expect((await shell('git stash', { thread_id: 'one' })).denied).toEqual([]);
    expect((await shell('git stash', { thread_id: 'sub' })).denied).toEqual(['Stash']);
  });

  test('with no transcript, a pause is still no block', async () => {
    const { shell } = createInProcessConversation('codex', LESSONS);
    expect((await shell('git stash', { transcript_path: null })).denied).toEqual(['Stash']);
    await sleep(600);
    expect((await shell('git stash', { transcript_path: null })).denied).toEqual([]);
  });

  test('a transcript that has stopped growing does not turn a pause into a block', async () => {
    const { shell, write } = createInProcessConversation('codex', LESSONS);
    write(item('function_call', { call_id: 'a' }), item('function_call_output', { call_id: 'a', output: '' }));
    expect([(await shell('git stash')).denied, (await shell('git stash')).denied]).toEqual([['Stash'], []]);
  });

  test('the exit code comes from the transcript', async () => {
    const { send, write } = createInProcessConversation('codex', LESSONS);
    write(
      completed({ type: 'CommandExecution', id: 'bad', exit_code: 2 }),
      completed({ type: 'CommandExecution', id: 'good', exit_code: 0 }),
    );
    expect((await send('PostToolUse', { tool_use_id: 'good', tool_response: 'boom' })).advised).toEqual([]);
    expect((await send('PostToolUse', { tool_use_id: 'bad', tool_response: 'boom' })).advised).toEqual(['Error']);
  });
});

describe('Gemini CLI', () => {
  const call = (command) => ({ tool_name: 'run_shell_command', tool_input: { command } });
  const result = (text) => ({
    tool_response: { llmContent: `<untrusted_context>\nOutput: ${text}\nProcess Group PGID: 1\n</untrusted_context>` },
  });

  test('advice waits for the event that delivers it, where nothing is denied', async () => {
    const { send } = createInProcessConversation('gemini', LESSONS);
    expect((await send('BeforeTool', call('echo alpha'))).stdout).toBe('');
    expect(await send('AfterTool', { ...call('echo alpha; git stash'), ...result('') })).toMatchObject({
      advised: ['Stash', 'Words'],
      denied: [],
    });
  });

  test('`always` lessons wait for the first prompt where the transcript shows it, and come again after /compress', async () => {
    const { send, write } = createInProcessConversation('gemini', {
      'a.md': renderLesson('A', 'match:\n  always: true'),
    });
    const prompt = async () => (await send('BeforeAgent', { prompt: 'hello' })).advised;
    expect((await send('SessionStart', { session_id: 'two' })).advised).toEqual(['A']);
    write({ sessionId: 'one' });
    expect((await send('SessionStart')).stdout).toBe('');
    expect(await prompt()).toEqual(['A']);
    await send('PreCompress', { trigger: 'auto' });
    expect(await prompt()).toEqual([]);
    await send('PreCompress', { trigger: 'manual' });
    expect(await prompt()).toEqual(['A']);
  });

  test("only the host's own exit line makes a failure", async () => {
    const { send } = createInProcessConversation('gemini', LESSONS);
    expect((await send('AfterTool', { ...call('cat log'), ...result('boom\nExit Code: 1\nmore') })).advised).toEqual(
      [],
    );
    expect((await send('AfterTool', { ...call('make'), ...result('boom\nExit Code: 1') })).advised).toEqual(['Error']);
  });

  test("hooks' text ahead of the prompt fires nothing", async () => {
    const { send } = createInProcessConversation('gemini', LESSONS);
    expect((await send('BeforeAgent', { prompt: '<hook_context>\nalpha</hook_context>\n\nstash it' })).advised).toEqual(
      ['Stash'],
    );
  });
});
