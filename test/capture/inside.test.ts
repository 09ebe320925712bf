import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { listCandidates, validate } from '../../src/api/index.ts';
import { parseLessonBlocks } from '../../src/capture/scan/blocks.ts';
import { TEACHING } from '../../src/capture/teaching.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderSkill } from '../support/items.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import { createProject, readTextFile, renderConversationFiles, renderLessonBlock } from './support.ts';

const cwd = createProject('app');
const startSession = async (user, env, fields = {}) => {
  const input = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 'two', cwd, ...fields });
  return (await user.lessons('hook', 'claude', { input, env })).stdout;
};

test('session start injects the template and scans earlier transcripts', async () => {
  const user = createUser(createFixtureDirectory(renderConversationFiles([{ agent: renderLessonBlock() }], { cwd })));
  for (const LESSONS_CAPTURE of ['off', 'explicit']) expect(await startSession(user, { LESSONS_CAPTURE })).toBe('');
  expect(await startSession(user, {}, { hook_event_name: 'SubagentStart', agent_id: 'a' })).toBe('');
  expect(await startSession(user, {}, { source: 'compact' })).toContain('#/lesson');
  expect(await listCandidates(getOptions(user))).toEqual([]);
  expect(JSON.parse(await startSession(user)).hookSpecificOutput.additionalContext).toBe(TEACHING);
  await expect.poll(() => listCandidates(getOptions(user)), { timeout: 30_000 }).toHaveLength(1);
});

test('the template is not parsed as a lesson, even without its frame', () => {
  expect([...parseLessonBlocks(TEACHING.replace(/\[lessons:\w+\]/g, ''), new Set())]).toEqual([]);
});

test('the MCP tool saves advice, reports a refusal, and is hidden while capture is off', async () => {
  const user = createUser();
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [LESSONS, 'mcp'], env: user.env, cwd }),
  );
  onTestFinished(() => client.close());
  const lesson = { summary: 'Stash', solution: 'Add -u', trigger: 'git stash', tags: ['severity:data-loss'] };
  const callAddTool = (overrides) => client.callTool({ name: 'add', arguments: { ...lesson, ...overrides } });
  expect(JSON.parse((await callAddTool()).content[0].text)).toMatchObject({ id: 'stash', retain: 'local-only' });
  expect(await findMatches(user, { command: 'git stash' })).toMatchObject([{ action: 'advise' }]);
  expect(await callAddTool({ summary: 'x'.repeat(121) })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('go on with the task') }],
  });
  await user.lessons('config', 'set', 'capture', 'off');
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('add');
  expect(JSON.parse((await callAddTool({ solution: 'Other' })).content[0].text).retain).toBe('off');
});

test("setup installs the commands and the skill, keeps a user's file, and removes the skill with the last host", async () => {
  const user = createUser(createFixtureDirectory({ '.claude/commands/lessons/add.md': 'Mine' }));
  const readCommands = (host) => readFiles(join(user.home, host, 'commands/lessons'));
  await user.lessons('setup', 'claude', 'gemini', 'codex');
  expect(Object.keys(readCommands('.claude'))).toEqual([
    'add.md',
    'config.md',
    'manage.md',
    'review.md',
    'triggers.md',
  ]);
  expect(Object.values(readCommands('.gemini')).map((text) => parse(text).prompt)).toEqual(
    Array(5).fill(expect.stringContaining('{{args}}')),
  );
  for (const directory of ['.agents', '.claude'])
    expect(await validate([`${directory}/skills/teach`], getOptions(user))).toEqual({ items: 1, diagnostics: [] });

  await user.lessons('setup', 'claude', 'gemini', '--remove');
  const teach = join(user.agents, 'skills/teach');
  expect([readCommands('.claude'), readCommands('.gemini'), existsSync(teach)]).toEqual([
    { 'add.md': 'Mine' },
    {},
    true,
  ]);
  await user.lessons('setup', 'codex', '--remove');
  expect(existsSync(teach)).toBe(false);
  writeFiles(teach, { 'SKILL.md': renderSkill('teach') });
  await user.lessons('setup', 'codex');
  expect(readTextFile(join(teach, 'SKILL.md'))).toBe(renderSkill('teach'));
});
