import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client as StatelessClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as StatelessTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { createConversation, extractTitles, parseHookOutput, renderKeywordLesson, STASH } from './support.ts';

async function startServer(lessons, script = LESSONS) {
  const user = createConversation('claude', lessons);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [script, 'mcp'], env: user.env, cwd: user.project }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { text: content[0].text, isError };
  };
  const hook = async (hook_event_name, fields) =>
    parseHookOutput((await call('hook', { host: 'claude', ...user.common, hook_event_name, ...fields })).text);
  const sendShellCall = (command) =>
    hook('PreToolUse', { tool_name: 'Bash', tool_input: JSON.stringify({ command }), agent_id: '', batches: 'yes' });
  return { ...user, client, call, hook, sendShellCall };
}

test('the model is offered search, recall and show, whose text is framed', async () => {
  const { agents, client, call, lessons } = await startServer({
    'quokka.md': renderLesson('Quokka care', 'description: Feeding quokkas', 'Leaves only.'),
  });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['search', 'recall', 'show', 'add']);
  for (const [name, input] of [
    ['search', { query: 'quokkas' }],
    ['recall', { query: 'feeding quokkas' }],
    ['show', { id: 'user:quokka' }],
  ]) {
    expect((await call(name, input)).text).toMatch(/^\[lessons:begin\].*"user:quokka".*Leaves only/s);
  }
  expect(await call('show', { id: 'wombat' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('No item'),
  });
  expect(await call('search', { limit: 0 })).toMatchObject({ isError: true, text: expect.stringContaining('query') });
  writeFiles(agents, { 'lessons/wombat.md': '# Wombat care' });
  expect(extractTitles((await call('search', { query: 'wombat' })).text)).toEqual(['Wombat care']);
  await lessons('config', 'set', 'enabled', 'false');
  expect((await call('recall', { query: 'feeding quokkas' })).text).toBe('Lessons are switched off.');
});

test('the MCP hook shares a conversation with the command, and sees changes at the next call', async () => {
  const { agents, hook, sendShellCall, shell, lessons } = await startServer({
    'stash.md': STASH,
    'a.md': renderKeywordLesson('A', 'alpha'),
  });
  expect((await sendShellCall('git stash')).denied).toEqual(['Stash']);
  await hook('PostToolBatch', { tool_calls: '[]' });
  expect((await shell('git stash')).denied).toEqual([]);
  const parallel = await Promise.all([sendShellCall('echo alpha'), sendShellCall('echo alpha'), shell('echo alpha')]);
  expect(parallel.flatMap(({ advised }) => advised)).toEqual(['A']);
  writeFiles(agents, { 'lessons/b.md': renderKeywordLesson('B', 'beta') });
  await lessons('refresh');
  expect((await sendShellCall('echo beta')).advised).toEqual(['B']);
  writeFiles(agents, { 'lessons.json': '{ broken' });
  expect((await sendShellCall('git stash')).stdout).toBe('');
});

test('a call of many megabytes is evaluated, and the server continues', async () => {
  const { sendShellCall } = await startServer({ 'stash.md': STASH });
  expect((await sendShellCall(`git stash # ${'x'.repeat(12_000_000)}`)).denied).toEqual(['Stash']);
  expect((await sendShellCall('git stash')).denied).toEqual(['Stash']);
});

test('a message past the limit is refused, wherever its id is, and the server continues', async () => {
  const params = { name: 'search', arguments: { id: 9, query: 'x'.repeat(17 * 2 ** 20) } };
  const input = [
    { jsonrpc: '2.0', id: 'a', method: 'tools/call', params },
    { method: 'tools/call', params, jsonrpc: '2.0', id: 2 },
    { jsonrpc: '2.0', id: 3, method: 'ping' },
  ].map((message) => `${JSON.stringify(message)}\n`);
  const { lessons } = createUser();
  const { stdout } = await lessons('mcp', { input: input.join('') });
  const error = { message: 'The message is over 16 MiB' };
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: 'a', error },
    { id: 2, error },
    { id: 3, result: {} },
  ]);
  expect(await lessons('hook', 'claude', { input: input[0] })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(error.message),
  });
});

