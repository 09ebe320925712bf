// Edits the `lessons` entry among a host's MCP servers.
import { getJsonValue, removeJsonValue, setJsonValue } from '../../home/edit-json.ts';
import type { ConfigEditor } from '../host.ts';
import type { Launcher } from './launcher.ts';

export const SERVER_NAME = 'lessons';

export interface ServerEntry {
  command?: string | string[];
  args?: string[];
}

const getArgv = (entry: ServerEntry | undefined): string[] => [entry?.command ?? [], entry?.args ?? []].flat();

export const createStdioEntry = ([command, ...args]: string[]): ServerEntry => ({ command, args: [...args, 'mcp'] });

export const isLessonsEntry = (entry: ServerEntry | undefined): boolean => getArgv(entry).at(-1) === 'mcp';

/** Keeps keys that the user added to `entry`, such as `env`. Throws if `entry` belongs to another program. */
export function mergeEntry(entry: ServerEntry | undefined, updates: object): ServerEntry {
  if (entry && !isLessonsEntry(entry)) throw new Error(`it has another MCP server named "${SERVER_NAME}"`);
  return { ...entry, ...updates };
}

/** Returns the launcher in the command line of `entry`, after the optional `prefix`. */
export function getEntryLauncher(entry: ServerEntry | undefined, prefix: string[] = []): Launcher | undefined {
  const argv = getArgv(entry);
  const [node, script, command] = argv.slice(argv[0] === prefix[0] ? prefix.length : 0);
  return node && script && command === 'mcp' ? [node, script] : undefined;
}

/** For a JSON `file` that lists its servers under `key`. */
export function createServerEditor(file: string, key: string, create: (launcher: Launcher) => object): ConfigEditor {
  const path = [key, SERVER_NAME];
  return {
    file,
    add: (text, launcher) => setJsonValue(text, path, mergeEntry(getJsonValue(text, path), create(launcher))),
    remove: (text) => (isLessonsEntry(getJsonValue(text, path)) ? removeJsonValue(text, path) : text),
    parseLauncher: (text) => getEntryLauncher(getJsonValue(text, path)),
  };
}
