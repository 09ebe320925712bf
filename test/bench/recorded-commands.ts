// Matches recorded shell commands against the starter lessons. The commands are text, and are never executed.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { createLocalState } from '../../src/library/state/local-state.ts';
import { matchEntries } from '../../src/match/match.ts';
import { readStarterLessons } from '../match/starter-lessons.ts';
import { writeFiles } from '../support/files.ts';
import { createRepository } from '../support/git.ts';

/** Returns the rows of each JSON Lines file in `directory`, by file name without the extension. */
export function readTables(directory: string) {
  return readdirSync(directory)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => ({
      name: basename(name, '.jsonl'),
      rows: readFileSync(join(directory, name), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    }));
}

/** Creates a repository in `home` with an uncommitted edit and an untracked file. */
export function createDirtyProject(home: string): string {
  const project = writeFiles(join(home, 'project'), { 'README.md': 'Committed\n' });
  return writeFiles(createRepository({}, project), { 'README.md': 'Edited\n', 'notes.md': 'Untracked\n' });
}

export function createStarterMatcher(home: string, project: string) {
  const entries = readStarterLessons().map(({ item }) => ({ item, data: null }));
  const workspace = resolveWorkspace({ cwd: project, userFolder: join(home, '.agents') });
  return async ({ command, output = '', failed = false }) => {
    const observations = [
      { kind: 'call', tool: 'shell', command, cwd: project, root: project, home } as const,
      ...(failed ? [{ kind: 'failure', text: output } as const] : []),
    ];
    return (await matchEntries(entries, observations, { loadState: () => createLocalState(workspace) })).matches;
  };
}

export const isDenial = ({ action }) => action !== 'advise';

export const formatShare = (count: number, total: number) =>
  total === 0 ? '' : `${((100 * count) / total).toFixed(2)}% (${count} of ${total})`;
