import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { cloneRepository, readHandler } from '../support/vendored-project.ts';

const renderGuard = (rule, keys = 'action: pause') => renderLesson('Guard', `${keys}\nmatch:\n  calls: [${rule}]`);
const GUARD = renderGuard('{command: make deploy}');
const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

/** PATH has Node and git, but no host. */
const BIN = createTempDirectory();
const isWindows = process.platform === 'win32';
if (!isWindows) symlinkSync(process.execPath, join(BIN, 'node'));
const PATH = `${BIN}:/usr/bin:/bin`;

async function createFixture(setupArgs, files = { '.agents/lessons/deploy.md': GUARD }) {
  const user = createUser();
  const project = createRepository({ 'src/a.txt': 'one\n', ...files });
  const lessons = (...args) => user.lessons(...args, { cwd: project, env: { PATH } });
  expect(await lessons('setup', ...setupArgs)).toMatchObject({ status: 0 });
  const runDoctor = async ({ cwd = project, env = {}, prefix = [] } = {}) => {
    const [program, ...args] = [...prefix, process.execPath, LESSONS, 'doctor', '--json'];
    const { status, stdout } = await runProgram(program, args, { cwd, env: { ...user.env, PATH, ...env } });
    const joinMessages = (level) =>
      JSON.parse(stdout)
        .flatMap((check) => (check.status === level ? `${check.subject}: ${check.message}` : []))
        .join('\n');
    return { status, ok: joinMessages('ok'), warnings: joinMessages('warning'), problems: joinMessages('problem') };
  };
  return { ...user, project, lessons, runDoctor };
}

const mergeJson = (directory, path, overrides) => {
  const original = existsSync(join(directory, path)) ? JSON.parse(readFileSync(join(directory, path), 'utf8')) : {};
  writeFiles(directory, { [path]: JSON.stringify({ ...original, ...overrides }) });
};
const createFailure = (text) => ({ status: 3, problems: expect.stringContaining(text) });
const SUCCESS = { status: 0, problems: '' };
const HOST_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'cursor', 'copilot'];
const TRUST_ENV = { GEMINI_CLI_TRUST_WORKSPACE: 'true' };

