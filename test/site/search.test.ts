import fc from 'fast-check';
import { expect, it } from 'vitest';
import { prefetchShards } from '../../src/search/shards/prefetch.ts';
import { rankWithShards } from '../../src/search/shards/rank.ts';
import { ShardStore } from '../../src/search/shards/store.ts';
import { buildShards } from '../../src/search/shards/writer.ts';
import { applyFilters } from '../../src/site/shared/filters.ts';
import { createTextGenerator } from '../bench/corpus.ts';
import { createDocument, createLibrary } from '../search/library.ts';

const { word, words } = createTextGenerator(1);
const documents = [
  ...Array.from({ length: 200 }, (_, n) => createDocument(`${word()}-${n}`, words(200), { description: words(8) })),
  createDocument('kubernetes', '日本語 café c++ readFileSync'),
  createDocument('old', 'kubernetes', { status: 'archived' }),
];
const { head, shards: pieces } = buildShards(documents);

function createIndex(fetch = async (name) => pieces.get(name)) {
  const fetched = [];
  const store = new ShardStore(head, (name) => fetched.push(name) && fetch(name));
  const rank = (query) => rankWithShards(store, query, { limit: documents.length });
  return { fetched, rank, prefetch: (typed) => prefetchShards(store, typed) };
}

/** Returns `text` and each kind of typo in its first letter. */
const listFirstLetterTypos = (text) => [
  text,
  text.slice(1),
  `q${text}`,
  `q${text.slice(1)}`,
  text.charAt(1) + text[0] + text.slice(2),
];

it('returns the scores of the CLI index for complete, partial and misspelt words', async () => {
  const library = createLibrary(documents);
  const known = fc.constantFrom(...words(300).split(' '), 'kubernetes', '日本', 'cafe', 'c++', 'readFile', 'the');
  const typed = fc
    .tuple(known, fc.nat(4), fc.integer({ min: 2, max: 12 }))
    .map(([text, typoIndex, length]) => listFirstLetterTypos(text)[typoIndex].slice(0, length));
  const property = fc.asyncProperty(
    fc.array(typed, { minLength: 1, maxLength: 4 }),
    fc.boolean(),
    async (parts, isTyped) => {
      const { rank, prefetch } = createIndex();
      if (isTyped) await prefetch(parts[0]);
      const { hits } = await rank(parts.join(' '));
      const scores = Object.fromEntries(hits.map(({ ordinal, score }) => [documents[ordinal].item.id, score]));
      expect(scores).toEqual(library.scores(parts.join(' '), { limit: documents.length }));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it("fetches a word's terms, its letter and the archived items, and nothing for the next keystroke", async () => {
  const { fetched, rank } = createIndex();
  expect((await rank('kubernetes')).hits).toHaveLength(1);
  await rank('kubernete');
  expect(pieces.size).toBeGreaterThan(30);
  expect(fetched).toHaveLength(3);
});

it.each(['kubernetes', 'kubernets', 'kubermetes', ...listFirstLetterTypos('kubernetes').slice(1), words(3), words(8)])(
  'prefetches everything that the next keystroke needs: %s',
  async (query) => {
    const { fetched, rank, prefetch } = createIndex();
    for (let length = 1; length <= query.length; length++) {
      await prefetch(query.slice(0, length - 1));
      fetched.length = 0;
      await rank(query.slice(0, length));
      expect(fetched, query.slice(0, length)).toEqual([]);
    }
  },
);

it.each([
  ['fails', () => Promise.reject(new Error('503'))],
  ['never responds', () => new Promise(() => {})],
])('falls back to individual shards when a bundle %s', async (_, fetchBundle) => {
  const { rank, prefetch } = createIndex(async (name) =>
    name.startsWith('bundle') ? fetchBundle() : pieces.get(name),
  );
  prefetch('k');
  expect((await rank('kubernetes')).hits).toHaveLength(1);
});

it('prefetches a bundle only once the prefix identifies it', async () => {
  const runs = ['sa', 'se', 'sy', 'tz'].map((lastTerm, index) => ({ lastTerm, size: 0, bundle: index >> 1 }));
  const fetched = [];
  const store = new ShardStore({ ...head, runs }, async (name) => fetched.push(name) && new Uint8Array());
  for (const prefix of ['s', 'st', 'sta', 't']) await store.loadBundle(prefix);
  expect(fetched).toEqual(['bundle-1']);
});

it('requires every selected tag, and counts results for alternative kinds', () => {
  const facets = ['kind bug', 'kind pitfall', 'tag a', 'tag b']
    .map((text) => text.split(' '))
    .map(([group, value]) => ({ group, value }));
  const table = {
    facets,
    itemFacets: [
      [0, 2],
      [0, 2, 3],
      [1, 2],
      [1, 3],
    ],
  };
  expect(applyFilters(table, [3, 2, 1, 0], [facets[0], facets[2]])).toEqual({ ordinals: [1, 0], counts: [2, 1, 2, 1] });
  expect(applyFilters(table, [3, 2, 1, 0], [facets[2], facets[3]]).ordinals).toEqual([1]);
  expect(applyFilters(table, [0, 1], [{ group: 'tag', value: 'unknown' }]).ordinals).toEqual([]);
});
