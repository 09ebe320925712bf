import { chmodSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, runProgram } from '../support/user.ts';
import { cloneRepository, createVendoredProject, readHandler, TEAM_FILES } from '../support/vendored-project.ts';

const NODE_DIRECTORY = createTempDirectory();
symlinkSync(process.execPath, join(NODE_DIRECTORY, 'node'));
/** No directory can be created below a device, even by root. */
const UNWRITABLE_HOME = '/dev/null/home';

let [project, callCount] = ['', 0];
beforeAll(async () => {
  ({ project } = await createVendoredProject(createRepository(TEAM_FILES)));
});

const createCall = (command, tool_name = 'Bash') => ({
  hook_event_name: 'PreToolUse',
  tool_name,
  tool_input: { command },
  tool_use_id: `call-${callCount++}`,
});

/** Clones the project onto a machine that has only Node on its PATH. */
function createSandbox(variables = {}) {
  const root = cloneRepository(project);
  const env = { PATH: NODE_DIRECTORY, HOME: createTempDirectory(), TMPDIR: createTempDirectory(), ...variables };
  const runCommand = async (command, payload, cwd = root) => {
    const input = JSON.stringify({ session_id: 'one', cwd, ...payload });
    const { status, stdout } = await runProgram('/bin/sh', ['-c', command], { cwd, env, input });
    expect(status).toBe(0);
    return stdout;
  };
  const send = (payload, cwd) =>
    runCommand(readHandler(root, '.claude/settings.json', payload.hook_event_name).command, payload, cwd);
  return { root, env, runCommand, send };
}

describe.skipIf(process.platform === 'win32')('a fresh clone', () => {
  test.each([
    ['an empty', {}],
    ['an unwritable', { HOME: UNWRITABLE_HOME }],
    ['a blank', { HOME: '' }],
  ])('blocks, advises once and pauses once with %s HOME', async (_, variables) => {
    const { root, send } = createSandbox(variables);
    expect(await send(createCall('make deploy'), join(root, 'src'))).toMatch(/"deny".*MARK_BLOCK/);
    expect(await send(createCall('uname'))).toContain('MARK_ADVICE');
    expect(await send(createCall('uname'))).toBe('');
    expect(await send(createCall('git stash'))).toMatch(/"deny".*MARK_PAUSE/);
    expect(await send(createCall('git stash'))).toBe('');
    expect(execGit(root, 'status', '--porcelain', '--ignored')).toBe('');
  });

  test('recalls a lesson for a failed call, also from its cached search index', async () => {
    const { root, send } = createSandbox();
    const error = 'gzip: stdin: not in gzip format';
    writeFiles(root, { '.agents/lessons/tar.md': renderLesson('Check downloads before tar', '', `MARK_TAR ${error}`) });
    const failure = { ...createCall('tar xzf a.tgz'), hook_event_name: 'PostToolUseFailure', error };
    for (const session_id of ['one', 'two']) expect(await send({ ...failure, session_id })).toContain('MARK_TAR');
  });

  test('starts a conversation without a notice or a background job', async () => {
    const { env, send } = createSandbox();
    const response = JSON.parse(await send({ hook_event_name: 'SessionStart', source: 'startup' }));
    expect(response.hookSpecificOutput.additionalContext).toMatch(/MARK_ALWAYS/);
    expect(response.systemMessage).toBeUndefined();
    expect(Object.keys(readFiles(env.HOME)).join()).not.toMatch(/background|scanned/);
  });

  test("denies through each host's command, also in a worktree's subdirectory", async () => {
    const { root, runCommand } = createSandbox();
    const worktree = join(createTempDirectory(), 'worktree');
    execGit(root, 'worktree', 'add', '--quiet', worktree);
    const call = createCall('make deploy');
    const cases = [
      ['.codex/hooks.json', 'PreToolUse', call],
      [
        '.gemini/settings.json',
        'BeforeTool',
        { ...call, hook_event_name: 'BeforeTool', tool_name: 'run_shell_command' },
      ],
      ['.github/hooks/lessons.json', 'preToolUse', { sessionId: 'one', toolName: 'bash', toolArgs: call.tool_input }],
      ['.cursor/hooks.json', 'preToolUse', { ...call, hook_event_name: 'preToolUse', tool_name: 'Shell' }, worktree],
    ];
    for (const [path, event, payload, cwd = join(worktree, 'src')] of cases) {
      const { command, bash } = readHandler(worktree, path, event);
      expect(await runCommand(command ?? bash, payload, cwd), path).toMatch(/"deny".*MARK_BLOCK/);
    }
  });

  test('enforces a guard that arrives with a pull', async () => {
    const { root, send } = createSandbox();
    const clone = cloneRepository(root);
    expect(await send(createCall('make release'), clone)).toBe('');
    const guard = renderLesson('Release', 'action: block\nmatch:\n  calls: [{command: make release}]');
    commitFiles(root, { '.agents/lessons/release.md': guard });
    execGit(clone, 'pull', '--quiet');
    expect(await send(createCall('make release'), clone)).toContain('"deny"');
  });

  test('without Node, allows each call and tells the user at the start', async () => {
    const { root, send, runCommand } = createSandbox({ PATH: createTempDirectory() });
    expect(await send(createCall('make deploy'))).toBe('');
    expect(await runCommand(readHandler(root, '.github/hooks/lessons.json', 'preToolUse').bash, {})).toBe('');
    expect(JSON.parse(await send({ hook_event_name: 'SessionStart' })).systemMessage).toContain('not enforced');
  });

  test('runs no runtime from outside the repository', async () => {
    const { root, send } = createSandbox();
    writeFiles(root, { '.agents/runtime': null });
    writeFiles(dirname(root), { '.agents/runtime/lessons.cjs': 'console.log("outside")' });
    expect(await send(createCall('ls'))).toBe('');
  });

  test.each(['world-writable directory', 'symlink'])('keeps no state in an existing %s', async (kind) => {
    const { env, send } = createSandbox({ HOME: UNWRITABLE_HOME });
    const planted = join(env.TMPDIR, `lessons-state-${process.getuid()}`);
    if (kind === 'symlink') symlinkSync(createTempDirectory(), planted);
    else {
      mkdirSync(planted);
      chmodSync(planted, 0o777);
    }
    expect(await send(createCall('git stash'))).toContain('"deny"');
    expect(await send(createCall('git stash'))).toBe('');
    expect(readdirSync(planted)).toEqual([]);
    const others = readdirSync(env.TMPDIR)
      .map((name) => join(env.TMPDIR, name))
      .filter((path) => path !== planted);
    expect(others.map((path) => statSync(path).mode & 0o777)).toEqual([0o700]);
  });
});

