import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { createFailedCall, createSuccessfulCall, LOGS } from '../capture/support.ts';
import { generateCorruptLog, generateCorruptValue } from '../support/corrupt.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { parseHookOutput, STASH } from './support.ts';

const RUNS = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 60) };
const STEPS = [{ user: 'go' }, createFailedCall('make', 'boom'), { agent: 'again' }, createSuccessfulCall('git stash')];
const EVENTS = {
  claude: ['PreToolUse', 'PostToolBatch', 'PostToolUseFailure'],
  codex: ['PreToolUse', 'PostToolUse'],
  gemini: ['BeforeTool', 'AfterTool'],
};

writeFiles(homedir(), { '.agents/lessons/stash.md': STASH });
let conversationCount = 0;
const createConversationFields = () => ({ session_id: String(conversationCount++), cwd: homedir() });

test.each(Object.keys(EVENTS))('%s: a first call is paused with any transcript content', async (host) => {
  const file = join(createTempDirectory(), 'log.jsonl');
  const paths = fc.constantFrom(file, file, file, join(file, 'below'), homedir(), null);
  const property = fc.asyncProperty(generateCorruptLog(LOGS[host](STEPS)), paths, async (log, transcript_path) => {
    writeFileSync(file, log);
    const call = { hook_event_name: EVENTS[host][0], tool_name: 'Bash', tool_input: { command: 'git stash' } };
    const payload = { ...createConversationFields(), ...call, transcript_path };
    expect(parseHookOutput(await handleHookPayload(host, { ...payload, tool_use_id: 't1' })).denied).toEqual(['Stash']);
    await handleHookPayload(host, { ...payload, tool_use_id: 't2' });
  });
  await fc.assert(property, RUNS);
});

test.each(Object.keys(EVENTS))('%s: the hook handles any tool input and output', async (host) => {
  const input = { command: '*** Add File: a\n+b', file_path: 'a', edits: [{ new_string: 'x' }] };
  const payloads = fc.record({
    hook_event_name: fc.constantFrom(...EVENTS[host]),
    tool_name: fc.constantFrom('Bash', 'run_shell_command', 'apply_patch', 'MultiEdit', 'mcp__a__b'),
    tool_input: fc.oneof(generateCorruptValue(input), generateCorruptValue(input).map(JSON.stringify), fc.string()),
    tool_response: generateCorruptValue({ llmContent: 'Output: x\nExit Code: 1' }),
    tool_calls: generateCorruptValue([{ tool_response: '<tool_use_error>x</tool_use_error>' }]),
  });
  const property = fc.asyncProperty(payloads, async (payload) => {
    const output = await handleHookPayload(host, { ...createConversationFields(), ...payload });
    const isCall = payload.hook_event_name === EVENTS[host][0];
    // Only a call with malformed input gets an answer, and that is a pause.
    expect(output).toMatch(isCall ? /^$|was paused.*could not be evaluated on this call: tool_input/ : /^$/);
  });
  await fc.assert(property, RUNS);
});

const CALL_PAYLOADS = {
  copilot: (id, command) => ({ sessionId: id, timestamp: 1, toolName: 'bash', toolArgs: JSON.stringify({ command }) }),
  cursor: (id, command) => ({
    conversation_id: id,
    hook_event_name: 'preToolUse',
    tool_name: 'Shell',
    tool_input: { command },
  }),
};

test.each(Object.keys(CALL_PAYLOADS))('%s: a call is paused whatever its optional fields hold', async (host) => {
  const fields = { cwd: homedir(), workspace_roots: [homedir()], tool_use_id: 't1', transcript_path: null, model: 'm' };
  const property = fc.asyncProperty(generateCorruptValue(fields), async (optionalFields) => {
    const payload = { ...Object(optionalFields), ...CALL_PAYLOADS[host](String(conversationCount++), 'git stash') };
    expect(await handleHookPayload(host, payload)).toMatch(/"deny".*(# Stash|could not be evaluated)/);
  });
  await fc.assert(property, RUNS);
});

test.each([
  [
    'copilot',
    { toolName: 'bash', toolArgs: '{"command":"make"}', toolResult: { textResultForLlm: '<with exit code 1>' } },
  ],
  ['copilot', { toolName: 'edit', toolArgs: { path: 'a', new_str: 'b' }, error: 'boom' }],
  ['cursor', { tool_name: 'Shell', tool_input: { command: 'make' }, tool_output: { exitCode: 1, output: 'boom' } }],
  ['cursor', { tool_name: 'Write', tool_input: { path: 'a', contents: 'b' }, error_message: 'boom' }],
])('%s: the hook handles any input and output in %j', async (host, { toolName, tool_name, ...fields }) => {
  const names = host === 'cursor' ? { tool_name, hook_event_name: 'postToolUse' } : { toolName };
  const property = fc.asyncProperty(generateCorruptValue(fields), async (values) => {
    const output = await handleHookPayload(host, { ...Object(values), ...createConversationFields(), ...names });
    // Copilot names no event, so a payload that lacks a result is a call.
    expect(output).toMatch(/^$|was paused.*could not be evaluated on this call/);
  });
  await fc.assert(property, RUNS);
});
