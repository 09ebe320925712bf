// Drives pinned copies of the real hosts against the mock model, with loopback as their only network.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { createTempDirectory, writeFiles } from '../../support/files.ts';
import { createRepository } from '../../support/git.ts';
import { createUser } from '../../support/user.ts';
import { COPILOT_CACHE, COPILOT_PROGRAM, HOST_PROGRAMS } from './hosts-install.ts';
import { startMockModel } from './mock-model.ts';

const PORT = 18080;
const BASE = `http://127.0.0.1:${PORT}`;
const LAUNCH = fileURLToPath(new URL('hosts-launch.mjs', import.meta.url));
const PATH = [HOST_PROGRAMS, dirname(process.execPath), '/usr/bin', '/bin', '/usr/sbin', '/sbin'].join(':');
/** Only the main agent's prompts contain this, which distinguishes its requests from a subagent's. */
const MAIN = 'MAINTASK';

export const HOSTS = {
  claude: {
    files: {},
    env: {
      ANTHROPIC_BASE_URL: BASE,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
    args: (prompt, resume) => [
      ...['-p', prompt, ...(resume ? ['--continue'] : [])],
      ...['--permission-mode', 'manual', '--allowedTools', 'Bash,Read,Edit,Write,Agent,Skill,mcp__lessons'],
    ],
    shell: (command) => ({ name: 'Bash', input: { command } }),
    mcp: (tool, input) => ({ name: `mcp__lessons__${tool}`, input }),
    failingTool: (file) => ({ name: 'Read', input: { file_path: `${file}.gone` } }),
    tokensToCompact: 10,
    delegate: (prompt) => [
      {
        name: 'Agent',
        input: { description: 'Help', prompt, subagent_type: 'general-purpose', run_in_background: false },
      },
    ],
  },
  codex: {
    files: {
      '.codex/config.toml': `model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.mock]
name = "mock"
base_url = "${BASE}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`,
    },
    env: { MOCK_KEY: 'dummy' },
    args: (prompt, resume) => ['exec', '-s', 'danger-full-access', ...(resume ? ['resume', '--last'] : []), prompt],
    shell: (cmd) => ({ name: 'exec', input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` }),
    mcp: (tool, input) => ({
      name: 'exec',
      input: `text(await tools.mcp__lessons__${tool}(${JSON.stringify(input)}))`,
    }),
    failingTool: (file) => ({
      name: 'exec',
      input: `await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n*** Update File: ${file}\n@@\n-absent\n+new\n*** End Patch`)})`,
    }),
    tokensToCompact: 900_000,
    delegate: (message) => [
      { namespace: 'collaboration', name: 'spawn_agent', input: { task_name: 'help', message, fork_turns: 'none' } },
      { namespace: 'collaboration', name: 'wait_agent', input: { timeout_ms: 60_000 } },
    ],
  },
  gemini: {
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
    env: { GOOGLE_GEMINI_BASE_URL: BASE, GEMINI_API_KEY: 'dummy', GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    args: (prompt, resume) => [
      ...['-p', prompt, '-m', 'gemini-2.5-pro', '--approval-mode', 'yolo'],
      ...(resume ? ['--resume', 'latest'] : []),
    ],
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
    mcp: (tool, input) => ({ name: `mcp_lessons_${tool}`, input }),
    failingTool: (file) => ({ name: 'read_file', input: { file_path: `${file}.gone` } }),
    tokensToCompact: 900_000,
    delegate: (prompt) => [{ name: 'invoke_agent', input: { agent_name: 'generalist', prompt } }],
  },
  opencode: {
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        autoupdate: false,
        share: 'disabled',
        model: 'mock/m',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${BASE}/v1`, apiKey: 'dummy' },
            models: { m: { limit: { context: 100_000, output: 4000 } } },
          },
        },
      }),
    },
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    },
    args: (prompt, resume) => ['run', ...(resume ? ['-c'] : []), prompt],
    shell: (command) => ({ name: 'bash', input: { command, description: 'Run it' } }),
    mcp: (tool, input) => ({ name: `lessons_${tool}`, input }),
    failingTool: (file) => ({ name: 'read', input: { filePath: `${file}.gone` } }),
    tokensToCompact: 99_000,
    delegate: (prompt) => [{ name: 'task', input: { description: 'Help', prompt, subagent_type: 'general' } }],
  },
  copilot: {
    program: COPILOT_PROGRAM,
    files: {},
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_MODEL: 'mock',
      COPILOT_PROVIDER_BASE_URL: `${BASE}/v1`,
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '100000',
      COPILOT_PKG_CACHE_HOME: COPILOT_CACHE,
    },
    args: (prompt, resume) => ['-p', prompt, '--allow-all-tools', ...(resume ? ['--continue'] : [])],
    shell: (command) => ({ name: 'bash', input: { command, description: 'Run it' } }),
    mcp: (tool, input) => ({ name: `lessons-${tool}`, input }),
    failingTool: (file) => ({ name: 'view', input: { path: `${file}.gone` } }),
    tokensToCompact: 99_000,
    delegate: (prompt) => [
      {
        name: 'task',
        input: { name: 'help', description: 'Help', prompt, agent_type: 'general-purpose', mode: 'sync' },
      },
    ],
  },
};

/** Creates a user who has the host `name`, and a git project with one uncommitted change. */
export function createHostUser(name, home = createTempDirectory()) {
  const host = HOSTS[name];
  const user = createUser(
    writeFiles(home, { ...host.files, '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' }),
  );
  const project = writeFiles(createRepository({ 'a.txt': 'one\n' }), { 'a.txt': 'two\n' });
  const env = {
    PATH,
    HOME: home,
    PWD: project,
    TMPDIR: createTempDirectory(),
    LANG: 'C.UTF-8',
    DO_NOT_TRACK: '1',
    DISABLE_TELEMETRY: '1',
    ...host.env,
  };

  /** Runs a program with no network but the model, and returns its output and each agent's model requests. */
  async function offline(command, { main = [], subagent = [], env: more } = {}) {
    const { server, requests } = startMockModel({ main, subagent }, (body) =>
      subagent.length === 0 || body.includes(MAIN) ? 'main' : 'subagent',
    );
    const child = spawn('unshare', ['--map-root-user', '--net', process.execPath, LAUNCH, String(PORT), ...command], {
      cwd: project,
      env: { ...env, ...more },
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      detached: true,
    });
    const timer = setTimeout(() => process.kill(-child.pid, 'SIGKILL'), 200_000);
    child.once('message', (_, socket) => server.listen(socket, () => child.send('start')));
    const [stdout, stderr, [status]] = await Promise.all([
      readText(child.stdout),
      readText(child.stderr),
      once(child, 'exit'),
    ]);
    clearTimeout(timer);
    server.close().closeAllConnections();
    if (status !== 0) throw new Error(`${command[0]} exited with ${status}:\n${stdout}\n${stderr}`);
    return { stdout, stderr, ...requests };
  }

  const converse = (prompt, { resume = false, flags = [], ...scripts } = {}) =>
    offline(
      [
        host.program ?? join(HOST_PROGRAMS, name),
        ...flags,
        ...host.args(prompt.startsWith('/') ? prompt : `${MAIN} ${prompt}`, resume),
      ],
      scripts,
    );
  return { ...user, env, project, offline, converse };
}

/** Records the user's approval of each hook, with the hashes that Codex reports. */
export async function approveCodexHooks(user) {
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [user.project] } },
  ].map((request) => JSON.stringify(request));
  const script = `coproc codex app-server; printf '%s\\n' "$@" >&"\${COPROC[1]}"; grep -m1 '"id":2' <&"\${COPROC[0]}"; kill $COPROC_PID`;
  const { stdout } = await user.offline(['bash', '-c', script, 'bash', ...requests]);
  for (const { key, currentHash } of JSON.parse(stdout).result.data[0].hooks) {
    appendFileSync(
      join(user.home, '.codex', 'config.toml'),
      `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
    );
  }
}