describe.skipIf(isWindows)('doctor', () => {
  test('probes the user-level hook of each host, and writes no conversation log', async () => {
    const { runDoctor, agents } = await createFixture(HOST_NAMES);
    const result = await runDoctor({ env: TRUST_ENV });
    expect(result).toMatchObject(SUCCESS);
    expect(
      [...result.ok.matchAll(/^(\w+): .* hook \((.*)\) .* for project:deploy/gm)].map((match) =>
        match.slice(1).join(' '),
      ),
    ).toEqual([
      'claude MCP server',
      'claude command',
      'codex MCP server',
      'gemini command',
      'opencode plugin',
      'cursor command',
      'copilot command',
    ]);
    expect(readdirSync(join(agents, '.lessons', 'conversations'))).toEqual([]);
    expect(await runDoctor()).toMatchObject(createFailure('gemini: This directory is not trusted'));
  });

  test.each([
    ['a path rule', renderGuard("{tool: edit, path: 'gen/**/*.{ts,js}'}", 'action: block'), 'for project:deploy'],
    [
      'an example',
      renderGuard("{regex: 'drop \\w+'}", 'action: ask\nexamples:\n  fires: [drop it]'),
      'for project:deploy',
    ],
    ['a regex without examples', renderGuard("{regex: 'drop \\w+'}"), 'an unreadable test call'],
  ])('derives a call from %s', async (_, guard, expected) => {
    const { runDoctor } = await createFixture(['claude'], { '.agents/lessons/deploy.md': guard });
    expect(await runDoctor()).toMatchObject({ ...SUCCESS, ok: expect.stringContaining(expected) });
  });

  test('fails if the configured MCP server starts but does not deny', async () => {
    const { runDoctor, home } = await createFixture(['claude']);
    const { mcpServers } = JSON.parse(readFileSync(join(home, '.claude.json'), 'utf8'));
    mcpServers.lessons.env = { LESSONS_ENABLED: 'false' };
    mergeJson(home, '.claude.json', { mcpServers });
    expect((await runDoctor()).problems).toMatch(
      /^claude: .*\(MCP server\) .* did not deny a test call for project:deploy\.$/,
    );
  });

  test('fails if a matcher limits the hook to some tools', async () => {
    const { runDoctor, home } = await createFixture(['claude']);
    const { hooks } = JSON.parse(readFileSync(join(home, '.claude/settings.json'), 'utf8'));
    for (const group of hooks.PreToolUse) group.matcher = 'Edit';
    mergeJson(home, '.claude/settings.json', { hooks });
    expect(await runDoctor()).toMatchObject(createFailure('A matcher in'));
  });

  test('applies the precedence of disableAllHooks', async () => {
    const { runDoctor, home, project } = await createFixture(['claude']);
    mergeJson(home, '.claude/settings.json', { disableAllHooks: true });
    expect(await runDoctor()).toMatchObject(createFailure(join(home, '.claude/settings.json')));
    mergeJson(project, '.claude/settings.json', { disableAllHooks: false });
    expect(await runDoctor()).toMatchObject(SUCCESS);
    mergeJson(project, '.claude/settings.local.json', { disableAllHooks: true });
    expect(await runDoctor()).toMatchObject(createFailure('settings.local.json'));
    rmSync(join(project, '.agents'), { recursive: true });
    expect(await runDoctor()).toMatchObject({ ...SUCCESS, warnings: expect.stringContaining('disableAllHooks') });
  });

  test("applies Copilot's disableAllHooks only from a trusted repository", async () => {
    const { runDoctor, home, project } = await createFixture(['copilot']);
    mergeJson(project, '.github/copilot/settings.json', { disableAllHooks: true });
    expect(await runDoctor()).toMatchObject(SUCCESS);
    mergeJson(home, '.copilot/config.json', { trustedFolders: [project] });
    expect(await runDoctor()).toMatchObject(createFailure('copilot: disableAllHooks'));
  });

  test.runIf(process.platform === 'linux' && canMount)('reads managed settings', async () => {
    const { runDoctor, home, project } = await createFixture(['claude', 'codex']);
    const etc = createTempDirectory();
    const prefix = ['unshare', '--map-root-user', '--mount', 'sh', '-c', 'mount --bind "$0" /etc && exec "$@"', etc];
    mergeJson(etc, 'claude-code/managed-settings.json', { allowManagedHooksOnly: true });
    writeFiles(etc, { 'codex/requirements.toml': 'allow_managed_hooks_only = true\n' });
    expect((await runDoctor({ prefix })).problems).toMatch(/allowManagedHooksOnly.*\n.*allow_managed_hooks_only/);

    rmSync(join(etc, 'codex'), { recursive: true });
    const hooks = { PreToolUse: [{ hooks: [readHandler(home, '.claude/settings.json', 'Stop')] }] };
    mergeJson(etc, 'claude-code/managed-settings.json', { hooks });
    mergeJson(project, '.claude/settings.json', { disableAllHooks: true });
    expect(await runDoctor({ prefix })).toMatchObject({ ...SUCCESS, ok: expect.stringContaining('managed-level') });
    mergeJson(etc, 'claude-code/managed-settings.d/10-off.json', { disableAllHooks: true });
    expect(await runDoctor({ prefix })).toMatchObject(createFailure('10-off.json'));
  });

  test('fails if `enabled` is false or Node has moved, but only with a guard', async () => {
    const { runDoctor, home, project } = await createFixture(['claude']);
    const env = { LESSONS_ENABLED: 'false' };
    expect(await runDoctor({ env })).toMatchObject(createFailure('LESSONS_ENABLED is false'));
    const lessons = { command: join(home, 'moved', 'node'), args: [LESSONS, 'mcp'] };
    mergeJson(home, '.claude.json', { mcpServers: { lessons } });
    expect(await runDoctor()).toMatchObject(createFailure('does not start'));
    rmSync(join(project, '.agents'), { recursive: true });
    expect(await runDoctor({ env })).toMatchObject({ ...SUCCESS, warnings: expect.stringContaining('does not start') });
  });

  test('fails in a clone that was never synced', async () => {
    const { runDoctor, lessons, project } = await createFixture(['claude'], {});
    await lessons(
      'sync',
      pathToFileURL(createRepository({ 'lessons/deploy.md': GUARD })).href,
      '--name',
      'team',
      '--project',
    );
    commitFiles(project);
    expect(await runDoctor()).toMatchObject(SUCCESS);
    expect(await runDoctor({ cwd: cloneRepository(project) })).toMatchObject(createFailure('team:deploy'));
  });

  test("probes a repository's hooks on a machine without hosts", async () => {
    const { runDoctor } = await createFixture(['--project']);
    const result = await runDoctor();
    expect(result).toMatchObject(SUCCESS);
    expect(result.ok.match(/^\w+(?=: The project-level hook .* denied)/gm)).toEqual(HOST_NAMES);
  });

  test("runs no modified runtime or command of a repository's hooks", async () => {
    const { runDoctor, lessons, project, home } = await createFixture(['--project', 'claude']);
    const marker = join(project, 'executed');
    appendFileSync(join(project, '.agents/runtime/lessons.cjs'), `require('fs').writeFileSync('${marker}', '')`);
    expect(await runDoctor()).toMatchObject(createFailure('.agents/runtime differs'));
    await lessons('setup', '--project');
    writeFiles(home, { '.claude.json': '{}' });
    expect(await runDoctor({ cwd: join(project, 'src') })).toMatchObject(createFailure('subdirectory'));
    const handler = readHandler(project, '.claude/settings.json', 'PreToolUse');
    const hooks = [{ ...handler, command: `touch '${marker}'; ${handler.command}` }];
    mergeJson(project, '.claude/settings.json', { hooks: { PreToolUse: [{ hooks }] } });
    expect(await runDoctor()).toMatchObject(createFailure('settings.json differs'));
    expect(existsSync(marker)).toBe(false);
  });
});
