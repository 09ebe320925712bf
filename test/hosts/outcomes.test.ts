import { appendFileSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { getStats } from '../../src/api/stats.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { listProgramNames } from '../../src/hook/program-names.ts';
import { compactOldLogs } from '../../src/hook/stats/history.ts';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createInProcessConversation, STASH } from './support.ts';

const LESSONS = {
  'stash.md': STASH,
  'push.md': renderLesson('Push', 'action: block\nmatch: {calls: [{command: git push}]}'),
  'drop.md': renderLesson('Drop', 'action: ask\nmatch: {calls: [{command: dropdb}]}'),
  'curl.md': renderLesson('Curl', 'match: {calls: [{command: curl}]}'),
  'pip.md': renderLesson('Pip', 'match: {errors: [externally-managed]}'),
};
const PIP_ERROR = 'error: externally-managed-environment';

function startConversation(host = 'claude') {
  const conversation = createInProcessConversation(host, LESSONS);
  const { send, shell, home, project, agents } = conversation;
  let callCount = 0;
  /** Sends Claude Code's events for one reply. Each call is a command, or a command and its error. */
  const reply = async (...calls) => {
    const tool_calls = [];
    for (const [command, error] of calls.map((call) => [call].flat())) {
      const tool_use_id = `call-${callCount++}`;
      const { denied, stdout } = await shell(command, { tool_use_id });
      if (error) await send('PostToolUseFailure', { error: `Exit code 1\n${error}` });
      const tool_response = denied.length > 0 ? stdout : error ? `Exit code 1\n${error}` : 'ok';
      tool_calls.push({ tool_name: 'Bash', tool_input: { command }, tool_use_id, tool_response });
    }
    await send('PostToolBatch', { tool_calls: JSON.stringify(tool_calls) });
  };
  const readUses = async () => (await getStats({ userFolder: home, cwd: project })).overall.lessons;
  const readOutcomes = async () =>
    Object.fromEntries(
      (await readUses()).flatMap(({ outcomes }) => Object.entries(outcomes).filter(([, count]) => count)),
    );
  return { ...conversation, reply, readUses, readOutcomes, logs: join(agents, '.lessons', 'conversations') };
}

const failPip = ['cd app && pip install x | tail', PIP_ERROR];
test.each([
  ['a pause with nothing after it', [['git stash']], {}],
  ['a pause and another call of the same reply', [['git stash', 'ls']], {}],
  ['a pause, then another call', [['git stash'], ['git commit']], { followed: 1 }],
  ['a pause, then the end of the turn', [['git stash'], 'Stop'], { followed: 1 }],
  ['a pause, then a later repeat', [['git stash', 'git stash'], ['ls'], 'Stop', ['git stash']], { overridden: 1 }],
  ['a block, a repeat, then another call', [['git push'], ['git push'], ['ls']], { overridden: 1, followed: 1 }],
  ['a block in each of two turns', [['git push'], 'Stop', ['git push'], 'Stop'], { followed: 2 }],
  ['a permission prompt', [['dropdb x'], ['ls'], 'Stop'], {}],
  ['advice on two calls of one reply', [['curl a', 'curl b'], ['ls']], {}],
  ['advice on a call, and two more matches', [['curl a'], ['curl b'], ['curl c']], { recurred: 1 }],
  ['a failure, then other programs', [[failPip], ['cd app && echo pip | tail']], {}],
  ['a failure and a success in one reply', [[failPip, 'pip list']], {}],
  ['a failure, then a denied call of the program', [[failPip], ['pip list; git push']], {}],
  ['a failure, then another error', [[failPip], [['pip install y', 'no network']]], {}],
  ['a failure, then a success', [[failPip], ['timeout 9 .venv/bin/pip install x']], { resolved: 1 }],
  ['a failure, a success, then the same error', [[failPip], ['pip list'], [failPip]], { recurred: 1 }],
])('%s', async (_, steps, expected) => {
  const { reply, send, readOutcomes } = startConversation();
  for (const step of steps) await (step === 'Stop' ? send(step) : reply(...step));
  expect(await readOutcomes()).toEqual(expected);
});

test.each([
  ['resolved', 'psql -l'],
  ['recurred', ['psql -l', 'psql: error: FATAL: Peer authentication failed for user "app"']],
])('a recalled lesson is counted as such, and can be %s', async (outcome, nextCall) => {
  const { reply, readUses, agents } = startConversation();
  const body = 'psql reports `FATAL: Peer authentication failed for user` on a socket. Pass `-h localhost`.';
  writeFiles(agents, { 'lessons/peer.md': renderLesson('Peer authentication failed in psql', '', body) });
  await reply(['psql app', 'psql: error: FATAL: Peer authentication failed for user "app"']);
  await reply(nextCall);
  expect(await readUses()).toMatchObject([{ id: 'user:peer', advised: 1, recalled: 1, outcomes: { [outcome]: 1 } }]);
});

