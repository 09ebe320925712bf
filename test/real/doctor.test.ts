import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { LESSONS } from '../support/user.ts';
import { createHostUser, HOSTS } from './support/hosts.ts';
import { installHosts } from './support/hosts-install.ts';

const renderRule = (action) =>
  renderLesson(action, `action: ${action}\nmatch:\n  calls: [{command: touch ${action}}]`, `MARK_${action}`);
const ACTIONS = ['block', 'pause', 'advise'];

beforeAll(installHosts);

async function createClaudeUser() {
  const user = createHostUser('claude');
  writeFiles(join(user.agents, 'lessons'), Object.fromEntries(ACTIONS.map((name) => [`${name}.md`, renderRule(name)])));
  expect(await user.lessons('setup', 'claude')).toMatchObject({ status: 0 });
  /** Returns the files that the calls created, and how often the model saw each lesson. */
  const runCalls = async (names, options = {}) => {
    const script = names.map((name) => ({ calls: [HOSTS.claude.shell(`touch ${name}`)] }));
    const { main } = await user.converse('Create the files', { main: script, ...options });
    const createdFiles = ACTIONS.filter((name) => existsSync(join(user.project, name)));
    for (const name of createdFiles) rmSync(join(user.project, name));
    return { createdFiles, counts: ACTIONS.map((name) => main.at(-1).body.split(`MARK_${name}`).length - 1) };
  };
  return { ...user, runCalls };
}

test('Claude Code is denied without the MCP server, and starts no Node per call with it', async () => {
  const { home, runCalls } = await createClaudeUser();
  const traceFile = join(home, 'fallback-starts');
  writeFiles(home, {
    'trace.cjs': `if (process.env.LESSONS_HOOK_ID) require('fs').appendFileSync('${traceFile}', 'x');`,
    'fallback-starts': '',
  });
  const env = { NODE_OPTIONS: `--require ${join(home, 'trace.cjs')}` };
  const names = ['block', 'pause', 'pause', 'advise'];
  const expected = { createdFiles: ['pause', 'advise'], counts: [1, 1, 1] };
  expect(await runCalls(names, { env })).toEqual(expected);
  expect(readFileSync(traceFile, 'utf8')).toBe('');
  expect(await runCalls(names, { env, flags: ['--strict-mcp-config'] })).toEqual(expected);
  expect(readFileSync(traceFile, 'utf8')).toBe('xxxx');

  // A file in place of the marker directory makes both hooks run.
  const markerDirectory = join(home, '.agents', '.lessons', 'servers');
  rmSync(markerDirectory, { recursive: true });
  writeFileSync(markerDirectory, '');
  expect(await runCalls(names, { env })).toEqual(expected);
  expect(readFileSync(traceFile, 'utf8')).toBe('xxxxxxxx');
});

test('doctor agrees with Claude Code on disableAllHooks', async () => {
  const { project, offline, runCalls } = await createClaudeUser();
  const getOutcome = async () => {
    const { stdout } = await offline(['sh', '-c', '"$0" "$1" doctor >&2; echo $?', process.execPath, LESSONS]);
    return [Number(stdout), (await runCalls(['block'])).createdFiles];
  };
  writeFiles(project, { '.claude/settings.json': '{"disableAllHooks": true}' });
  expect(await getOutcome()).toEqual([3, ['block']]);
  writeFiles(project, { '.claude/settings.local.json': '{"disableAllHooks": false}' });
  expect(await getOutcome()).toEqual([0, []]);
});
