import { expect, onTestFinished, test, vi } from 'vitest';
import { createTimedSearch, createWindowedSearch } from '../../src/match/search-text.ts';

test('a search that is slow on every window of a long text is aborted', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let searches = 0;
  const guard = (search) => {
    vi.advanceTimersByTime(150);
    if (searches++ === 0) throw new Error('cut off');
    return search();
  };
  expect(() => createWindowedSearch(guard)(/b+/, 'a'.repeat(500_000))).toThrow('cut off');
  expect(searches).toBeLessThan(20);
});

test.each([
  [/\bgit (add|commit)\b/, 'git add .', false],
  [/rm .*\.bak/, 'rm a.bak', false],
  [/rm .*\.bak/, 'rm '.repeat(1000), true],
  [/(a+)+$/, 'aa', true],
  [/(a|a){30}b/, 'aa', true],
  [/(a*)\1b/, 'aa', true],
  [/a*a*a*a*a*a*b/, 'a'.repeat(30), true],
  [new RegExp(`${'(a|a)'.repeat(30)}b`), 'a'.repeat(30), true],
])('only a search that could be slow has a timeout: %s, case %#', (regex, text, hasTimeout) => {
  const guard = vi.fn();
  createTimedSearch(guard)(regex, text);
  expect(guard).toHaveBeenCalledTimes(Number(hasTimeout));
});
