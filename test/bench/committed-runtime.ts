// Measures the committed runtime in CPU time, through the shell command that `setup --project` writes.
import assert from 'node:assert/strict';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { cloneRepository, createVendoredProject, readHandler } from '../support/vendored-project.ts';
import { generateLessons } from './corpus.ts';
import { formatRatio, formatTable, getMedian, runOrThrow } from './measure.ts';

const LESSON_COUNT = 200;
const ROUND_COUNT = 15;

/** Runs `command` in `sh`, as a host does. Returns its stdout, and the CPU time of its processes in milliseconds. */
async function measureCpuTime(command, options) {
  const script = 'TIMEFORMAT="%3U %3S"; time sh -c "$0"';
  const { stdout, stderr } = await runOrThrow('bash', ['--norc', '-c', script, command], options);
  const [userSeconds, systemSeconds] = stderr.split(' ').map(Number);
  return { stdout, cpuMs: 1000 * (userSeconds + systemSeconds) };
}

export async function measureCommittedRuntime(): Promise<string> {
  const files = generateLessons(LESSON_COUNT);
  const { project } = await createVendoredProject(createFixtureDirectory(files));
  const [, matchingCommand] = /command: (.*)/.exec(files['registry/lessons/topic0/lesson-0.md']);
  const cwd = cloneRepository(project);
  const { command: hookCommand } = readHandler(cwd, '.claude/settings.json', 'PreToolUse');
  const times = { baseline: [], first: [], quiet: [] };
  for (let round = 0; round < ROUND_COUNT; round++) {
    const env = { PATH: process.env.PATH, HOME: createTempDirectory() };
    const measureHook = async (command, fires) => {
      const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } };
      const input = JSON.stringify({ session_id: 'one', cwd, ...call });
      const { stdout, cpuMs } = await measureCpuTime(hookCommand, { cwd, env, input });
      assert.equal(stdout.includes('[lessons:begin]'), fires);
      return cpuMs;
    };
    times.first.push(await measureHook(matchingCommand, true));
    for (let repeat = 0; repeat < 3; repeat++) {
      times.baseline.push((await measureCpuTime('node -e 0', { cwd, env })).cpuMs);
      times.quiet.push(await measureHook('cd . && ls -la | head -20', false));
    }
  }
  const formatResult = (values) =>
    `${formatRatio(getMedian(values) / getMedian(times.baseline))} (${Math.round(getMedian(values))} ms)`;
  return formatTable(
    ['Committed runtime, CPU time', 'Target', `${LESSON_COUNT} lessons`],
    [
      ['Shell call that fires nothing', '1.3×', formatResult(times.quiet)],
      ['The first call in a fresh clone, which fires', '8×', formatResult(times.first)],
    ],
  );
}
