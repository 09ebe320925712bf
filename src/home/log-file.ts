// A session log is an append-only JSON Lines file of what the hooks did in one conversation. An append is atomic, so
// concurrent hooks need no lock and all see the same order. No prompt, command or output is stored.
import { appendFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import { encodePathAsFileName, type Home } from './paths.ts';
import { readText, tryStat } from './read-file.ts';
import { getWritableStateDirectory } from './runtime-state.ts';
import { ensureDirectory } from './state-directory.ts';

export interface LogFile {
  file: string;
  host: string;
  changedAt: number;
}

const getLogsDirectory = ({ state }: Home): string =>
  join(import.meta.runtimeId ? getWritableStateDirectory(state) : state, 'conversations');

export function getSessionLogFile(user: Home, host: string, conversation: string): string {
  return join(getLogsDirectory(user), `${host}.${encodePathAsFileName(conversation)}.jsonl`);
}

/** Returns the session logs, most recently modified first. */
export function listLogs(user: Home): LogFile[] {
  return (ignoreMissingFile(() => readdirSync(getLogsDirectory(user))) ?? [])
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => {
      const file = join(getLogsDirectory(user), name);
      return { file, host: name.slice(0, name.indexOf('.')), changedAt: tryStat(file)?.mtimeMs ?? 0 };
    })
    .sort((a, b) => b.changedAt - a.changedAt);
}

export function readLog<T>(file: string): T[] {
  return (readText(file) ?? '').split('\n').flatMap((line) => {
    try {
      return /^[{[]/.test(line) ? [JSON.parse(line)] : [];
    } catch {
      return [];
    }
  });
}

export function appendToLog(file: string, record: object): void {
  ensureDirectory(dirname(file));
  // The newline comes first, so that a record truncated by a full disk cannot corrupt the next.
  appendFileSync(file, `\n${JSON.stringify(record)}`, { mode: 0o600 });
}
