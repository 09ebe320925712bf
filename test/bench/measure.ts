import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { runProgram } from '../support/user.ts';

export const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

// Forking is slow when this process is large. Added to both sides, it would pull every ratio towards 1.
let totalSpawnMs = 0;

/** Runs `program` and throws unless it exits with 0, or with 3, which `lessons` returns when items need attention. */
export async function runOrThrow(program, args, options = {}) {
  const start = performance.now();
  const pending = runProgram(program, args, options);
  totalSpawnMs += performance.now() - start;
  const result = await pending;
  if (result.status === 0 || result.status === 3) return result;
  throw new Error(
    `${args.join(' ')} ended with ${result.status ?? result.signal}: ${result.stderr}${result.stdout.slice(-500)}`,
  );
}

/** Runs the script at `url` with loopback as its only network and a scratch HOME, and returns its stdout. Linux only. */
export async function runScriptOffline(url, args) {
  const command = [process.execPath, ...process.execArgv, fileURLToPath(url), ...args];
  const isolated = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
  const env = { PATH: `${process.env.PATH}:/usr/sbin`, HOME: createTempDirectory() };
  return (await runOrThrow('unshare', isolated, { env })).stdout.trim();
}

export const createEmptyNodeCase = () => ({
  run: () => runOrThrow(process.execPath, ['-e', '0'], { env: {} }),
});

/**
 * Returns the median milliseconds of each case's `run`. Cases are interleaved, so that all see the same system load.
 * `before` and `after` are not timed; `after` receives the result of `run`, to assert on it.
 */
export async function timeInterleaved(cases, roundCount) {
  const times = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < roundCount; round++) {
    for (const [name, { before, run, after }] of Object.entries(cases)) {
      await before?.(round);
      const start = performance.now() - totalSpawnMs;
      const result = await run(round);
      times[name].push(performance.now() - totalSpawnMs - start);
      await after?.(result, round);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, getMedian(values)]));
}

/** Returns the peak RSS, in MB, of the Node process that `start` runs with the given environment variables. */
export async function measurePeakMemory(start) {
  // On Linux, maxRSS starts at the size of the parent, which is this benchmark.
  const peak =
    process.platform === 'linux'
      ? "/VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status'))[1]"
      : 'String(process.resourceUsage().maxRSS)';
  const probe = `const fs = require('fs'); process.on('exit', () => fs.writeFileSync(__filename + '.kb', ${peak}));`;
  const file = join(writeFiles(createTempDirectory(), { 'probe.cjs': probe }), 'probe.cjs');
  await start({ NODE_OPTIONS: `--require ${JSON.stringify(file)}` });
  return Math.round(Number(readFileSync(`${file}.kb`, 'utf8')) / 1024);
}

export const formatMs = (time) => `${Math.round(time).toLocaleString('en')} ms`;
export const formatRatio = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;

export function formatTable(header, rows) {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
