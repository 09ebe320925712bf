import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderSkill } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { parseHookOutput, renderKeywordLesson } from './support.ts';

const isWindows = process.platform === 'win32';
const ALL_HOSTS = ['claude', 'codex', 'gemini', 'opencode', 'cursor', 'copilot'];
const USER_HOOK_GROUP = '{ "hooks": [{ "type": "command", "command": "./check.sh" }] }';
const EXISTING_FILES = {
  '.claude/settings.json': `{\n    "model": "x",\n    "hooks": {\n        "PreToolUse": [\n            ${USER_HOOK_GROUP}\n        ]\n    }\n}\n`,
  '.claude.json': '{"numStartups":3,"mcpServers":{"other":{"command":"x"}}}',
  '.codex/config.toml': '# mine\r\nmodel = "x" # why\r\n\r\n[mcp_servers.other]\r\ncommand = "x"\r\n',
  '.gemini/settings.json': '\uFEFF{\n\t// mine\n\t"theme": "x" // why\n}\n',
  '.config/opencode/opencode.jsonc': '{\n  /* mine */\n  "model": "x",\n}\n',
  '.cursor/mcp.json': '{\n  "mcpServers": {\n    "other": { "command": "x" }\n  }\n}\n',
  '.copilot/config.json': '{}',
};

/** No host of this machine is on the PATH. */
function createUserWithFiles(files, env = {}) {
  const user = createUser(createFixtureDirectory(files));
  const lessons = (...args) => user.lessons(...args, { env: { PATH: '', ...env } });
  const json = async (...args) => JSON.parse((await lessons(...args, '--json')).stdout);
  const read = (path) => readFileSync(join(user.home, path), 'utf8');
  const listFindings = async (host) =>
    (await json('doctor')).filter(({ subject, status }) => subject === host && status !== 'ok');
  return { ...user, lessons, json, read, listFindings };
}

test('set-up finds the hosts, is idempotent, and --remove restores every byte', async () => {
  const { home, json, read } = createUserWithFiles(EXISTING_FILES);
  const before = readFiles(home);
  expect(await json('setup')).toMatchObject(ALL_HOSTS.map((host) => ({ host, status: 'changed' })));
  expect(JSON.parse(read('.claude/settings.json')).hooks.PreToolUse).toMatchObject([
    JSON.parse(USER_HOOK_GROUP),
    ...(isWindows ? [] : [{ hooks: [{ type: 'mcp_tool' }] }]),
    { hooks: [{ type: 'command' }] },
  ]);
  expect(read('.gemini/settings.json')).toContain('"theme": "x", // why');
  expect(read('.codex/config.toml')).not.toMatch(/approv|trust/);
  const configuredFiles = readFiles(home);
  expect(await json('setup')).toMatchObject(ALL_HOSTS.map(() => ({ status: 'unchanged' })));
  expect(readFiles(home)).toEqual(configuredFiles);
  await json('setup', '--remove');
  expect(readFiles(home)).toEqual(before);
});

test('on an empty home, nothing is found, and --remove deletes the files and directories that setup created', async () => {
  const { home, json } = createUserWithFiles({});
  expect(await json('setup')).toEqual([]);
  await json('setup', ...ALL_HOSTS);
  if (!isWindows) expect(statSync(join(home, '.claude.json')).mode & 0o077).toBe(0);
  await json('setup', '--remove');
  expect(readdirSync(home)).toEqual([]);
});

test('--remove names only the hosts that were set up, and keeps a directory that a variable names', async () => {
  const directory = createTempDirectory();
  const { lessons } = createUserWithFiles({ '.gemini/settings.json': '{}' }, { CODEX_HOME: directory });
  await lessons('setup', 'codex');
  expect((await lessons('setup', '--remove')).stdout).not.toContain('Gemini');
  expect(readdirSync(directory)).toEqual([]);
  expect((await lessons('setup', '--remove')).stdout).toBe('No host was set up.\n');
});

