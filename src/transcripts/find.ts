import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../format/errors.ts';

/** Returns the transcript files in the configuration directories of Claude Code, Codex and Gemini CLI. */
export function findTranscripts(getHostDirectory: (host: 'claude' | 'codex' | 'gemini') => string): string[] {
  const gemini = join(getHostDirectory('gemini'), 'tmp');
  return [
    join(getHostDirectory('claude'), 'projects'),
    join(getHostDirectory('codex'), 'sessions'),
    ...listEntries(gemini).map(({ name }) => join(gemini, name, 'chats')),
  ].flatMap(findLogFiles);
}

/** Returns `path` if it is a file, or the transcripts below it. Throws if it does not exist. */
export function listTranscripts(path: string): string[] {
  return statSync(path).isDirectory() ? findLogFiles(path) : [path];
}

function findLogFiles(directory: string): string[] {
  return listEntries(directory).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return findLogFiles(path);
    return entry.isFile() && entry.name.endsWith('.jsonl') ? [path] : [];
  });
}

function listEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM')) return [];
    throw error;
  }
}
