import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { ignoreMissingFile } from '../../src/format/errors.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { LESSONS, runProgram } from '../support/user.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { installCopilot, installHosts } from './support/hosts-install.ts';

const registry = {
  'lessons/always.md': renderLesson('Always', 'match:\n  always: true', 'MARK_ALWAYS'),
  'lessons/keyword.md': renderLesson('Keyword', 'match:\n  keywords: [frobnicate]', 'MARK_KEYWORD'),
  'lessons/urgent.md': renderLesson('Urgent', 'priority: 9\nmatch:\n  calls: [{command: uname}]', 'MARK_URGENT'),
  'lessons/minor.md': renderLesson('Minor', 'match:\n  calls: [{command: uname}]', 'MARK_MINOR'),
  'lessons/words.md': renderLesson('Words', 'match:\n  keywords: [recalibrate the flux]', 'MARK_WORDS'),
  'lessons/failure.md': renderLesson('Failure', "match:\n  errors: ['^ls: cannot access']", 'MARK_FAILURE'),
  'lessons/tool-error.md': renderLesson(
    'Tool error',
    "match:\n  errors: ['does not exist|File not found|Failed to find']",
    'MARK_TOOL_ERROR',
  ),
  'lessons/stash.md': renderLesson(
    'Stash',
    'action: pause\nmatch:\n  calls: [{command: git stash}]',
    'MARK_PAUSE, or else: canary song',
  ),
  'lessons/echo.md': renderLesson('Echo', 'match:\n  keywords: [canary song]', 'MARK_ECHO'),
  'lessons/quiet.md': renderLesson('Quokka care', 'description: Feeding quokkas', 'MARK_RECALLED'),
  'skills/tidy-garden/SKILL.md': renderSkill('tidy-garden'),
};

/** Returns the index of the first request that contains `text`, or -1. */
const findFirstRequest = (requests, text) => requests.findIndex(({ body }) => body.includes(text));
const countOccurrences = ({ body }, text) => body.split(text).length - 1;

/** Returns the pids of the MCP servers that run `script`, a path unique to this test. */
function findServerPids(script) {
  const readArguments = (id) =>
    ignoreMissingFile(() => readFileSync(`/proc/${id}/cmdline`, 'utf8').split('\0').slice(1, -1));
  const ids = readdirSync('/proc').map(Number).filter(Boolean);
  return ids.filter((id) => readArguments(id)?.join() === [script, 'mcp'].join());
}

beforeAll(() => Promise.all([installHosts(), installCopilot()]));

