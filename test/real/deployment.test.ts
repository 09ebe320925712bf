import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { cloneRepository, createVendoredProject, readHandler, TEAM_FILES } from '../support/vendored-project.ts';
import { installCondaProgram } from './support/conda.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { installCopilot, installHosts } from './support/hosts-install.ts';

const DOCUMENT = readFileSync(new URL('../../docs/deployment.md', import.meta.url), 'utf8');
const readRecipe = (heading) => /```\w+\n(.*?)```/s.exec(DOCUMENT.split(`\n## ${heading}\n`)[1])[1];
const devcontainer = JSON.parse(readRecipe('Devcontainer'));

/** Holds a `lessons` executable, for the recipes. */
const BIN_DIRECTORY = createTempDirectory();
symlinkSync(LESSONS, join(BIN_DIRECTORY, 'lessons'));

let project = '';
beforeAll(async () => {
  await Promise.all([installHosts(), installCopilot()]);
  const server = await startGitServer();
  ({ project } = await createVendoredProject(server.host('team', TEAM_FILES).url, {
    Makefile: 'deploy:\n\ttouch deployed\n',
  }));
  await server.stop();
});

/** Creates a user of the host `name` who has a fresh clone, and no file but the host's model settings. */
function createCloneUser(name) {
  const user = createHostUser(name);
  writeFiles(user.home, { '.gitconfig': null });
  rmSync(user.project, { recursive: true });
  execGit(project, 'clone', '--quiet', project, user.project);
  return user;
}

const createScript = (name) =>
  ['uname', 'touch deployed; make deploy', 'git stash; touch stashed', 'git stash; touch stashed'].map((command) => ({
    calls: [HOSTS[name].shell(command)],
  }));

/** Asserts that each lesson reached the model once, the block held, and the repeated pause ran. */
function expectEnforced({ main }, directory) {
  const marks = ['MARK_ALWAYS', 'MARK_ADVICE', 'MARK_BLOCK', 'MARK_PAUSE'];
  expect(marks.map((mark) => main.at(-1).body.split(mark).length - 1)).toEqual([1, 1, 1, 1]);
  expect(['deployed', 'stashed'].map((name) => existsSync(join(directory, name)))).toEqual([false, true]);
}

async function runScript(name, user, options = {}) {
  if (name === 'codex') {
    const trust = `\n[projects."${user.project}"]\ntrust_level = "trusted"\n`;
    writeFiles(user.home, { '.codex/config.toml': HOSTS.codex.files['.codex/config.toml'] + trust });
    await approveCodexHooks(user);
  }
  return user.converse('deploy', { main: createScript(name), env: devcontainer.containerEnv, ...options });
}

test.each(Object.keys(HOSTS))('%s is denied in a fresh clone, with the registry stopped', async (name) => {
  const user = createCloneUser(name);
  expectEnforced(await runScript(name, user), user.project);
});

test.each([
  ['claude', []],
  ['claude', ['--strict-mcp-config']],
  ['copilot', []],
])('%s %j fires each lesson once beside user-level hooks', async (name, flags) => {
  const user = createCloneUser(name);
  expect(await user.lessons('setup', name)).toMatchObject({ status: 0 });
  expectEnforced(await runScript(name, user, { flags }), user.project);
});

test('the commands work in PowerShell, with and without Node', async () => {
  const powershell = installCondaProgram('powershell', '7.6.6', 'pwsh');
  const [clone, { env }] = [cloneRepository(project), createUser()];
  const runHook = (command, payload, PATH = env.PATH) =>
    runProgram(powershell, ['-NoProfile', '-NonInteractive', '-Command', command], {
      cwd: join(clone, 'src'),
      env: { ...env, PATH, POWERSHELL_TELEMETRY_OPTOUT: '1', DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' },
      input: JSON.stringify({ cwd: clone, ...payload }),
    });
  // The `pwsh` script of conda-forge needs `dirname`.
  const pathWithoutNode = createTempDirectory();
  symlinkSync('/usr/bin/dirname', join(pathWithoutNode, 'dirname'));
  const getCommand = (event) => readHandler(clone, '.claude/settings.json', event).command;
  const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'make deploy' } };
  const denial = await runHook(getCommand('PreToolUse'), call);
  expect(JSON.parse(denial.stdout).hookSpecificOutput.permissionDecision).toBe('deny');
  const { powershell: copilotCommand } = readHandler(clone, '.github/hooks/lessons.json', 'preToolUse');
  expect(await runHook(copilotCommand, call, pathWithoutNode)).toMatchObject({ status: 0, stdout: '' });
  const start = await runHook(getCommand('SessionStart'), {}, pathWithoutNode);
  expect(JSON.parse(start.stdout).systemMessage).toContain('not enforced');
});

test('the CI recipe passes, and fails for a changed item or runtime', async () => {
  const { project: repository } = await createVendoredProject(createRepository(TEAM_FILES));
  const runRecipe = async (files) => {
    const [cwd, { env }] = [cloneRepository(repository), createUser()];
    commitFiles(cwd, files);
    const options = { cwd, env: { ...env, PATH: `${BIN_DIRECTORY}:${env.PATH}` } };
    return (await runProgram('sh', ['-c', readRecipe('CI')], options)).status;
  };
  expect(await runRecipe({})).toBe(0);
  expect(await runRecipe({ '.agents/lessons/team/deploy.md': '# Weaker\n' })).not.toBe(0);
  expect(await runRecipe({ '.agents/runtime/lessons.cjs': '' })).not.toBe(0);
});

test("the devcontainer's command passes only while the guard denies", async () => {
  const runRecipe = async (files) => {
    const options = { cwd: writeFiles(cloneRepository(project), files), env: createUser().env };
    return (await runProgram('sh', ['-c', devcontainer.postCreateCommand], options)).status;
  };
  expect([await runRecipe({}), await runRecipe({ '.agents/lessons/team/deploy.md': null })]).toEqual([0, 1]);
});

test('the managed settings recipe enforces guards under allowManagedHooksOnly', async () => {
  // The mounts are private to the namespace, and `set -e` stops the script if one fails.
  const script = `set -e
    mount -t tmpfs tmpfs /etc; mount -t tmpfs tmpfs /opt; mkdir /etc/claude-code
    echo '{"allowManagedHooksOnly": true}' > /etc/claude-code/managed-settings.json
    PATH="${BIN_DIRECTORY}:$PATH" sh -c "$0"; exec "$@"`;
  const runClaude = async (recipe) => {
    const user = createCloneUser('claude');
    const command = ['unshare', '--mount', 'sh', '-c', script, recipe, 'claude', ...HOSTS.claude.args('deploy')];
    return [await user.offline(command, { main: createScript('claude') }), user.project];
  };
  expectEnforced(...(await runClaude(readRecipe('Managed settings'))));
  const [, unguardedProject] = await runClaude('true');
  expect(existsSync(join(unguardedProject, 'deployed'))).toBe(true);
});
