import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { SegmentPool } from '../../src/build/segment-pool.ts';
import { buildSegment } from '../../src/search/segment-writer.ts';
import { createTextGenerator } from '../bench/corpus.ts';
import { createDocument } from '../search/library.ts';
import { LESSONS } from '../support/user.ts';

const { words } = createTextGenerator(5);
const buckets = Array.from({ length: 4 }, () => [createDocument('a', words(50)), createDocument('b', words(50))]);
const expected = buckets.map((documents) => buildSegment(documents));

async function buildInPool(scriptName, waitBeforeCompleting) {
  const pool = new SegmentPool(2, join(dirname(LESSONS), scriptName));
  const completions = buckets.map((documents) => pool.submit(documents));
  await waitBeforeCompleting?.();
  return Promise.all(completions.map((complete) => complete())).finally(() => pool.close());
}

test('workers build the same segments as the calling thread', async () => {
  const createClaim = vi.spyOn(globalThis, 'SharedArrayBuffer');
  const waitUntilClaimed = async () => {
    while (createClaim.mock.results.some(({ value }) => new Int32Array(value)[0] === 0)) await setTimeout(10);
    expect(createClaim).toHaveBeenCalledTimes(buckets.length);
    createClaim.mockRestore();
  };
  expect(await buildInPool('segment-worker.cjs', waitUntilClaimed)).toEqual(expected);
});

test.each(['segment-worker.cjs', 'missing.cjs'])('the calling thread builds what %s has not claimed', async (name) => {
  expect(await buildInPool(name, undefined)).toEqual(expected);
});
