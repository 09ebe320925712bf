import { expect, test } from 'vitest';
import { composeLesson } from '../../src/capture/add/compose.ts';
import { extractErrorLines } from '../../src/format/error-lines.ts';

const LINE = 'sqlite3.OperationalError: database is locked';
const TRACEBACK = `Traceback (most recent call last):\n  File "a.py", line 2, in <module>\n    raise_error()\n${LINE}\nExit code 1`;

test.each([{ error: LINE }, { error: TRACEBACK }, { trigger: `error: ${LINE}` }, { error: LINE, problem: LINE }])(
  'a lesson from %j quotes the error line once',
  async (fields) => {
    const input = { summary: 'Two writers', solution: 'Set a busy timeout.', ...fields };
    const { paragraphs } = await composeLesson(input, { byAgent: true });
    expect(paragraphs).toEqual(['Set a busy timeout.', expect.stringContaining(LINE)]);
  },
);

test('error lines come before other lines, without colours, frames or repeats', () => {
  const output = 'building\r\n\x1b[31merror\x1b[0m: a\r\n    at main (a.js:1)\r\nerror: a\r\n^^^\r\ndone';
  expect(extractErrorLines(output, 8)).toEqual(['error: a', 'building', 'done']);
});