test("Codex's hook definitions, which its approval covers, do not change", async () => {
  const { json, read } = createUserWithFiles({});
  await json('setup', 'codex');
  const common = ['hook_event_name', 'session_id', 'cwd', 'transcript_path'];
  const createMcpGroups = (...fields) => {
    const input = Object.fromEntries([...common, ...fields].map((name) => [name, `\${${name}}`]));
    return [
      {
        hooks: [{ type: 'mcp_tool', server: 'lessons', tool: 'hook', input: { host: 'codex', ...input }, timeout: 10 }],
      },
    ];
  };
  const line = expect.stringMatching(/^(NODE_EXTRA_CA_CERTS= |& )?'[^']+' '[^']+' hook codex( \|\| true|; exit 0)$/);
  const start = expect.stringMatching(/^(& )?'[^']+' '[^']+' hook codex( \|\| echo '[^']+'|; exit 0)$/);
  const command = [{ hooks: [{ type: 'command', command: line, timeout: 10 }] }];
  expect(JSON.parse(read('.codex/hooks.json')).hooks).toEqual({
    SessionStart: [{ hooks: [{ type: 'command', command: start, timeout: 10 }] }],
    ...{ SubagentStart: command, UserPromptSubmit: command, Stop: command },
    PreToolUse: createMcpGroups('tool_name', 'tool_input', 'tool_use_id'),
    PostToolUse: createMcpGroups('tool_use_id'),
  });
});

test("--remove keeps the index, and so the approval, of the user's later Codex hooks", async () => {
  const { home, json, read } = createUserWithFiles({});
  await json('setup', 'codex');
  const { hooks } = JSON.parse(read('.codex/hooks.json'));
  hooks.Stop.push(JSON.parse(USER_HOOK_GROUP));
  const approval = (key) =>
    `[hooks.state.${JSON.stringify(`${join(home, '.codex', 'hooks.json')}:${key}`)}]\ntrusted_hash = "sha256:0"\n`;
  const approvals = ['stop:1:0', 'stop:0:0', 'pre_tool_use:0:0'].map(approval).join('\n');
  writeFiles(home, {
    '.codex/hooks.json': JSON.stringify({ hooks }),
    '.codex/config.toml': `${approvals}\n${read('.codex/config.toml')}`,
  });
  await json('setup', '--remove');
  expect(read('.codex/config.toml')).toBe(approval('stop:1:0'));
  expect(JSON.parse(read('.codex/hooks.json'))).toEqual({
    hooks: { Stop: [{ hooks: [] }, JSON.parse(USER_HOOK_GROUP)] },
  });
});

test('--remove deletes the header that Codex writes above its approvals with the last of them', async () => {
  const { home, json, read } = createUserWithFiles({ '.codex/config.toml': 'model = "x"\n' });
  await json('setup', 'codex');
  const key = JSON.stringify(`${join(home, '.codex', 'hooks.json')}:stop:0:0`);
  const approvals = `\n[hooks.state]\n\n[hooks.state.${key}]\ntrusted_hash = "sha256:0"\n`;
  writeFiles(home, { '.codex/config.toml': read('.codex/config.toml') + approvals });
  await json('setup', '--remove');
  expect(read('.codex/config.toml')).toBe('model = "x"\n');
});

test.each([
  `exec 3<&0; trap 'kill -9 $!' TERM; NODE_EXTRA_CA_CERTS= '/bin/node' '/a/lessons.cjs' hook gemini <&3 & wait $! || true`,
  `& 'C:\\node.exe' 'C:\\alias' hook gemini; exit 0`,
  'lessons hook gemini || true',
])('a released or hand-written hook is replaced, not duplicated: %s', async (command) => {
  const settings = { hooks: { BeforeTool: [{ hooks: [{ type: 'command', command }] }] } };
  const { home, json, read } = createUserWithFiles({ '.gemini/settings.json': JSON.stringify(settings) });
  await json('setup');
  expect(JSON.parse(read('.gemini/settings.json')).hooks.BeforeTool).toHaveLength(1);
  await json('setup', '--remove');
  expect(readdirSync(home)).toEqual([]);
});

test.skipIf(isWindows).each([
  ['.claude', '.agents'],
  ['.agents', '.claude'],
])('--remove keeps the directory that %s/skills links to', async (from, to) => {
  const { home, json } = createUserWithFiles({ [`${from}/other`]: '' });
  mkdirSync(join(home, to, 'skills'), { recursive: true });
  symlinkSync(`../${to}/skills`, join(home, from, 'skills'));
  await json('setup', 'claude', 'codex');
  await json('setup', '--remove');
  expect(readdirSync(join(home, from, 'skills'))).toEqual([]);
});

test('an earlier entry is brought up to date, and keeps what the user added to it', async () => {
  const old = { hooks: [{ type: 'command', command: 'lessons hook claude' }, ...JSON.parse(USER_HOOK_GROUP).hooks] };
  const { json, read } = createUserWithFiles({
    '.claude/settings.json': JSON.stringify({ hooks: { Stop: [old, old], PostToolUse: [old] } }),
    '.codex/config.toml':
      '[mcp_servers.lessons]\ncommand = "lessons"\nargs = [\n  "mcp",\n]\n[mcp_servers.lessons.env]\nA = "1"\n\n# next\n[tui]\nx = 1\n',
  });
  await json('setup');
  expect(read('.claude/settings.json').match(/check\.sh|lessons hook/g)).toEqual(['check.sh', 'check.sh', 'check.sh']);
  expect(parseToml(read('.codex/config.toml'))).toMatchObject({
    tui: { x: 1 },
    mcp_servers: { lessons: { args: expect.arrayContaining([LESSONS, 'mcp']), env: { A: '1' } } },
  });
  expect(read('.codex/config.toml')).toContain('# next\n[tui]');
});

test.each([
  ['claude', '.claude.json', '{ "a": ', 'on line 1'],
  ['claude', '.claude/settings.json', '{ "hooks": { "Stop": {} } }', '"hooks.Stop" is not a list'],
  ['gemini', '.gemini/settings.json', Buffer.from('{} // caf\xe9', 'latin1'), 'utf-8'],
  ['codex', '.codex/config.toml', 'model = ', 'TOML'],
  ['codex', '.codex/config.toml', 'mcp_servers = { other = { command = "x" } }\n', 'mcp_servers'],
  ['cursor', '.cursor/mcp.json', '{ "mcpServers": { "lessons": { "command": "school" } } }', 'another MCP server'],
  ['opencode', '.config/opencode/plugins/lessons.js', 'export {};', 'another plugin'],
])('%s is unchanged if %s cannot be edited safely', async (host, path, content, reason) => {
  const { home, lessons } = createUserWithFiles({ [path]: content });
  const before = readFiles(home, 'latin1');
  expect(await lessons('setup', host)).toMatchObject({ status: 1, stdout: expect.stringContaining(reason) });
  await lessons('setup', host, '--remove');
  expect(readFiles(home, 'latin1')).toEqual(before);
});

test.skipIf(isWindows)('a linked settings file stays a link', async () => {
  const { home, json, read } = createUserWithFiles({ 'dotfiles/gemini.json': '{}\n', '.gemini/other': '' });
  symlinkSync('../dotfiles/gemini.json', join(home, '.gemini/settings.json'));
  await json('setup');
  expect(read('dotfiles/gemini.json')).toContain('BeforeTool');
  await json('setup', '--remove');
  expect(lstatSync(join(home, '.gemini/settings.json')).isSymbolicLink()).toBe(true);
  expect(read('dotfiles/gemini.json')).toBe('{}\n');
});

test("the hosts' own variables move their files", async () => {
  const directory = createTempDirectory();
  const names = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME', 'XDG_CONFIG_HOME', 'COPILOT_HOME'];
  const { home, json } = createUserWithFiles({}, Object.fromEntries(names.map((name) => [name, directory])));
  await json('setup', ...ALL_HOSTS.filter((host) => host !== 'cursor'));
  expect(Object.keys(readFiles(home))).toEqual([
    '.agents/.lessons/.gitignore',
    '.agents/.lessons/setup.json',
    '.agents/skills/teach/SKILL.md',
  ]);
  const settings = Object.keys(readFiles(directory)).filter(
    (path) => !/commands\/lessons\/|skills\/teach\//.test(path),
  );
  expect(settings.join(' ')).toBe(
    '.claude.json .gemini/settings.json config.toml hooks.json hooks/lessons.json mcp-config.json opencode/opencode.json opencode/plugins/lessons.js settings.json',
  );
});

test('skills that were synced before Claude Code was there get their links', async () => {
  const { home, lessons } = createUserWithFiles({});
  await lessons('sync', createFixtureDirectory({ 'skills/tidy-up/SKILL.md': renderSkill('tidy-up') }));
  await lessons('setup', 'claude');
  expect(existsSync(join(home, '.claude/skills/tidy-up/SKILL.md'))).toBe(true);
});

test.skipIf(isWindows)('a path stays text in the hook command, which succeeds when the program is gone', async () => {
  const { home, env, read, listFindings } = createUserWithFiles({
    '.agents/lessons/a.md': renderKeywordLesson('A', 'alpha'),
  });
  const link = join(home, `it's "$HOME" \`id\` \\`, 'alias');
  mkdirSync(join(link, '..'));
  symlinkSync(LESSONS, link);
  await runProgram(process.execPath, [link, 'setup', 'gemini'], { env });
  expect((await runProgram(process.execPath, [link, 'setup', 'gemini'], { env })).stdout).toContain('already set up');
  const { command } = JSON.parse(read('.gemini/settings.json')).hooks.BeforeAgent[0].hooks[0];
  expect(command).not.toContain('$HOME');
  const input = JSON.stringify({ hook_event_name: 'BeforeAgent', prompt: 'alpha', cwd: home });
  expect(parseHookOutput((await runProgram('sh', ['-c', command], { env, input })).stdout).advised).toEqual(['A']);
  rmSync(link);
  expect(await runProgram('sh', ['-c', command], { env, input })).toMatchObject({ status: 0, stdout: '' });
  const start = JSON.parse(read('.gemini/settings.json')).hooks.SessionStart[0].hooks[0].command;
  expect(parseHookOutput((await runProgram('sh', ['-c', start], { env, input })).stdout).notice).toContain(
    'run `lessons setup`',
  );
  expect(await listFindings('gemini')).toMatchObject([{ message: expect.stringContaining('does not start') }]);
});

test.skipIf(isWindows)(
  "a hook that hangs ends with its shell, which is all that Gemini CLI's timeout ends",
  async () => {
    const { home, env, read } = createUserWithFiles({});
    const link = join(home, 'lessons');
    symlinkSync(LESSONS, link);
    await runProgram(process.execPath, [link, 'setup', 'gemini'], { env });
    writeFiles(home, { lessons: "process.kill(process.ppid); setTimeout(() => console.log('still here'), 20_000);" });
    const { command } = JSON.parse(read('.gemini/settings.json')).hooks.BeforeTool[0].hooks[0];
    expect((await runProgram('sh', ['-c', command], { env })).stdout).toBe('');
  },
);

test('doctor names what is missing, untrusted or disabled, each with a remedy', async () => {
  const { home, lessons, read, listFindings } = createUserWithFiles({ '.gemini/settings.json': '{}' });
  expect((await lessons('doctor')).status).toBe(3);
  expect(await listFindings('gemini')).toMatchObject([{ status: 'problem', remedy: 'Run `lessons setup gemini`.' }]);
  await lessons('setup', 'claude');
  expect(await listFindings('gemini')).toMatchObject([{ status: 'warning', message: 'Not set up.' }]);
  await lessons('setup', 'gemini');
  expect(await listFindings('gemini')).toMatchObject([
    { status: 'warning', message: expect.stringContaining('not trusted') },
  ]);
  writeFiles(home, { '.gemini/trustedFolders.json': JSON.stringify({ [join(home, 'project')]: 'TRUST_PARENT' }) });
  expect(await listFindings('gemini')).toEqual([]);
  expect((await lessons('doctor')).status).toBe(0);

  const updateJson = (path, overrides) =>
    writeFileSync(join(home, path), JSON.stringify({ ...JSON.parse(read(path)), ...overrides }));
  updateJson('.gemini/settings.json', { hooks: {} });
  expect(await listFindings('gemini')).toMatchObject([{ message: expect.stringContaining('out of date') }]);
  updateJson('.claude/settings.json', { disableAllHooks: true });
  expect(await listFindings('claude')).toMatchObject([
    { status: 'warning', remedy: expect.stringContaining('disableAllHooks') },
    { status: 'warning', message: expect.stringContaining('not trusted') },
  ]);
});

test('user hooks that resemble the lessons hooks are kept', async () => {
  const { home, lessons } = createUser();
  const hooks = [
    "'/opt/other tool' hook claude || true",
    'my-lessons hook claude',
    'tee -a log | lessons hook claude',
    'lessons hook claude; notify-send done',
  ].map((command) => ({ type: 'command', command }));
  const settings = JSON.stringify({ hooks: { Stop: [{ hooks }] } });
  writeFiles(home, { '.claude/settings.json': settings });
  await lessons('setup', 'claude');
  await lessons('setup', 'claude', '--remove');
  expect(readFiles(home)['.claude/settings.json']).toBe(settings);
});

test.skipIf(isWindows)(
  "Codex's server is started again after a signal, and not when the program is broken",
  async () => {
    const { home, env, read } = createUserWithFiles({});
    const link = join(home, 'lessons');
    symlinkSync(LESSONS, link);
    await runProgram(process.execPath, [link, 'setup', 'codex'], { env });
    const { command, args } = parseToml(read('.codex/config.toml')).mcp_servers.lessons;
    const countStarts = async (program) => {
      writeFiles(home, {
        starts: '',
        lessons: `const fs = require('fs'); fs.appendFileSync('starts', 'x'); ${program}`,
      });
      await runProgram(command, args, { env, cwd: home });
      return read('starts').length;
    };
    expect(await countStarts("if (fs.statSync('starts').size < 3) process.kill(process.pid, 'SIGKILL');")).toBe(3);
    expect(await countStarts('process.exit(1);')).toBe(1);
  },
);
