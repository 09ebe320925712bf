import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { getTriggerIndexFile } from '../../src/library/trigger-index.ts';
import { readFreshView } from '../../src/library/view.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderSkill } from '../support/items.ts';
import { createConversation, renderKeywordLesson } from './support.ts';

test("a conversation's start syncs the user's subscriptions at most hourly, and holds executables", async () => {
  const { agents, project, lessons, send, shell } = createConversation('claude', {});
  const registry = createRepository({ 'lessons/a.md': renderKeywordLesson('A', 'alpha') });
  const source = pathToFileURL(registry).href;
  await lessons('sync', source, '--name', 'team');
  writeFiles(project, { '.agents/lessons.json': JSON.stringify({ registries: [{ name: 'theirs', source }] }) });
  commitFiles(registry, {
    'lessons/b.md': renderKeywordLesson('B', 'beta'),
    'skills/tool/SKILL.md': renderSkill('tool'),
    'skills/tool/run.sh': '#!/bin/sh\n',
  });
  // Git on Windows does not read the executable bit from the file system.
  commitAsExecutable(registry, 'skills/tool/run.sh');

  const record = join(agents, '.lessons', 'background-sync.json');
  await send('SessionStart', {}, { LESSONS_ENABLED: 'false' });
  expect(existsSync(record)).toBe(false);
  await send('SessionStart');
  // The start writes the record first, and the sync replaces it when it ends.
  const logFile = join(agents, '.lessons', 'updates.jsonl');
  const hasEnded = () => statSync(record).mtimeMs >= statSync(logFile).mtimeMs;
  await vi.waitFor(() => expect(readFileSync(logFile, 'utf8').includes('"unattended":true') && hasEnded()).toBe(true), {
    timeout: 30_000,
  });
  expect((await shell('echo beta')).advised).toEqual(['B']);
  expect([existsSync(join(agents, 'skills', 'tool')), existsSync(join(project, '.agents', 'lessons'))]).toEqual([
    false,
    false,
  ]);

  const setLastSyncAge = (minutes) => {
    const time = new Date(Date.now() - minutes * 60_000);
    utimesSync(record, time, time);
    return statSync(record).mtimeMs;
  };
  await lessons('config', 'set', 'minPriority', '2');
  const recentMtime = setLastSyncAge(59);
  expect((await send('SessionStart', { session_id: 'two' })).notice).toMatch(/team:tool.*lessons sync/);
  expect(statSync(record).mtimeMs).toBe(recentMtime);
  expect((await lessons('doctor', { env: { PATH: '' } })).stdout).toContain('team:tool');
  expect((await send('SessionStart', { session_id: 'again' })).notice).toBeUndefined();
  await lessons('sync');
  expect((await send('SessionStart', { session_id: 'three' })).notice).toBeUndefined();

  rmSync(registry, { recursive: true });
  setLastSyncAge(61);
  await send('SessionStart', { session_id: 'four' });
  await vi.waitFor(
    async () => expect((await lessons('doctor', { env: { PATH: '' } })).stdout).toContain('background sync failed'),
    { timeout: 30_000 },
  );
});

test('a background sync leaves the next prompt nothing to rebuild', async () => {
  const { home, project, lessons } = createConversation('claude', {});
  await lessons('sync', createRepository({ 'lessons/a.md': renderKeywordLesson('A', 'alpha') }));
  await lessons('hook', 'background-sync', { cwd: project });
  expect(readFreshView(resolveWorkspace({ cwd: project, userFolder: home }))).toBeDefined();
});

function commitAsExecutable(repository, path) {
  execGit(repository, 'update-index', '--chmod=+x', path);
  execGit(repository, 'commit', '--quiet', '--allow-empty', '--message', 'Make it executable');
}

test('an unattended sync that finds nothing leaves the triggers as they are, and one that finds an edit does not', async () => {
  const { agents, home, project, lessons, shell } = createConversation('claude', {});
  await lessons(
    'sync',
    createFixtureDirectory({ 'lessons/a.md': renderKeywordLesson('A', 'alpha') }),
    '--name',
    'team',
  );
  await shell('true');
  const getIndexMtime = () =>
    statSync(getTriggerIndexFile(resolveWorkspace({ cwd: project, userFolder: home }))).mtimeMs;
  const before = getIndexMtime();
  await lessons('sync', '--unattended');
  await shell('true');
  expect(getIndexMtime()).toBe(before);
  writeFiles(agents, { 'lessons/team/a.md': renderKeywordLesson('Mine', 'beta') });
  await lessons('sync', '--unattended');
  expect((await shell('echo beta')).advised).toEqual(['Mine']);
});
