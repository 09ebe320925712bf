// Runs the hook commands that `setup` writes on Windows in PowerShell on Linux.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { loadHosts } from '../../src/hosts/registry.ts';
import { LAUNCH_FAILURE_NOTICE } from '../../src/hosts/setup/launcher.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { installCondaProgram } from './support/conda.ts';

const PROMPT = 'café naïve';
const PROMPT_EVENTS = {
  claude: 'UserPromptSubmit',
  codex: 'UserPromptSubmit',
  gemini: 'BeforeAgent',
  copilot: 'userPromptSubmitted',
  cursor: 'beforeSubmitPrompt',
};

const user = createUser();
const directory = join(createTempDirectory(), `Program Files (x86) it's ‘my’ "bin" $HOME \`n & ;`);
const launcher = [join(directory, 'node'), join(directory, 'lessons')];
let powershell;

beforeAll(() => {
  powershell = installCondaProgram('powershell', '7.6.6', 'pwsh');
  mkdirSync(directory);
  symlinkSync(process.execPath, launcher[0]);
  symlinkSync(LESSONS, launcher[1]);
  writeFiles(user.agents, { 'lessons/a.md': renderLesson('A', `match:\n  keywords: [${PROMPT}]`, 'MARK_É') });
});

/** Returns the Windows hook file of `hostName`, its editor, and its command handlers by event name. */
async function generateHooks(hostName, hookLauncher) {
  const [editor] = (await loadHosts()).find(({ name }) => name === hostName).createEditors();
  const platformSpy = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const text = editor.add('', hookLauncher);
  platformSpy.mockRestore();
  const entries = Object.entries(JSON.parse(text).hooks).map(([event, [entry]]) => [event, entry.hooks?.[0] ?? entry]);
  return { editor, text, handlers: Object.fromEntries(entries.filter(([, { type }]) => type !== 'mcp_tool')) };
}

const getCommand = (handler) => handler.powershell ?? handler.command;
const listCommands = (handlers) => [...new Set(Object.values(handlers).map(getCommand))];

/** Cursor passes the payload in a here-string, followed by `callOperator`. The other hosts write it to stdin. */
function runInPowerShell(hostName, command, callOperator = '') {
  const event = hostName === 'copilot' ? {} : { hook_event_name: PROMPT_EVENTS[hostName] };
  const input = JSON.stringify({ ...event, session_id: crypto.randomUUID(), cwd: user.home, prompt: PROMPT });
  const script = hostName === 'cursor' ? `@'\n${input}\n'@ | ${callOperator}${command}` : command;
  const env = { ...user.env, POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  const args = ['--map-root-user', '--net', powershell, '-NoProfile', '-NonInteractive', '-Command', script];
  return runProgram('unshare', args, { env, input: hostName === 'cursor' ? '' : input });
}

describe.each(Object.keys(PROMPT_EVENTS))('%s', (hostName) => {
  test('each command passes the payload and the response, from paths with spaces and quotes', async () => {
    const { editor, text, handlers } = await generateHooks(hostName, launcher);
    expect(listCommands(handlers)).toHaveLength(2);
    for (const command of listCommands(handlers)) {
      const { status, stdout, stderr } = await runInPowerShell(hostName, command);
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
      expect(JSON.stringify(JSON.parse(stdout))).toContain('MARK_É');
    }
    expect(JSON.parse(editor.remove(text))).toEqual({});
  });

  test.each([
    ['Node', 0],
    ['lessons', 1],
  ])('without %s, each command exits with 0, and the start hook reports it', async (_, missingIndex) => {
    const { handlers } = await generateHooks(hostName, launcher.with(missingIndex, join(directory, 'missing')));
    const [startCommand, otherCommand] = listCommands(handlers);
    const start = await runInPowerShell(hostName, startCommand);
    expect(start.status).toBe(0);
    expect(JSON.stringify(JSON.parse(start.stdout))).toContain(LAUNCH_FAILURE_NOTICE);
    expect(await runInPowerShell(hostName, otherCommand)).toMatchObject({ status: 0, stdout: '' });
  });
});

test("Cursor's command also runs after a call operator", async () => {
  const { handlers } = await generateHooks('cursor', launcher);
  expect((await runInPowerShell('cursor', handlers.beforeSubmitPrompt.command, '& ')).stdout).toContain('MARK_É');
});

test.each([
  ['claude', { shell: 'powershell' }],
  ['copilot', { powershell: expect.any(String) }],
])('each command handler of %s selects PowerShell', async (hostName, expectedKeys) => {
  const { handlers } = await generateHooks(hostName, launcher);
  for (const handler of Object.values(handlers)) expect(handler).toMatchObject(expectedKeys);
});
