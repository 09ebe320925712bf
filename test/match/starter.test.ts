import { expect, test } from 'vitest';
import { runExamples } from '../../src/match/examples.ts';
import { readStarterLessons } from './starter-lessons.ts';

test.each(readStarterLessons())('$id fires and stays quiet on its examples', async ({ item, examples }) => {
  const results = await runExamples(item, examples);
  expect(results.filter(({ passed }) => !passed)).toEqual([]);
  expect(new Set(results.map(({ expected }) => expected))).toEqual(new Set(['fires', 'quiet']));
});