describe.each(Object.keys(HOSTS))('%s', (name) => {
  const host = HOSTS[name];
  const shell = (...commands) => ({ calls: commands.map(host.shell) });
  const user = createHostUser(name);
  // Installed as npm does it, behind a symlink, and in a directory whose name needs shell quoting.
  const link = join(createTempDirectory(), `it's "my" bin`, 'lessons');
  const countStashes = () => execGit(user.project, 'stash', 'list').split('\n').filter(Boolean).length;
  const resetWorkingTree = () => {
    execGit(user.project, 'stash', 'clear');
    writeFiles(user.project, { 'a.txt': 'changed\n' });
  };
  /** Returns a turn that first appends the number of stashes to `stashCounts`. */
  const recordStashCount = (stashCounts, turn) => () => {
    stashCounts.push(countStashes());
    return turn;
  };

  beforeAll(async () => {
    mkdirSync(join(link, '..'));
    symlinkSync(LESSONS, link);
    const lessons = (...args) => runProgram(process.execPath, [link, ...args], { cwd: user.home, env: user.env });
    expect(await lessons('setup', name)).toMatchObject({ status: 0 });
    expect(await lessons('sync', createFixtureDirectory(registry), '--name', 'team')).toMatchObject({ status: 0 });
  });

  test('doctor tells what the user has still to approve', async () => {
    const doctor = async () => {
      const { stdout } = await user.offline(['sh', '-c', '"$0" "$1" doctor --json || true', process.execPath, link]);
      return JSON.parse(stdout).filter(({ subject, status }) => subject === name && status === 'problem');
    };
    if (name === 'codex') {
      expect(await doctor()).toMatchObject([{ message: expect.stringContaining('skips 6 of 6') }]);
      await approveCodexHooks(user);
    }
    expect(await doctor()).toEqual([]);
  });

  test('lessons from a prompt, words and failures reach the model, and a synced skill is listed', async () => {
    const { main } = await user.converse('frobnicate it with tidy-garden', {
      main: [
        shell('echo "ls: cannot access"'),
        { say: 'Now I will recalibrate the flux.', ...shell('sleep 0.5; ls /no-such-dir') },
        { calls: [host.failingTool(join(user.project, 'a.txt'))] },
        shell('true'),
        { calls: [host.mcp('recall', { query: 'feeding quokkas' })] },
      ],
    });
    expect(findFirstRequest(main, 'MARK_ALWAYS')).toBe(0);
    expect(findFirstRequest(main, 'MARK_KEYWORD')).toBe(0);
    expect(main[0].body.replace('with tidy-garden', '')).toContain('tidy-garden');
    expect(findFirstRequest(main, 'Skill tidy-garden:')).toBe(-1);
    expect(findFirstRequest(main, 'MARK_FAILURE')).toBe(2);
    expect(findFirstRequest(main, 'MARK_WORDS')).toBe(2);
    // These two hosts have no way to add text to a tool's error, so the lesson comes with the next call.
    expect(findFirstRequest(main, 'MARK_TOOL_ERROR')).toBe(['codex', 'gemini'].includes(name) ? 4 : 3);
    expect(findFirstRequest(main, 'MARK_RECALLED')).toBe(5);
    for (const mark of ['ALWAYS', 'KEYWORD', 'FAILURE', 'WORDS', 'TOOL_ERROR'])
      expect(countOccurrences(main[5], `MARK_${mark}`)).toBe(1);
  });

  test('git stash is paused until the model has seen why, and then runs', async () => {
    const stashCounts = [];
    const { main } = await user.converse('tidy up', {
      main: [
        shell('echo "git stash"'),
        shell('git stash', 'sleep 0.7', 'git stash push'),
        recordStashCount(stashCounts, shell('git stash')),
        recordStashCount(stashCounts, shell('true')),
      ],
    });
    expect(findFirstRequest(main, 'MARK_PAUSE')).toBe(2);
    expect(stashCounts).toEqual([0, 1]);
    expect(findFirstRequest(main, 'MARK_ECHO')).toBe(-1);
    const { last } = await user.json('stats');
    expect(last.lessons).toContainEqual(expect.objectContaining({ id: 'team:stash', paused: 2, repeated: 1 }));
  });

  test.runIf(name === 'claude' || name === 'codex')(
    'the model cannot spend a pause through the hook tool',
    async () => {
      resetWorkingTree();
      const forged = host.mcp('hook', { host: name, hook_event_name: 'PostToolBatch' });
      const { main } = await user.converse('tidy up', {
        main: [{ calls: [host.shell('git stash'), forged, host.shell('git stash')] }],
      });
      expect(main[0].body).not.toContain('lessons__hook');
      expect(main[1].body).toMatch(/No such tool available|is not a function/);
      expect(countStashes()).toBe(0);
    },
  );

  test.runIf(name === 'claude' || name === 'codex')('a pause holds after the MCP server was killed', async () => {
    resetWorkingTree();
    const killed = [];
    const killServer = async () => {
      killed.push(...findServerPids(link));
      for (const id of killed) process.kill(id, 'SIGKILL');
      await sleep(2000);
      return shell('git stash');
    };
    const { main } = await user.converse('tidy up', { main: [shell('true'), killServer] });
    expect(killed).toHaveLength(1);
    expect([findFirstRequest(main, 'MARK_PAUSE'), countStashes()]).toEqual([2, 0]);
  });

  test('a resumed conversation still holds its lessons, once each', async () => {
    await user.converse('frobnicate it', { main: [shell('uname')] });
    const { main } = await user.converse('frobnicate more', { resume: true, main: [shell('uname')] });
    expect(['ALWAYS', 'KEYWORD', 'MINOR'].map((mark) => countOccurrences(main[1], `MARK_${mark}`))).toEqual([1, 1, 1]);
  });

  test('a subagent gets its own lessons and its own pause', async () => {
    resetWorkingTree();
    const stashCounts = [];
    const { main, subagent } = await user.converse('delegate it', {
      main: [shell('git stash'), shell('uname'), ...host.delegate('Help out').map((call) => ({ calls: [call] }))],
      subagent: [
        shell('uname'),
        shell('git stash'),
        recordStashCount(stashCounts, shell('git stash')),
        recordStashCount(stashCounts, { say: 'Done.' }),
      ],
    });
    expect(findFirstRequest(main, 'MARK_MINOR')).toBe(2);
    // Gemini CLI has no event for a subagent's start.
    expect(findFirstRequest(subagent, 'MARK_ALWAYS')).toBe(name === 'gemini' ? 1 : 0);
    expect(findFirstRequest(subagent, 'MARK_MINOR')).toBe(1);
    expect(findFirstRequest(subagent, 'MARK_PAUSE')).toBe(2);
    expect(stashCounts).toEqual([0, 1]);
  });

  test('compaction re-arms a pause, and brings back only urgent lessons', async () => {
    resetWorkingTree();
    const long = Array.from({ length: 8000 }, (_, n) => `w${n}`).join(' ');
    await user.converse('begin', { main: [shell('uname'), shell('git stash'), shell('git stash'), { say: long }] });
    expect(countStashes()).toBe(1);
    resetWorkingTree();
    if (name === 'claude') await user.converse('/compact', { resume: true });
    const full = { ...shell('true'), tokens: host.tokensToCompact };
    // Copilot compacts in the background, during the next turn, and writes that to its transcript after a delay.
    const uname = shell(name === 'copilot' ? 'uname -s; sleep 1' : 'uname -s');
    const waitTurns = name === 'copilot' ? [shell('sleep 2')] : [];
    const requests = await user.converse('go on', {
      resume: true,
      main: [full, ...waitTurns, uname, shell('git stash')],
    });
    const main = requests.main.slice(waitTurns.length);
    expect(main[1].body).toContain('A summary.');
    expect(countStashes()).toBe(0);
    const countAdded = (mark) => countOccurrences(main[2], mark) - countOccurrences(main[1], mark);
    expect([countAdded('MARK_URGENT'), countAdded('MARK_MINOR')]).toEqual([1, 0]);
    expect(main[2].body).toContain('MARK_ALWAYS');
  });

  test('the agent continues when lessons is uninstalled', async () => {
    resetWorkingTree();
    rmSync(link);
    const { main } = await user.converse('frobnicate it', { main: [shell('git stash')] });
    expect(findFirstRequest(main, 'MARK_')).toBe(-1);
    expect(countStashes()).toBe(1);
  });
});