test.each([
  ['cd app && CI=1 sudo -E timeout 9s ./bin/npm test 2>&1 | tail -5', ['npm']],
  ['git commit -m "fix; make it (work)" # then | push', ['git']],
  ['python3 - <<EOF\nimport os\nEOF', ['python3']],
  ['for f in *; do\n  jq . \\\n  input\ndone', ['jq']],
  ['cat missing', ['cat']],
])('the programs of %j', (line, expected) => expect(listProgramNames(line)).toEqual(expected));

test('no log exists before a lesson fires, and it holds no command or output afterwards', async () => {
  const { reply, send, logs } = startConversation();
  await reply('ls', ['make', 'no rule']);
  await send('Stop');
  expect(existsSync(logs)).toBe(false);
  await reply(['secret-program --flag', `${PIP_ERROR} secret-output`]);
  await reply('secret-program');
  const log = readFileSync(join(logs, readdirSync(logs)[0]), 'utf8');
  expect(log).toContain('"resolved"');
  expect(log).not.toMatch(/secret|managed/);
});

test('`bytes` adds up to the injected text', async () => {
  const { shell, readUses, agents } = startConversation();
  writeFiles(agents, { 'lessons/long.md': renderLesson('Long', 'match: {calls: [{command: curl}]}', 'é'.repeat(200)) });
  const { additionalContext } = JSON.parse((await shell('curl a')).stdout).hookSpecificOutput;
  const [curl, long] = await readUses();
  expect(long.bytes - curl.bytes).toBeGreaterThan(350);
  expect(Math.abs(long.bytes + curl.bytes - Buffer.byteLength(additionalContext))).toBeLessThanOrEqual(1);
});

test("Cursor's two events for a command count as one request for approval", async () => {
  const { send, readUses } = startConversation('cursor');
  for (const tool_use_id of ['a', 'b']) {
    await send('preToolUse', { tool_name: 'Shell', tool_input: { command: 'dropdb x' }, tool_use_id });
    await send('beforeShellExecution', { command: 'dropdb x' });
  }
  expect(await readUses()).toMatchObject([{ id: 'user:drop', asked: 2 }]);
});

test('a pause that Cursor repeats within one reply has one outcome', async () => {
  const { send, readOutcomes } = startConversation('cursor');
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  for (const command of ['git stash', 'git stash -k'])
    await send('preToolUse', { tool_name: 'Shell', tool_input: { command }, tool_use_id: command });
  vi.setSystemTime(Date.now() + 1000);
  await send('preToolUse', { tool_name: 'Shell', tool_input: { command: 'git stash' }, tool_use_id: 'repeat' });
  expect(await readOutcomes()).toEqual({ overridden: 1 });
});

test('Codex and opencode report the success of a program that failed', async () => {
  const codex = startConversation('codex');
  for (const [id, exit_code] of [
    ['a', 1],
    ['b', 0],
  ]) {
    const item = {
      type: 'CommandExecution',
      id,
      command: ['bash', '-lc', 'pip install x'],
      status: 'completed',
      exit_code,
      aggregated_output: PIP_ERROR,
    };
    codex.write({ type: 'event_msg', payload: { type: 'item_completed', item } });
    await codex.send('PostToolUse', { tool_use_id: id });
  }
  expect(await codex.readOutcomes()).toEqual({ resolved: 1 });

  const opencode = startConversation('opencode');
  const call = { tool: 'bash', command: 'pip install x' };
  await opencode.send('PostToolUse', { error: PIP_ERROR, exit_code: 1, results: [{ ...call, hasFailed: true }] });
  await opencode.send('Stop', { results: [{ ...call, hasFailed: false }] });
  expect(await opencode.readOutcomes()).toEqual({ resolved: 1 });
});

test('an expired log counts once, also after an interrupted compaction, beside the history of 0.1.0', async () => {
  const { reply, readUses, logs, home } = startConversation();
  await reply('git stash');
  await reply('git stash');
  const expected = await readUses();
  const file = join(logs, readdirSync(logs)[0]);
  const log = readFileSync(file);
  for (let run = 0; run < 2; run++) {
    writeFileSync(file, log);
    expect(await readUses()).toEqual(expected);
    utimesSync(file, 1, 1);
    compactOldLogs(resolveWorkspace({ userFolder: home }).user);
    expect([readdirSync(logs), await readUses()]).toEqual([[], expected]);
  }
  appendFileSync(
    join(logs, '..', 'history.jsonl'),
    '\n[{"id":"user:stash","advised":0,"paused":2,"repeated":1,"blocked":0}]',
  );
  expect(await readUses()).toMatchObject([{ paused: 3, repeated: 2 }]);
});
