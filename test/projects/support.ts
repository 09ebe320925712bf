import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { syncRegistries } from '../../src/api/sync.ts';
import { parseHookOutput } from '../hosts/support.ts';
import { createTempDirectory } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

/** Returns a lesson titled `title` that blocks the call rule `rule`, which defaults to the command `title`. */
export const renderGuard = (title, rule = `command: ${title}`, extraKeys = '') =>
  renderLesson(title, `action: block\n${extraKeys}\nmatch:\n  calls: [{${rule}}]`);

/** Creates a user in one Claude Code conversation, whose events can come from any directory. */
export function createDeveloper() {
  const user = createUser();
  const send = async (cwd, hook_event_name, fields = {}) => {
    const input = JSON.stringify({ session_id: 'one', cwd, hook_event_name, ...fields });
    const { stdout, stderr } = await user.lessons('hook', 'claude', { input });
    expect(stderr).toBe('');
    return parseHookOutput(stdout);
  };
  return {
    ...user,
    send,
    shell: (cwd, command, fields) => send(cwd, 'PreToolUse', { tool_name: 'Bash', tool_input: { command }, ...fields }),
    write: (cwd, file_path) => send(cwd, 'PreToolUse', { tool_name: 'Write', tool_input: { file_path, content: '' } }),
    sync: (cwd, options) => syncRegistries({ cwd, userFolder: user.home, project: true, ...options }),
  };
}

/** Creates a project with the guard `own`, which has synced and committed the registry `team` with the guard `synced`. */
export async function createSyncedProject({ registryFiles = {}, overHttp = false } = {}) {
  const developer = createDeveloper();
  const registry = createRepository({ 'lessons/synced.md': renderGuard('synced'), ...registryFiles });
  const project = createRepository({ '.agents/lessons/own.md': renderGuard('own') });
  const server = overHttp ? await startGitServer() : undefined;
  if (server) {
    onTestFinished(server.stop);
    symlinkSync(join(registry, '.git'), join(server.root, 'team.git'));
  }
  const source = server ? `${server.url}/team.git` : pathToFileURL(registry).href;
  await developer.sync(project, { source, name: 'team' });
  commitFiles(project);
  return { ...developer, registry, project, server };
}

export function addWorktree(project, directory = join(createTempDirectory(), 'task'), revision = 'HEAD') {
  execGit(project, 'worktree', 'add', '--quiet', '--detach', directory, revision);
  return directory;
}

export function cloneProject(project, name = 'clone') {
  const directory = join(createTempDirectory(), name);
  execGit(project, 'clone', '--quiet', project, directory);
  return directory;
}
