// Times every command, library function, MCP tool and hook event at three library sizes. Linux only: it reads /proc.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join, parse } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { getItemPagePath } from '../../src/site/paths.ts';
import { renderConversationFiles, renderLessonBlock } from '../capture/support.ts';
import { createTempDirectory, removeTempDirectories, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { generateLessons, generateSkills, loadSkillCorpus } from './corpus.ts';
import { formatMs, formatRatio, formatTable, getMedian, runOrThrow } from './measure.ts';
import { createQuery } from './user.ts';

const LIBRARY = join(LESSONS, '../library.cjs');
const FAILURE = 'fatal: refusing to merge unrelated histories';
const HOOK_LESSONS = {
  'registry/lessons/guard.md': renderLesson('Rebase', 'action: block\nmatch: {calls: [{command: git push --force}]}'),
  'registry/lessons/stash.md': renderLesson('Stash', 'match: {keywords: [stash it], calls: [{command: git stash}]}'),
  'registry/lessons/histories.md': `# git merge: ${FAILURE}\n\nOn \`${FAILURE}\`, fetch the whole history.\n`,
};

/**
 * Returns the rows in the order in which they run. A row has a `command`, a library `call`, or both; its output must match
 * `expected`. `before` is not timed, and a row with `isSlow` runs only in the first round. `n` is unique to each pass.
 */
function createRows(n, { state, url, dir, bare, id, query, editItem, pushEdit }) {
  const [own, out, scratch] = [`own${n}`, state.out, createTempDirectory()];
  const row = (command, call, expected = /./, options = {}) => ({ command, call, expected, ...options });
  const slowRow = (command, call, expected, before = undefined) =>
    row(command, call, expected, { before, isSlow: true });
  const oneEdit = { variant: 'one edit' };
  const hookRow = (variant, hook_event_name, fields, expected = /^$/) => {
    const input = JSON.stringify({ session_id: `${n}`, cwd: state.user.home, hook_event_name, ...fields });
    return row(['hook', 'claude'], undefined, expected, { variant, input });
  };
  const createCall = (command) => ({ tool_name: 'Bash', tool_input: { command } });
  const deleteIndex = () =>
    ['index', 'lunr'].map((name) => execGit(bare, 'update-ref', '-d', `refs/heads/lessons-${name}`));
  const writeTranscript = () => {
    const steps = ['a', 'b'].map((name) => ({
      agent: renderLessonBlock({ problem: `Run ${name}${n} first`, trigger: `frob ${name}${n}` }),
    }));
    writeFiles(
      state.user.home,
      renderConversationFiles([{ user: 'Fix it' }, ...steps], { id: `c${n}`, cwd: '/srv/app' }),
    );
  };
  const getCandidate = () => parse(readdirSync(join(state.user.agents, '.lessons/candidates/pending'))[0]).name;
  const ruleFile = join(
    writeFiles(scratch, { [`rule${n}.mdc`]: `---\nglobs: '*.x${n}'\n---\nUse tabs in x${n}.\n` }),
    `rule${n}.mdc`,
  );
  const draft = {
    match: { calls: [{ command: `rake job${n}` }] },
    examples: { fires: [{ command: `rake job${n}` }], quiet: [{ command: 'ls' }] },
  };
  const lesson = { name: own, trigger: `make job${n}`, body: `Check job ${n} first.` };
  const [changed, changedFlags] = [{ changed: true, base: 'HEAD~1' }, ['--changed', '--base', 'HEAD~1']];
  const tool = 'https://example.com/lessons.tgz';
  return [
    slowRow(['validate', dir], ['validate', [dir]], /items/),
    slowRow(['build', dir, '--out', out], ['build', { dir, out }], /items/, () =>
      writeFiles(out, { 'manifest.json': null }),
    ),
    slowRow(['publish', dir], ['publish', { dir }], /published/i, deleteIndex),
    { ...slowRow(['sync', url], ['sync', { source: url }], /added/), variant: 'first' },
    slowRow(['test', dir], ['test', { dir }], /lessons/),
    slowRow(['init', dir, '--tool', tool], ['init', { dir, tool }], /gitlab-ci/),
    {
      ...slowRow(['include', url, '--only', id], ['include', url, { only: [id] }], /team/),
      cwd: createRepository(HOOK_LESSONS),
    },
    row(['publish', dir], ['publish', { dir }], /published/i, { ...oneEdit, before: pushEdit }),
    row(['build', dir, '--out', out], ['build', { dir, out }], /items/, oneEdit),
    row(['validate', dir, ...changedFlags], ['validate', [dir], changed], /changed/i, oneEdit),
    row(['test', dir, ...changedFlags], ['test', { dir, ...changed }], /lesson/, oneEdit),
    row(['diff'], ['diff'], /Edit \d/, oneEdit),
    row(['sync'], ['sync'], /updated/, oneEdit),
    row(['sync'], ['sync'], /team/, { variant: 'no change' }),
    row(['status'], ['status'], /team/),
    row(['log'], ['log'], /team/),
    row(['refresh'], ['refresh']),
    row(['setup', 'claude']),
    hookRow('start of a conversation', 'SessionStart', { source: 'startup' }, /lessons/),
    hookRow('prompt that fires', 'UserPromptSubmit', { prompt: 'Please stash it' }, /Stash/),
    hookRow('call that fires nothing', 'PreToolUse', createCall('ls -la')),
    hookRow('denial', 'PreToolUse', createCall('git push --force'), /deny/),
    hookRow('recall on failure', 'PostToolUseFailure', { ...createCall('git merge x'), error: FAILURE }, /histories/),
    hookRow('end of a batch', 'PostToolBatch', { tool_calls: [createCall('ls -la')] }),
    hookRow('end of a turn', 'Stop', {}, /Lessons used/),
    row(['search', query], ['search', query], /team/),
    row(['recall', FAILURE], ['recall', FAILURE], /histories/),
    row(['show', id], ['show', id], /commit/),
    row(['list'], ['list'], /team/),
    row(['match', 'git stash'], ['match', { command: 'git stash' }], /stash/),
    row(['stats'], ['stats'], /stash/),
    row(['stats', '--share'], ['shareStats'], /team/, { variant: '--share' }),
    row(['stats', '--team'], ['stats', { team: true }], /stash/, { variant: '--team' }),
    row(['doctor'], undefined, /denied a test call/),
    row(['completion', 'bash'], undefined, /complete/),
    row(['config'], ['listSettings'], /capture/),
    row(['config', 'set', 'minPriority', '1'], ['setSetting', 'minPriority', '1'], /1/, { variant: 'set' }),
    row(['config', 'get', 'minPriority'], ['getSetting', 'minPriority'], /1/, { variant: 'get' }),
    row(['registry', 'list'], ['listRegistries'], /team/, { variant: 'list' }),
    row(['archive', id], ['archive', id], /archived/i),
    row(['restore', id], ['restore', id], /team/),
    row(['reset', 'stash'], ['reset', 'stash'], /backup/, {
      before: () => editItem(join(state.user.agents, 'lessons/team/stash.md')),
    }),
    row(['add', ...Object.entries(lesson).flatMap(([key, value]) => [`--${key}`, value])], ['add', lesson], /own/),
    row(['edit', own, '--priority', '6'], ['edit', own, { priority: 6 }], /own/),
    row(['triggers'], ['reviewTriggers']),
    row(['triggers', own, '--stdin'], ['setTriggers', own, draft], /own/, {
      variant: 'save',
      input: JSON.stringify(draft),
    }),
    row(['import', ruleFile], ['importLessons', [ruleFile]], /1 lesson|rule\d/),
    row(['scan'], ['scan'], /2/, { before: writeTranscript }),
    row(['review'], ['listCandidates'], /frob|first/),
    row(
      () => ['review', '--accept', getCandidate()],
      () => ['acceptCandidate', getCandidate()],
      /first/,
      { variant: 'accept' },
    ),
    row(
      () => ['review', '--reject', getCandidate()],
      () => ['rejectCandidate', getCandidate()],
      /reject|id/i,
      { variant: 'reject' },
    ),
    row(['promote', own], ['promote', [own]], /own/),
    row(['promote', '--due'], ['listDue'], /^(\[\]\n)?$/, { variant: '--due' }),
    row(['propose', own, '--yes'], ['propose', own], /lessons\//),
    row(undefined, ['proposeAll', [`rule${n}`]], /lessons\//),
    row(undefined, ['share', own]),
    row(undefined, ['captureStatus']),
    row(undefined, ['listSilencedGuards']),
  ];
}

/** Returns the CPU time, with that of exited children, and the peak RSS of process `pid`. It also runs in the probe. */
function readUsage(readFile, pid) {
  const ticks = readFile(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15).map(Number);
  const megabytes = Number(/VmHWM:\s*(\d+)/.exec(readFile(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  const { user, system } = process.cpuUsage();
  const ownMs = pid === 'self' ? (user + system) / 1000 : (ticks[0] + ticks[1]) * 10;
  return { cpuMs: ownMs + (ticks[2] + ticks[3]) * 10, megabytes };
}

const toLibraryArguments = ([name, ...args]) => [
  '-e',
  `require(${JSON.stringify(LIBRARY)}).${name}(...${JSON.stringify(args)}).then((result) => console.log(JSON.stringify(result)))`,
];

/** Returns the samples `{wallMs, cpuMs, megabytes}` of each operation on the registry `corpus`. */
async function measureCorpus(corpus, { roundCount, omitsSlowCalls = false }) {
  const server = await startGitServer();
  const { url, dir, bare, push } = server.host('bench/team', { ...corpus, ...HOOK_LESSONS });
  const [firstFile] = Object.keys(corpus);
  const id = /([^/]+?)(\/SKILL)?\.md$/.exec(firstFile)[1];
  const item = {
    type: firstFile.startsWith('skills/') ? 'skill' : 'lesson',
    id: firstFile.includes('lessons/') ? `topic0/${id}` : id,
  };
  const probeSource = `const fs = require('fs');
    process.on('exit', () => fs.writeFileSync(__filename + '.json', JSON.stringify((${readUsage})(fs.readFileSync, 'self'))));`;
  const probe = join(writeFiles(createTempDirectory(), { 'probe.cjs': probeSource }), 'probe.cjs');
  let editCount = 0;
  const editItem = (file = join(dir, firstFile)) => appendFileSync(file, `\nEdit ${editCount++}.\n`);
  const pushEdit = () => {
    execGit(dir, 'clean', '-fdq');
    editItem();
    commitFiles(dir);
    push();
  };
  const samples = new Map();
  const record = async (name, expected, run, getUsage) => {
    const start = performance.now();
    const output = await run();
    samples.set(name, [...(samples.get(name) ?? []), { wallMs: performance.now() - start, ...getUsage() }]);
    assert.match(output, expected, `${name} printed ${output.slice(0, 500)}`);
  };
  const recordProcess = (name, expected, args, options) =>
    record(
      name,
      expected,
      async () => (await runOrThrow(process.execPath, ['-r', probe, ...args], options)).stdout,
      () => JSON.parse(readFileSync(`${probe}.json`, 'utf8')),
    );
  const recordResident = (name, expected, pid, run) => {
    const { cpuMs } = readUsage(readFileSync, pid);
    return record(name, expected, run, () => {
      const usage = readUsage(readFileSync, pid);
      return { ...usage, cpuMs: usage.cpuMs - cpuMs };
    });
  };

  const out = createTempDirectory();
  for (const [kindIndex, kind] of ['command', 'call'].entries()) {
    const state = { user: createUser(), out };
    const omitsSlowRows = omitsSlowCalls && kind === 'call';
    const { home, env } = state.user;
    const options = { cwd: home, env };
    const toArguments = (words) => (kind === 'command' ? [LESSONS, ...words] : toLibraryArguments(words));
    const getName = ([word], variant = '') => `\`${word}${kind === 'call' ? '()' : ''}\`${variant && `, ${variant}`}`;
    writeFiles(home, {
      '.gitconfig': '[user]\nname = Bench\nemail = bench@example.com\n',
      '.claude/settings.json': '{}',
    });
    for (let round = 0; round < roundCount; round++) {
      const context = { state, url, dir, bare, id, query: createQuery(corpus, round, 3), editItem, pushEdit };
      for (const [index, row] of createRows(2 * round + kindIndex, context).entries()) {
        if (index % 10 === 0) await recordProcess('Empty Node process', /^$/, ['-e', '0'], options);
        if (row.isSlow && (round > 0 || (omitsSlowRows && row.command[0] !== 'sync'))) continue;
        // `stats` needs the firings of the hooks.
        if (!row[kind] && row.command?.[0] === 'hook') await state.user.lessons(...row.command, { input: row.input });
        if (!row[kind]) continue;
        row.before?.();
        const words = typeof row[kind] === 'function' ? row[kind]() : row[kind];
        await recordProcess(getName(words, row.variant), row.expected, toArguments(words), {
          env,
          cwd: row.cwd ?? home,
          input: row.input,
        });
      }
    }

    const measurePreview = async () => {
      const previewWords = { command: ['preview', dir, '--port', '0'], call: ['preview', { dir, port: 0 }] }[kind];
      const preview = spawn(process.execPath, toArguments(previewWords), {
        ...options,
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      let address = '';
      const readAddress = async () => {
        for await (const chunk of preview.stdout.iterator({ destroyOnReturn: false }))
          if ((address = /http:[^\s"]+/.exec(chunk)?.[0] ?? '')) break;
        return address;
      };
      await recordResident(getName(previewWords), /http/, preview.pid, readAddress);
      editItem();
      const loadPage = async () => (await fetch(address + getItemPagePath(item))).text();
      await recordResident(getName(previewWords, 'one edit'), /Edit \d/, preview.pid, loadPage);
      preview.kill();
      await once(preview, 'close');
      execGit(dir, 'checkout', '--', firstFile);
    };
    if (!omitsSlowRows) await measurePreview();

    if (kind === 'command') await measureTools(options, { id, query: createQuery(corpus, 0, 3) }, recordResident);
    const removeWords = { command: ['registry', 'remove', 'team'], call: ['removeRegistry', 'team'] }[kind];
    await recordProcess(getName(removeWords, 'remove'), /removed/i, toArguments(removeWords), options);
  }
  await server.stop();
  return samples;
}

async function measureTools(options, { id, query }, recordResident) {
  const client = new Client({ name: 'bench', version: '1' });
  const transport = new StdioClientTransport({ command: process.execPath, args: [LESSONS, 'mcp'], ...options });
  const connection = client.connect(transport);
  await recordResident('`mcp`', /add/, transport.pid, async () => {
    await connection;
    return JSON.stringify(await client.listTools());
  });
  const call = { host: 'claude', hook_event_name: 'PreToolUse', tool_name: 'Bash', cwd: options.cwd };
  for (const [name, createInput, expected] of [
    ['search', () => ({ query }), /team:/],
    ['recall', () => ({ query: FAILURE }), /histories/],
    ['show', () => ({ id }), /team:/],
    ['hook', (n) => ({ ...call, session_id: `mcp${n}`, tool_input: '{"command":"git push --force"}' }), /deny/],
    [
      'add',
      (n) => ({ summary: `Run tool${n} first`, solution: `Run tool${n}.`, trigger: `make tool${n}` }),
      /tool\d-first/,
    ],
  ]) {
    const callTool = async (n) => JSON.stringify(await client.callTool({ name, arguments: createInput(n) }));
    for (let n = 0; n < 3; n++) await recordResident(`MCP \`${name}\``, expected, transport.pid, () => callTool(n));
  }
  await client.close();
}

/** `LESSONS_BENCH_MAX_ITEMS` omits the larger libraries. `LESSONS_BENCH_CPU=1` reports CPU time, for a loaded machine. */
export async function measureOperations(dataDirectory) {
  const { LESSONS_BENCH_MAX_ITEMS = Infinity, LESSONS_BENCH_CPU } = process.env;
  // `omitsSlowCalls` keeps the run within six minutes. Each call that it omits runs the same code as its command.
  const corpora = [
    { count: 20, type: 'skills', roundCount: 3, generate: () => generateSkills(20) },
    { count: 2333, type: 'skills', roundCount: 1, generate: () => loadSkillCorpus(dataDirectory) },
    {
      count: 25_000,
      type: 'lessons',
      roundCount: 1,
      omitsSlowCalls: true,
      generate: () => generateLessons(25_000, 11),
    },
  ].filter(({ count }) => count <= Number(LESSONS_BENCH_MAX_ITEMS));
  const columns = [];
  for (const { generate, ...options } of corpora) {
    columns.push(await measureCorpus(generate(), options));
    removeTempDirectories();
  }
  const names = [...columns[0].keys()];
  const commands = readdirSync(join(LESSONS, '../../src/cli/commands')).map((file) => basename(file, '.ts'));
  const functions = Object.keys(createRequire(import.meta.url)(LIBRARY)).map((name) => `${name}()`);
  const untimed = [...commands, ...functions].filter((word) => !names.some((name) => name.startsWith(`\`${word}\``)));
  assert.deepEqual(untimed, ['index', 'LessonsError()'], 'Each command and library function needs a row');

  const formatCell = (samples, name) => {
    if (!samples.has(name)) return 'As the command';
    const getValue = (operation, key) => getMedian(samples.get(operation).map((sample) => sample[key]));
    const [time, baseline] = [name, names[0]].map((operation) =>
      getValue(operation, LESSONS_BENCH_CPU ? 'cpuMs' : 'wallMs'),
    );
    return `${formatMs(time)} (${formatRatio(time / baseline)}), ${Math.round(getValue(name, 'megabytes'))} MB`;
  };
  return formatTable(
    ['Work', ...corpora.map(({ count, type }) => `${count.toLocaleString('en')} ${type}`)],
    names.map((name) => [name, ...columns.map((samples) => formatCell(samples, name))]),
  );
}
