// Edits the MCP server entry and the hook approvals in Codex's config.toml. No TOML library preserves comments, so
// lines are edited and the result is verified by parsing.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';
import { getHostConfigDirectory } from '../../home/host-directories.ts';
import { resolveRealPath, resolveWorkspace } from '../../home/paths.ts';
import { explainSettings } from '../../home/settings.ts';
import type { ConfigEditor } from '../host.ts';
import { isLessonsHandler } from '../setup/hooks-editor.ts';
import { readHostSetting } from '../setup/host-file.ts';
import * as server from '../setup/server-editor.ts';

const SERVER_HEADER = new RegExp(
  `^\\s*\\[\\s*["']?mcp_servers["']?\\s*\\.\\s*["']?${server.SERVER_NAME}["']?\\s*[.\\]]`,
);
const APPROVAL_HEADER = /^\[hooks\.state\.(".*"|'.*')\]\s*$/;

/**
 * A command prefix that restarts the server on the same pipes after a signal, such as an agent's `killall node`.
 * Codex does not restart it, and no guard would be enforced from then on.
 */
const RESTART_PREFIX = ['/bin/sh', '-c', 'n=0; until "$0" "$@" || [ $? -le 128 ] || [ $((n+=1)) -ge 100 ]; do :; done'];

export const getDirectory = (): string => getHostConfigDirectory('codex');
export const getHooksFile = (): string => join(getDirectory(), 'hooks.json');

export const createConfigEditor = (): ConfigEditor => ({
  file: join(getDirectory(), 'config.toml'),
  add(text, launcher) {
    const { entry } = parseConfig(text);
    // Codex passes a server only the variables in `env_vars`.
    const variables = explainSettings(resolveWorkspace()).map(({ variable }) => variable);
    const expected = server.mergeEntry(entry, {
      ...server.createStdioEntry(process.platform === 'win32' ? launcher : [...RESTART_PREFIX, ...launcher]),
      env_vars: [...variables, 'CLAUDE_CONFIG_DIR', 'XDG_CONFIG_HOME'],
    });
    return isDeepStrictEqual(entry, expected) ? text : replaceEntry(text, expected);
  },
  remove: (text) => removeApprovals(server.isLessonsEntry(parseConfig(text).entry) ? replaceEntry(text) : text),
  parseLauncher: (text) => server.getEntryLauncher(parseConfig(text).entry, RESTART_PREFIX),
});

function parseConfig(text: string): { entry: server.ServerEntry | undefined; rest: object } {
  const { mcp_servers = {}, ...settings } = parse(text, { integersAsBigInt: 'asNeeded' });
  const { [server.SERVER_NAME]: entry, ...servers } = mcp_servers as Record<string, server.ServerEntry>;
  return { entry: structuredClone(entry), rest: { settings, servers } };
}

/** Removes each table whose header line satisfies `matchesHeader`. Comments are kept. */
function removeTables(text: string, matchesHeader: (line: string) => boolean): string {
  const keptLines: string[] = [];
  let isRemoving = false;
  for (const line of text.split(/(?<=\n)/)) {
    if (/^\s*\[/.test(line)) {
      isRemoving = matchesHeader(line);
      if (isRemoving && keptLines.at(-1)?.trim() === '') keptLines.pop();
    }
    if (!isRemoving || /^\s*(#|$)/.test(line)) keptLines.push(line);
  }
  return keptLines.join('');
}

/** Replaces the server entry with `entry`, or removes it if `entry` is undefined. */
function replaceEntry(text: string, entry?: server.ServerEntry): string {
  const rest = removeTables(text, (line) => SERVER_HEADER.test(line));
  const separator = rest && (rest.endsWith('\n') ? '\n' : '\n\n');
  const table = `${separator}${stringify({ mcp_servers: { [server.SERVER_NAME]: entry } }).trim()}\n`;
  const edited = entry ? rest + table.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n') : rest;
  try {
    if (isDeepStrictEqual(parseConfig(edited), { entry, rest: parseConfig(text).rest })) return edited;
  } catch {
    // The edit produced invalid TOML, which has the same cause.
  }
  throw new Error('its mcp_servers are not written as [mcp_servers.NAME] tables');
}

/** Codex identifies a hook by a `key` of the form FILE:EVENT:GROUP_INDEX:HANDLER_INDEX. */
export function isLessonsHookKey(key: string, hooksFile = getHooksFile()): boolean {
  const [, file = '', event = '', group, index] = /^(.*):(\w+):(\d+):(\d+)$/.exec(key) ?? [];
  if (resolveRealPath(file) !== resolveRealPath(hooksFile)) return false;
  const eventName = event.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
  return isLessonsHandler(readHostSetting(file, 'hooks', eventName, Number(group), 'hooks', Number(index)) ?? {});
}

/** Also removes the `[hooks.state]` header if no approval remains. */
function removeApprovals(text: string): string {
  const edited = removeTables(text, (line) => {
    const quotedKey = APPROVAL_HEADER.exec(line)?.[1];
    return quotedKey !== undefined && isLessonsHookKey(String(parse(`key = ${quotedKey}`).key));
  });
  const { state } = (parse(edited).hooks ?? {}) as { state?: object };
  const isEmptied = edited !== text && Object.keys(state ?? {}).length === 0;
  return isEmptied ? removeTables(edited, (line) => line.trim() === '[hooks.state]') : edited;
}
