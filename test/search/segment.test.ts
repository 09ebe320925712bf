import { describe, expect, test } from 'vitest';
import { computeSha256 } from '../../src/format/digest.ts';
import { getBucketCount, getBucketIndex, INDEX_VERSION } from '../../src/search/buckets.ts';
import { rankDocuments } from '../../src/search/rank.ts';
import { Segment } from '../../src/search/segment.ts';
import { buildSegment } from '../../src/search/segment-writer.ts';
import { openSegment } from '../bench/quality-index.ts';
import { createDocument } from './library.ts';

const bytes = buildSegment([
  createDocument('git/stash', 'Stash untracked files with fs.readFileSync, C++ and 127.0.0.1.', {
    description: 'git stash',
    tags: ['Git'],
    match: { keywords: ['my changes'], errors: ['No local\\s+changes'], calls: [{ command: 'git stash' }] },
  }),
  createDocument('café', `${'Ошибка 数据库 '.repeat(200)}git`, { type: 'skill', kind: 'bug' }),
]);
const DAMAGED_INDEX_ERROR = expect.objectContaining({ code: 'damaged-index' });
const searchSegment = (segment, query = 'git stash untrakced') =>
  rankDocuments([{ segment }], query, { limit: 5 }).hits;

test('the bytes change only with the index version', () => {
  expect([INDEX_VERSION, computeSha256(bytes)]).toEqual([
    3,
    'd570eeef61d92f66539cf840039083124d4c11e5a54a789c266b474fd9a82ffa',
  ]);
});

test('a segment may be empty', () => {
  const segment = openSegment(buildSegment([]));
  expect([segment.documentCount, searchSegment(segment)]).toEqual([0, []]);
});

test('a query reads a small part of a segment', () => {
  const generateWords = (seed) =>
    Array.from({ length: 300 }, (_, i) => `${(seed * 7919 + i * 104_729).toString(36)}`).join(' ');
  const large = buildSegment(Array.from({ length: 100 }, (_, i) => createDocument(`d${i}`, `git ${generateWords(i)}`)));
  let bytesRead = 0;
  const readAndCount = (offset, length) => {
    bytesRead += length;
    return large.subarray(offset, offset + length);
  };
  expect(searchSegment(new Segment({ size: large.length, read: readAndCount }), 'git')).toHaveLength(5);
  expect(bytesRead).toBeLessThan(large.length / 10);
});

describe('corruption', () => {
  test('every truncation is rejected', () => {
    for (let size = 0; size < bytes.length; size++)
      expect(() => openSegment(bytes.subarray(0, size))).toThrow(DAMAGED_INDEX_ERROR);
  });

  test('a file that shrinks after it was opened is rejected', () => {
    let file = bytes;
    const segment = new Segment({
      size: bytes.length,
      read: (offset, length) => file.subarray(offset, offset + length),
    });
    file = bytes.subarray(0, 30);
    expect(() => searchSegment(segment)).toThrow(DAMAGED_INDEX_ERROR);
  });

  test('any changed byte causes damaged-index or valid hits', () => {
    let rejectedCount = 0;
    for (let offset = 0; offset < bytes.length; offset++) {
      for (const value of [0, 1, 0x7f, 0x80, 0xff]) {
        let hits = [];
        try {
          hits = searchSegment(openSegment(bytes.with(offset, value)));
        } catch (error) {
          expect(error).toEqual(DAMAGED_INDEX_ERROR);
          rejectedCount++;
        }
        for (const { ordinal, score } of hits)
          expect(ordinal < 2 && Number.isFinite(score), `byte ${offset}`).toBe(true);
      }
    }
    expect(rejectedCount).toBeGreaterThan(100);
  });
});

describe('buckets', () => {
  test('the bucket count grows by factors of 4', () => {
    expect([0, 128, 129, 2333, 10_000, 100_000].map(getBucketCount)).toEqual([1, 1, 4, 16, 16, 64]);
  });

  test('similar ids are distributed evenly', () => {
    const sizes = new Array(16).fill(0);
    for (let i = 0; i < 3200; i++) sizes[getBucketIndex(`team/lesson-${i}`, 16)]++;
    expect(Math.min(...sizes)).toBeGreaterThan(150);
    expect(Math.max(...sizes)).toBeLessThan(250);
  });
});