describe.skipIf(process.platform === 'win32')('beside a user-level hook', () => {
  function createHooks() {
    const user = createUser();
    const { root, send } = createSandbox({ HOME: user.home });
    const sendToUserHook = async (payload) =>
      (await user.lessons('hook', 'claude', { input: JSON.stringify({ session_id: 'one', cwd: root, ...payload }) }))
        .stdout;
    return { user, root, send, sendToUserHook };
  }

  test.each(['concurrently', 'user first', 'project first'])('each lesson fires once: %s', async (order) => {
    const { user, root, send, sendToUserHook } = createHooks();
    if (order === 'user first') await user.lessons('sync', '--project', { cwd: root });
    const [first, second] = order === 'user first' ? [sendToUserHook, send] : [send, sendToUserHook];
    const countOutputs = async (payload, text) => {
      const outputs =
        order === 'concurrently'
          ? await Promise.all([first(payload), second(payload)])
          : [await first(payload), await second(payload)];
      return outputs.filter((output) => output.includes(text)).length;
    };
    expect(await countOutputs(createCall('uname'), 'MARK_ADVICE')).toBe(1);
    for (const _ of [1, 2]) expect(await countOutputs(createCall('make deploy'), 'deny')).toBe(1);
    expect(await countOutputs(createCall('git stash'), 'deny')).toBe(1);
    expect(await countOutputs(createCall('git stash'), 'deny')).toBe(0);
    expect(await countOutputs({ hook_event_name: 'Stop' }, 'Lessons used')).toBe(1);
    expect(await countOutputs({ hook_event_name: 'SubagentStart', agent_id: 'a' }, 'MARK_ALWAYS')).toBe(1);
    expect(
      await countOutputs({ hook_event_name: 'SubagentStart', agent_id: 'a', source: 'compact' }, 'MARK_ALWAYS'),
    ).toBe(1);
    const { stdout } = await user.lessons('stats', '--json', { cwd: root });
    expect(JSON.stringify(JSON.parse(stdout))).toMatch(
      /"paused":1,"repeated":1.*"blocked":2|"blocked":2.*"paused":1,"repeated":1/,
    );
  });

  test('a command that the other hook denied does not satisfy a finish rule', async () => {
    const { root, send, sendToUserHook } = createHooks();
    const rule = "match:\n  finish: [{edited: '**/*.txt', unlessRan: make deploy}]";
    writeFiles(root, { '.agents/lessons/finish.md': renderLesson('Finish', rule, 'MARK_FINISH') });
    const edit = { ...createCall('', 'Write'), tool_input: { file_path: join(root, 'src/a.txt'), content: '' } };
    for (const call of [edit, createCall('make deploy')]) for (const hook of [sendToUserHook, send]) await hook(call);
    expect(await send({ hook_event_name: 'Stop' })).toContain('MARK_FINISH');
  });

  test('a call is denied when either hook does not run, or the call has no id', async () => {
    const { send, sendToUserHook } = createHooks();
    const withoutId = { ...createCall('make deploy'), tool_use_id: undefined };
    for (const hook of [sendToUserHook, send]) {
      expect(await hook(createCall('make deploy'))).toContain('"deny"');
      expect(await hook(withoutId)).toContain('"deny"');
    }
  });
});
