import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createSnippet } from '../../src/search/snippet.ts';
import { createDocument, createLibrary } from './library.ts';

const bodies = {
  upstream: 'Run `git push -u origin main` the first time.',
  force: 'Never run `git push --force` on a shared branch.',
  builtins: "Import from 'node:fs', with the prefix.",
  versions: 'Pin the node version in CI.',
  cpp: 'Templates in C++17 compile slowly.',
  csharp: 'Records in C# compare by value. See issue#12 and count++.',
  c: 'Strings in C end with a zero.',
  reading: 'Prefer `const text = fs.readFileSync(p)` at start-up, in app/api/route.ts.',
  chrome: 'connect ECONNREFUSED 127.0.0.1:9222 means that the browser has not started.',
  coffee: 'The café on the Straße serves a naïve résumé.',
  decomposed: 'Cre\u0300me bru\u0302le\u0301e needs a torch.',
  chinese: '连接数据库之前先检查网络，注意死锁。',
  japanese: 'デプロイの前にテストを実行する。',
  korean: '데이터베이스를 먼저 백업하세요.',
  russian: 'Ошибка подключения: проверьте ещё раз настройки.',
  scoping: 'Use let, never var.',
  cluster: 'Kubernetes restarts pods whose configuration changes.',
  shelve: 'A stash omits untracked queries.',
  prototypes: 'Keys such as __proto__ and constructor are traps.',
};
const library = createLibrary(Object.entries(bodies).map(([id, body]) => createDocument(id, body)));

describe('ranks the expected lesson first and highlights the match', () => {
  test.each([
    ['git push -u', 'upstream', 'push'],
    ['--force', 'force', 'force'],
    ['node:fs', 'builtins', 'fs'],
    ['c++', 'cpp', 'C++'],
    ['C#', 'csharp', 'C#'],
    ['c', 'c', 'C'],
    ['issue', 'csharp', 'issue'],
    ['count', 'csharp', 'count++'],
    ['readFileSync', 'reading', 'readFileSync'],
    ['readfilesync', 'reading', 'readFileSync'],
    ['read file', 'reading', 'readFile'],
    ['route.ts', 'reading', 'route'],
    ['ECONNREFUSED 127.0.0.1:9222', 'chrome', '127.0.0.1'],
    ['ECONNREFUSED 127.0.0.1:5432', 'chrome', 'ECONNREFUSED'],
    ['cafe', 'coffee', 'café'],
    ['CAFÉ', 'coffee', 'café'],
    ['strasse', 'coffee', 'Straße'],
    ['resumes', 'coffee', 'résumé'],
    ['crème', 'decomposed', 'Crème'],
    ['ｋｕｂｅｒｎｅｔｅｓ', 'cluster', 'Kubernetes'],
    ['数据库', 'chinese', '数据库'],
    ['锁', 'chinese', '锁'],
    ['テスト', 'japanese', 'テスト'],
    ['데이터베이스', 'korean', '데이터베이스'],
    ['ошибка подключения', 'russian', 'Ошибка'],
    ['ошибки', 'russian', 'Ошибка'],
    ['еще', 'russian', 'ещё'],
    ['let', 'scoping', 'let'],
    ['query', 'shelve', 'queries'],
    ['stashing', 'shelve', 'stash'],
    ['__proto__ constructor', 'prototypes', 'constructor'],
    ['kub', 'cluster', 'Kubernetes'],
    ['configurat', 'cluster', 'configuration'],
    ['ECONN', 'chrome', 'ECONNREFUSED'],
    ['127.0', 'chrome', '127.0.0.1'],
    ['如何修复 kuberntes', 'cluster', 'Kubernetes'],
    ['vra', 'scoping', 'var'],
  ])('%s', (query, id, highlighted) => {
    const { hits, terms } = library.search(query);
    expect(hits[0].id).toBe(id);
    const { text, highlights } = createSnippet(`${'Some filler. '.repeat(40)}\n${bodies[id]}`, terms);
    expect(highlights.map(([start, end]) => text.slice(start, end))).toContain(highlighted);
  });
});

test.each(['configuration', 'stash'])('every single-edit typo of %s is corrected', (word) => {
  const [id] = library.ids(word);
  for (let index = 0; index < word.length; index++) {
    const [before, letter, after] = [word.slice(0, index), word[index], word.slice(index + 1)];
    const swapped = before + after.slice(0, 1) + letter + after.slice(1);
    for (const typo of [before + after, `${before}x${after}`, `${before}x${letter}${after}`, swapped]) {
      expect(library.ids(typo), typo).toContain(id);
    }
  }
});

test('a number that differs by one digit is not corrected', () => {
  expect(library.ids('9223')).toEqual([]);
});

test('a trailing word also matches its completions, below exact matches', () => {
  const common = ['a', 'b', 'c'].map((id) => createDocument(id, 'Run the test suite.'));
  const { ids } = createLibrary([...common, createDocument('testcontainers', 'Start a database.')]);
  expect(ids('test').at(-1)).toBe('testcontainers');
  expect(ids('test ')).not.toContain('testcontainers');
});

test('a stop word affects the order of results but adds none', () => {
  const { ids } = createLibrary([
    createDocument('a', 'find python'),
    createDocument('b', 'which python'),
    createDocument('c', 'which ruby'),
  ]);
  expect(ids('which python')).toEqual(['b', 'a']);
});

test('an error message finds the lesson that it triggers', () => {
  const match = { errors: ['\\bERR_REQUIRE_ESM\\b'], calls: [{ command: 'npm publish' }] };
  const { ids } = createLibrary([
    createDocument('modules', 'Use import.', { match }),
    createDocument('other', 'Unrelated.'),
  ]);
  expect(ids('Error [ERR_REQUIRE_ESM]')).toEqual(['modules']);
  expect(ids('publish')).toEqual(['modules']);
});

test.each(['', ' ', '*', '*e*', '^~:', '(', '\\', '\ud800', '\u0301', '🙂', 'type:lesson'])(
  '%j returns no hits',
  (query) => {
    expect(library.search(query)).toEqual({ hits: [], terms: [] });
  },
);

test('any text is a query, and any text can be indexed', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.string({ unit: 'grapheme' }));
  fc.assert(
    fc.property(text, text, (query, other) => {
      const { hits, terms } = createLibrary(
        [createDocument(other, query, { description: other, tags: [other] })],
        1,
      ).search(query);
      for (const { score } of [...hits, ...library.search(query).hits]) expect(score).toBeGreaterThan(0);
      expect(createSnippet(query, terms).text).not.toContain('\n');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('query term count and word length are limited', () => {
  const words = Array.from({ length: 20_000 }, (_, i) => `w${i}`).join(' ');
  const largeLibrary = createLibrary([createDocument('many', words), createDocument('blob', 'x'.repeat(1_000_000))], 1);
  expect(largeLibrary.search(words).terms.length).toBeLessThanOrEqual(400);
  expect(largeLibrary.search('x'.repeat(5_000_000)).terms).toEqual(['x'.repeat(64)]);
});
