// Measures hook latency against a baseline of an empty Node process, timed in the same rounds.
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { createHostUser, HOSTS } from '../real/support/hosts.ts';
import { installHosts } from '../real/support/hosts-install.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { LESSONS } from '../support/user.ts';
import { measureCommittedRuntime } from './committed-runtime.ts';
import { createTextGenerator, generateLessons } from './corpus.ts';
import {
  createEmptyNodeCase,
  formatMs,
  formatRatio,
  formatTable,
  getMedian,
  measurePeakMemory,
  runOrThrow,
  timeInterleaved,
} from './measure.ts';
import { expectStdout } from './user.ts';

const SIZES = [143, 10_000];
const PASSING_COMMAND = 'cd . && ls -la | head -20';
/** Fails because `src` does not exist. It matches no lesson. */
const FAILING_COMMAND = 'cd src && ls -la | head -20';

export async function measureHooks(): Promise<string> {
  await installHosts();
  const columns = [];
  for (const size of SIZES) {
    const user = createHostUser('claude');
    const files = generateLessons(size);
    const lessons = (...args) => runOrThrow(process.execPath, [LESSONS, ...args], { cwd: user.home, env: user.env });
    await lessons('sync', createFixtureDirectory(files), '--name', 'team');
    await lessons('setup', 'claude');
    const [, command] = /command: (.*)/.exec(files['registry/lessons/topic0/lesson-0.md']);
    const [, keyword] = /keywords: \[(.*)\]/.exec(files['registry/lessons/topic1/lesson-1.md']);
    const ratios = await measureCommandHook(user, command, keyword);
    const resident = [
      await measureResidentHook(user, PASSING_COMMAND, command),
      await measureResidentHook(user, FAILING_COMMAND, command),
    ];
    columns.push([
      ...resident.map(
        ({ added, baseline }) =>
          `${formatRatio(added / baseline)} (${added.toFixed(1)} ms against ${baseline.toFixed(1)})`,
      ),
      `${await measureResidentMemory(user, lessons, command)} MB`,
      ...ratios.map(formatRatio),
      formatMs(await measureHookAfterChange(user, lessons)),
    ]);
  }
  const rows = [
    ['Resident hook: time added per tool call in Claude Code, against a `node -e 0` hook', '0.4×'],
    ['The same for a call that fails, which has one more hook', '0.4×'],
    ['Resident hook: peak memory, with searches', '100 MB'],
    ['Command hook: shell call that fires nothing', '1.25×'],
    ['Command hook: shell call that fires', '2×'],
    ['Command hook: prompt that fires', '2×'],
    ['Command hook: 50 KB write', '2×'],
    ['Command hook: shell call with a 50 KB here-document', '2×'],
    ['`lessons match`', ''],
    ['Command hook: the first after `lessons add`', ''],
  ];
  const table = formatTable(
    ['Path', 'Target', ...SIZES.map((size) => `${size.toLocaleString('en')} lessons`)],
    rows.map((row, index) => [...row, ...columns.map((column) => column[index])]),
  );
  return [table, await measureCommittedRuntime()].join('\n\n');
}

const createShellCall = (command) => ({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });

async function measureCommandHook({ env, project }, command, keyword) {
  const hook = (fields, fires) => ({
    run: () => {
      const input = JSON.stringify({ session_id: String(Math.random()), cwd: project, ...fields });
      return runOrThrow(process.execPath, [LESSONS, 'hook', 'claude'], { env, input });
    },
    after: ({ stdout, stderr }) => assert.deepEqual([stdout.includes('[lessons:begin]'), stderr], [fires, '']),
  });
  const content = createTextGenerator(7).paragraphs(200).slice(0, 50_000);
  const { baseline, ...others } = await timeInterleaved(
    {
      baseline: createEmptyNodeCase(),
      quiet: hook(createShellCall(FAILING_COMMAND), false),
      fires: hook(createShellCall(`cd src && ${command} --verbose`), true),
      prompt: hook({ hook_event_name: 'UserPromptSubmit', prompt: `Please look into ${keyword} today` }, true),
      write: hook(
        { hook_event_name: 'PreToolUse', tool_name: 'Write', tool_input: { file_path: 'a.ext2', content } },
        true,
      ),
      hereDocument: hook(createShellCall(`cat > notes.md <<'EOF'\n${content}\nEOF`), false),
      match: {
        run: () => runOrThrow(process.execPath, [LESSONS, 'match', '--command', command], { env, cwd: project }),
        after: expectStdout(/fired on/),
      },
    },
    61,
  );
  return Object.values(others).map((time) => time / baseline);
}

async function measureHookAfterChange({ env, project }, lessons) {
  const hook = {
    before: (round) =>
      lessons('add', '--trigger', `git newverb${round}`, '--body', createTextGenerator(round).words(12)),
    run: (round) => {
      const input = JSON.stringify({ session_id: 'changes', cwd: project, ...createShellCall(`git newverb${round}`) });
      return runOrThrow(process.execPath, [LESSONS, 'hook', 'claude'], { env, input });
    },
    after: expectStdout(/lessons:begin/),
  };
  return (await timeInterleaved({ hook }, 7)).hook;
}

/**
 * Measures the interval between model requests, minus the interval with no hook, for all hooks that `setup` installs.
 */
async function measureResidentHook(user, nonMatchingCommand, command) {
  const [userWithoutHook, userWithEmptyHook] = [createHostUser('claude'), createHostUser('claude')];
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'node -e 0' }] }] };
  writeFiles(userWithEmptyHook.home, { '.claude/settings.json': JSON.stringify({ hooks }) });
  const script = [...Array(30).fill(nonMatchingCommand), command].map((line) => ({
    say: 'Next I look at the files.',
    calls: [HOSTS.claude.shell(line)],
  }));
  const requestIntervals = new Map([userWithoutHook, userWithEmptyHook, user].map((subject) => [subject, []]));
  for (let round = 0; round < 7; round++) {
    for (const [subject, subjectGaps] of requestIntervals) {
      const { main } = await subject.converse('look around', { main: script });
      assert.equal(main.at(-1).body.includes('[lessons:begin]'), subject === user);
      subjectGaps.push(...main.slice(1).map(({ at }, index) => at - main[index].at));
    }
  }
  const [none, baseline, ours] = [...requestIntervals.values()].map(getMedian);
  return { added: ours - none, baseline: baseline - none };
}

/** `refresh` makes every cache stale, once before a search and once before a hook. */
function measureResidentMemory({ env, project }, lessons, command) {
  return measurePeakMemory(async (probe) => {
    const client = new Client({ name: 'bench', version: '1' });
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [LESSONS, 'mcp'],
        env: { ...env, ...probe },
        cwd: project,
      }),
    );
    const { words } = createTextGenerator(3);
    for (let call = 0; call < 1000; call++) {
      if (call === 250 || call === 525) await lessons('refresh');
      if (call % 50 === 0) assert(!(await client.callTool({ name: 'search', arguments: { query: words(5) } })).isError);
      const input = {
        host: 'claude',
        session_id: 'long',
        cwd: project,
        ...createShellCall(call % 10 ? FAILING_COMMAND : command),
      };
      await client.callTool({ name: 'hook', arguments: input });
    }
    await client.close();
  });
}
