import { readFileSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listSyncedProjects } from '../../src/home/homes.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { getTrustFile, trustProject } from '../../src/home/trust.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

test.each([0, 1, 9])('a project whose trust file is truncated to %i bytes stays trusted', async (size) => {
  const { home, lessons } = createUser();
  const cwd = createFixtureDirectory({
    '.agents/lessons/a.md': renderLesson('A', 'action: block\nmatch:\n  calls: [{command: git stash}]'),
  });
  const { user, project } = resolveWorkspace({ cwd, userFolder: home });
  trustProject(project);
  truncateSync(getTrustFile(project), size);

  const payload = { session_id: 'a', cwd, hook_event_name: 'PreToolUse', tool_name: 'Bash' };
  const input = JSON.stringify({ ...payload, tool_input: { command: 'git stash' } });
  const { stdout } = await lessons('hook', 'claude', { cwd, input });
  expect(JSON.parse(stdout).hookSpecificOutput.permissionDecision).toBe('deny');
  // The guard check for agents and `archive` find other projects through this list.
  expect(listSyncedProjects(user)).toEqual([project]);

  trustProject(project);
  expect(readFileSync(getTrustFile(project), 'utf8')).toBe(`${project.root}\n`);
});
