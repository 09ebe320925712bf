// Runs a configured hook on a payload, the way its host does.
import { execFile, spawn } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { parse } from 'smol-toml';
import { isMapping } from '../../format/key-path.ts';
import { getJsonValue } from '../../home/edit-json.ts';
import type { Payload } from '../adapter.ts';
import { HOOK_TIMEOUT_SECONDS, isLessonsHandler } from '../setup/hooks-editor.ts';
import { readHostFile } from '../setup/host-file.ts';
import { getPlatformShell } from '../setup/launcher.ts';
import { SERVER_NAME, type ServerEntry } from '../setup/server-editor.ts';
import { sendRequest } from './json-rpc.ts';

export interface HookRunner {
  kind: 'command' | 'MCP server' | 'plugin';
  /** Resolves to the hook's output, which is empty if it failed. */
  run(payload: Payload): Promise<string>;
}

interface Handler {
  type?: string;
  server?: string;
  command?: string;
  bash?: string;
  powershell?: string;
  input?: Record<string, string>;
  matcher?: string;
  hooks?: Handler[];
}

const IS_POSIX = getPlatformShell() === 'posix';
const TIMEOUT_MS = HOOK_TIMEOUT_SECONDS * 1000;

/** Passes the payload on stdin to a plugin's hook, which throws to deny. */
const PLUGIN_SCRIPT = `
const { cwd, session_id, tool_name, tool_input } = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
import(process.argv[1])
  .then(({ LessonsPlugin }) => LessonsPlugin({ directory: cwd, client: { tui: { showToast: async () => {} } } }))
  .then((hooks) =>
    hooks['tool.execute.before']({ sessionID: session_id, tool: tool_name, callID: 'probe' }, { args: tool_input })
      .catch(({ message }) => console.log(JSON.stringify({ decision: 'deny', reason: message }))));`;

/** Returns the lessons handlers of `eventName` in `text`, each with its group's matcher and this platform's command. */
export function listHandlers(text: string, eventName: string): Handler[] {
  // Copilot's event names are in camelCase.
  const [, entries = []] =
    Object.entries(getJsonValue<Record<string, Handler[]>>(text, ['hooks']) ?? {}).find(
      ([name]) => name.toLowerCase() === eventName.toLowerCase(),
    ) ?? [];
  return (Array.isArray(entries) ? entries : [])
    .filter((entry) => isMapping(entry))
    .flatMap((entry: Handler) =>
      Array.isArray(entry.hooks) ? entry.hooks.map((handler) => ({ ...handler, matcher: entry.matcher })) : entry,
    )
    .map((handler) => ({ ...handler, command: (IS_POSIX ? handler.bash : handler.powershell) ?? handler.command }))
    .filter(isLessonsHandler);
}

/** `serverFiles` may hold the MCP server entry. */
export function createHandlerRunners(handlers: Handler[], cwd: string, serverFiles: string[]): HookRunner[] {
  return handlers.map(({ type, command = '', input = {} }): HookRunner => {
    if (type === 'mcp_tool')
      return {
        kind: 'MCP server',
        run: (payload) => callHookTool(serverFiles, substituteFields(input, payload), cwd),
      };
    const argv = IS_POSIX ? ['/bin/sh', '-c', command] : ['powershell', '-NoProfile', '-Command', command];
    return { kind: 'command', run: (payload) => runProgram(argv, payload, cwd) };
  });
}

/** Node needs `--experimental-detect-module` before 22.7, because no package.json declares the plugin a module. */
export const createPluginRunner = (file: string, cwd: string): HookRunner => ({
  kind: 'plugin',
  run: (payload) =>
    runProgram(
      [process.execPath, '--experimental-detect-module', '-e', PLUGIN_SCRIPT, pathToFileURL(file).href],
      payload,
      cwd,
    ),
});

function runProgram([program = '', ...args]: string[], payload: Payload, cwd: string): Promise<string> {
  const options = { cwd, env: { ...process.env, CLAUDE_PROJECT_DIR: cwd }, timeout: TIMEOUT_MS, windowsHide: true };
  return new Promise((resolveOutput) => {
    execFile(program, args, options, (error, stdout) => resolveOutput(error ? '' : stdout))
      .stdin?.on('error', () => {})
      .end(JSON.stringify(payload));
  });
}

function substituteFields(input: Record<string, string>, payload: Payload): object {
  const entries = Object.entries(input).map(([key, value]) => {
    const field = /^\$\{(\w+)\}$/.exec(value)?.[1] as keyof Payload | undefined;
    return [key, field ? payload[field] : value];
  });
  return Object.fromEntries(entries);
}

function parseServerEntry(file: string, text: string): (ServerEntry & { env?: object }) | undefined {
  if (file.endsWith('.toml'))
    return (parse(text, { integersAsBigInt: 'asNeeded' }).mcp_servers as never)?.[SERVER_NAME];
  return file.endsWith('.json') ? getJsonValue(text, ['mcpServers', SERVER_NAME]) : undefined;
}

async function callHookTool(serverFiles: string[], input: object, cwd: string): Promise<string> {
  const entry = serverFiles.map((file) => readHostFile(file, (text) => parseServerEntry(file, text))).find(Boolean);
  if (!entry) return '';
  // With CLAUDECODE, the server would write a marker for the conversation in which `doctor` runs.
  const env = { ...process.env, ...entry.env, CLAUDECODE: '' };
  const clientInfo = { name: 'lessons-doctor', version: '1' };
  const result = await sendRequest<{ content: { text: string }[] }>(
    spawn(String(entry.command), entry.args ?? [], { cwd, env, stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true }),
    { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
    'notifications/initialized',
    { method: 'tools/call', params: { name: 'hook', arguments: input } },
  );
  return result?.content[0]?.text ?? '';
}
