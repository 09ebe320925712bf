import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanTranscript } from '../../src/capture/scan/scan-transcript.ts';
import { generateCorruptLog } from '../support/corrupt.ts';
import { createTempDirectory } from '../support/files.ts';
import { createFailedCall, createSuccessfulCall, LOGS, renderLessonBlock, toJsonLines } from './support.ts';

const RUNS = { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 100) };
const STEPS = [
  { user: 'go' },
  createFailedCall('python a.py', 'bash: python: command not found'),
  { shown: 'text' },
  createSuccessfulCall('python3 a.py'),
  { agent: renderLessonBlock({ solution: 'First' }) },
];
const listSolutions = (...scans) => [
  ...new Set(scans.flatMap((scan) => scan?.occurrences.map(({ lesson }) => lesson.solution) ?? [])),
];

test.each(Object.keys(LOGS))('%s: corrupt lines do not hide a later block', (host) => {
  const file = join(createTempDirectory(), 'log.jsonl');
  const last = toJsonLines(LOGS[host]([{ agent: renderLessonBlock({ solution: 'Last' }) }]));
  const property = fc.property(generateCorruptLog(LOGS[host](STEPS)), (log) => {
    writeFileSync(file, log + last);
    expect(listSolutions(scanTranscript(file, undefined))).toContain('Last');
  });
  fc.assert(property, RUNS);
});

test.each(Object.keys(LOGS))('%s: incremental scans of a growing log equal one full scan', (host) => {
  const file = join(createTempDirectory(), 'log.jsonl');
  const log = toJsonLines(LOGS[host](STEPS));
  const property = fc.property(fc.array(fc.nat(log.length), { maxLength: 4 }), (splitOffsets) => {
    writeFileSync(file, '');
    const scans = [];
    for (const [index, end] of [...splitOffsets.sort((a, b) => a - b), log.length].entries()) {
      appendFileSync(file, log.slice(splitOffsets[index - 1] ?? 0, end));
      scans.push(scanTranscript(file, scans.findLast(Boolean)?.progress));
    }
    expect(listSolutions(...scans)).toEqual(['Use `python3` instead of `python`.', 'First']);
  });
  fc.assert(property, RUNS);
});