test('a running server continues when an upgrade replaces its files', async () => {
  const dist = join(createTempDirectory(), 'dist');
  cpSync(dirname(LESSONS), dist, { recursive: true });
  const { call, sendShellCall } = await startServer({ 'stash.md': STASH }, join(dist, 'lessons.cjs'));
  rmSync(dist, { recursive: true });
  writeFiles(dist, { 'lessons.cjs': `require(${JSON.stringify(LESSONS)});` });
  expect((await sendShellCall('git stash')).denied).toEqual(['Stash']);
  expect(extractTitles((await call('search', { query: 'stash' })).text)).toEqual(['Stash']);
  expect(extractTitles((await call('recall', { query: 'stash' })).text)).toEqual(['Stash']);
  expect(extractTitles((await call('show', { id: 'stash' })).text)).toEqual(['Stash']);
});

test('the server exits when stdin closes', async () => {
  expect(await createUser().lessons('mcp')).toMatchObject({ status: 0, stdout: '' });
});

test('started outside any project, it serves the one that the host names as a root', async () => {
  const { env, home } = createUser();
  const project = createFixtureDirectory({ '.agents/lessons/quokka.md': renderLesson('Quokka care') });
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { roots: {} } });
  let roots = [{ uri: pathToFileURL(project).href }];
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [LESSONS, 'mcp'], env, cwd: home }));
  onTestFinished(() => client.close());
  const search = async () =>
    (await client.callTool({ name: 'search', arguments: { query: 'quokka' } })).content[0].text;
  expect(extractTitles(await search())).toEqual(['Quokka care']);
  roots = [{ uri: 'not a URL' }];
  expect(await search()).toBe('Nothing matches.');
});

test('the MCP hook pauses an oversized call once', async () => {
  const { hook, sendShellCall } = await startServer({ 'stash.md': STASH });
  const command = `echo ${'x'.repeat(17 << 20)}`;
  expect((await sendShellCall(command)).stdout).toMatch(/"deny".*was paused.*over 16 MiB/);
  await hook('PostToolBatch', { tool_calls: '[]' });
  expect((await sendShellCall(command)).stdout).toBe('');
});

test('the MCP hook denies with a damaged lessons.json, installed.json and conversation log', async () => {
  const { agents, sendShellCall } = await startServer({ 'stash.md': STASH });
  expect((await sendShellCall('git stash')).denied).toEqual(['Stash']);
  writeFiles(agents, { '.lessons/conversations': 'not a directory' });
  expect((await sendShellCall('git stash')).stdout).toContain('could not be recorded');
  writeFiles(agents, { 'lessons.json': '{', '.lessons/installed.json': '{', '.lessons/cache': null });
  expect((await sendShellCall('git stash')).denied).toEqual(['Stash']);
});

test('a client of revision 2026-07-28 discovers the server, names the project in cwd, and gets denials', async () => {
  const { env, home, common } = createConversation('claude', { 'stash.md': STASH });
  const project = createFixtureDirectory({ '.agents/lessons/quokka.md': renderLesson('Quokka care') });
  const versionNegotiation = { mode: { pin: '2026-07-28' } };
  const client = new StatelessClient({ name: 'test', version: '1' }, { versionNegotiation });
  await client.connect(new StatelessTransport({ command: process.execPath, args: [LESSONS, 'mcp'], env, cwd: home }));
  onTestFinished(() => client.close());
  const callTool = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  expect(client.getInstructions()).toContain('Call `recall`');
  expect((await client.listTools()).tools.map(({ inputSchema }) => 'cwd' in inputSchema.properties)).toEqual(
    Array(4).fill(true),
  );
  expect(await callTool('search', { query: 'quokka' })).toBe('Nothing matches.');
  expect(extractTitles(await callTool('search', { query: 'quokka', cwd: project }))).toEqual(['Quokka care']);
  expect(await callTool('search', { query: 'quokka', cwd: 'relative' })).toContain('cwd must be the absolute path');
  const call = { host: 'claude', ...common, hook_event_name: 'PreToolUse', tool_name: 'Bash' };
  const sendShellCall = (command) => callTool('hook', { ...call, tool_input: { command } });
  expect(parseHookOutput(await sendShellCall('git stash')).denied).toEqual(['Stash']);
  expect(await sendShellCall('x'.repeat(17 << 20))).toMatch(/"deny".*over 16 MiB/);
});
