import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { rankDocuments } from '../../src/search/rank.ts';
import { buildSegment } from '../../src/search/segment-writer.ts';
import { openSegment } from '../bench/quality-index.ts';
import { createDocument, createLibrary } from './library.ts';

const WORDS = ['git', 'github', 'stash', 'rebase', 'the', 'python', 'pythonic', 'docker', 'readFile', 'file', '数据库'];
const generatePhrase = (words, maxLength) =>
  fc.array(fc.constantFrom(...words), { maxLength }).map((list) => list.join(' '));
const documents = fc
  .array(fc.tuple(generatePhrase(WORDS, 2), generatePhrase(WORDS, 4), generatePhrase(WORDS, 200)), {
    minLength: 1,
    maxLength: 80,
    size: 'max',
  })
  .map((rows) => rows.map(([name, description, body], i) => createDocument(`${i}/${name}`, body, { description })));
const query = generatePhrase([...WORDS, 'pyth', 'dokcer', 'xebase'], 5);
const FUZZ_OPTIONS = { seed: 1, numRuns: 60 };

test('several segments give the scores of a single index', () => {
  fc.assert(
    fc.property(documents, query, (corpus, text) => {
      expect(createLibrary(corpus, 5).scores(text)).toEqual(createLibrary(corpus, 1).scores(text));
    }),
    FUZZ_OPTIONS,
  );
});

test('hidden documents affect neither results nor scores', () => {
  fc.assert(
    fc.property(documents, documents, query, (shadowed, visible, text) => {
      const getHits = (corpus, hidden) =>
        rankDocuments([{ segment: openSegment(buildSegment(corpus)), hidden }], text, { limit: 100 }).hits;
      const hidden = new Set(shadowed.map((_, i) => visible.length + i));
      expect(getHits([...visible, ...shadowed], hidden)).toEqual(getHits(visible));
    }),
    FUZZ_OPTIONS,
  );
});

test('limit returns a prefix of the full ranking', () => {
  fc.assert(
    fc.property(documents, query, fc.nat(12), (corpus, text, limit) => {
      const { ids } = createLibrary(corpus);
      expect(ids(text, { limit })).toEqual(ids(text, { limit: Number.POSITIVE_INFINITY }).slice(0, limit));
    }),
    FUZZ_OPTIONS,
  );
});

describe('order', () => {
  test('a match in the description outranks a match in the body', () => {
    const { ids } = createLibrary([
      createDocument('a', 'About caching.'),
      createDocument('b', 'About things.', { description: 'caching' }),
    ]);
    expect(ids('caching')).toEqual(['b', 'a']);
  });

  test('a full name match outranks a partial name match', () => {
    const { ids } = createLibrary(
      [createDocument('docker-compose-swarm', ''), createDocument('tools/docker-compose', '')],
      1,
    );
    expect(ids('compose files for docker')[0]).toBe('tools/docker-compose');
  });
});

describe('filters', () => {
  const corpus = [
    createDocument('one', 'deploy', { tags: ['Tool:Git', 'ci'], kind: 'pitfall' }),
    createDocument('two', 'deploy deploy', { tags: ['ci'], type: 'skill' }),
    createDocument('three', 'deploy it', { status: 'archived', tags: ['ci'] }),
    createDocument('four', 'deploy that now', { status: 'deprecated' }),
  ];
  const library = createLibrary(corpus);

  test.each([
    [{}, ['four', 'one', 'two']],
    [{ type: 'skill' }, ['two']],
    [{ kind: 'pitfall' }, ['one']],
    [{ tags: ['CI'] }, ['one', 'two']],
    [{ tags: ['ci', 'tool:git', 'ci'] }, ['one']],
    [{ tags: ['tool'] }, []],
    [{ status: 'archived' }, ['three']],
    [{ status: 'active', type: 'lesson' }, ['one']],
  ])('%j', (options, ids) => {
    expect(library.ids('deploy', options).sort()).toEqual(ids);
  });

  test('filters do not change scores', () => {
    const { hits } = library.search('deploy');
    const includesSegment = (segment) => segment === hits[0].segment;
    expect(library.search('deploy', { includesSegment }).hits).toEqual(
      hits.filter(({ segment }) => includesSegment(segment)),
    );
    expect(library.scores('deploy', { type: 'skill' })).toEqual({ two: library.scores('deploy').two });
  });
});

describe('relevance', () => {
  const stash = createDocument(
    'stash-untracked',
    'Plain git stash leaves new files behind, so a later clean deletes them.',
    {
      description: 'git stash leaves untracked files behind',
    },
  );
  const chrome = createDocument(
    'debug-port',
    'connect ECONNREFUSED 127.0.0.1:9222 means that the browser has not started.',
  );
  const filler = Array.from({ length: 28 }, (_, i) =>
    createDocument(`note${i}`, `Check file ${i} before you run the build.`),
  );

  describe.each([
    ['one lesson', [stash]],
    ['thirty lessons', [stash, chrome, ...filler]],
  ])('among %s', (_, corpus) => {
    const { recalled, ids } = createLibrary(corpus);

    test.each(['stash', 'git stash', 'how do I stash untracked files before a rebase', 'untrakced'])('%s', (text) => {
      expect(recalled(text)).toEqual(['stash-untracked']);
    });

    test.each(['clean a cast iron pan', 'file my tax return', 'slash', 'so'])('not %s', (text) => {
      expect(ids(text)).toContain('stash-untracked');
      expect(recalled(text)).toEqual([]);
    });
  });

  test('an error message in the body is relevant, even with a different port', () => {
    expect(createLibrary([stash, chrome, ...filler]).recalled('ECONNREFUSED 127.0.0.1:5432')).toEqual(['debug-port']);
  });
});
