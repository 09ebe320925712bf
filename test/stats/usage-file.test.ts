import fc from 'fast-check';
import { expect, test } from 'vitest';
import { COUNTERS } from '../../src/hook/stats/tally.ts';
import { MAX_USAGE_FILE_BYTES, parseUsageFile, serializeUsageFile } from '../../src/hook/stats/usage-file.ts';
import { getWeekAgo, renderUsageFile } from './support.ts';

const OPTIONS = { seed: 20, numRuns: 300 };
const parseText = (text) => parseUsageFile(Buffer.from(text));
const rowArbitrary = fc.tuple(fc.string({ unit: 'binary' }), ...COUNTERS.map(() => fc.nat(1e9)));
const weeksArbitrary = fc.array(
  fc.record({
    week: fc.nat(25).map(getWeekAgo),
    conversations: fc.nat(1e9),
    rows: fc.array(rowArbitrary, { maxLength: 3 }),
  }),
  { maxLength: 3 },
);

test('a written file is read back unchanged', () => {
  fc.assert(
    fc.property(weeksArbitrary, (weeks) => void expect(parseText(serializeUsageFile(weeks))).toEqual(weeks)),
    OPTIONS,
  );
});

test('a file with any token replaced is rejected as `bad-file`, or yields only valid counts', () => {
  const tokens = renderUsageFile({ 0: { a: { advised: 1 } }, 1: { b: { paused: 2 } } }).split(/("[^"]*"|\d+)/);
  const replacement = fc.oneof(
    fc.json(),
    fc.string(),
    fc.constantFrom('-1', '1.5', '1e99', '7', '"2026-02-31"', '"__proto__"'),
  );
  const results = new Set();
  const checkMutation = (index, text) => {
    let weeks = [];
    try {
      weeks = parseText(tokens.with(index, text).join(''));
      results.add('accepted');
    } catch (error) {
      results.add(error.code);
    }
    for (const { week, conversations, rows } of weeks) {
      expect(new Date(week).getUTCDay()).toBe(1);
      for (const [id, ...counts] of rows) {
        expect([typeof id, counts.length]).toEqual(['string', COUNTERS.length]);
        expect([conversations, ...counts].every((count) => Number.isInteger(count) && count >= 0 && count <= 1e9)).toBe(
          true,
        );
      }
    }
  };
  fc.assert(fc.property(fc.nat(tokens.length - 1), replacement, checkMutation), { ...OPTIONS, numRuns: 2000 });
  expect(results).toEqual(new Set(['accepted', 'bad-file']));
});

test.each([
  ['nesting', '['.repeat(100_000) + ']'.repeat(100_000), /must be object/],
  ['a future week', renderUsageFile({ '-3': {} }), /future/],
  ['27 weeks', renderUsageFile({ ...Array(27).fill({}) }), /more than 26/],
  ['another version', renderUsageFile({}).replace('"version":1', '"version":2'), /version/],
])('%s is rejected', (_, text, reason) => expect(() => parseText(text)).toThrow(reason));

test('the writer drops the oldest weeks to stay within the size limit', () => {
  const rows = [['x'.repeat(MAX_USAGE_FILE_BYTES / 2), ...COUNTERS.map(() => 1)]];
  const text = serializeUsageFile([1, 0].map((age) => ({ week: getWeekAgo(age), conversations: 1, rows })));
  expect(parseText(text).map(({ week }) => week)).toEqual([getWeekAgo(0)]);
});
