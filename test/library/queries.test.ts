import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createApiSubscriber } from './support.ts';

const TEXTS = {
  push: 'Set the upstream with `git push -u origin main`.',
  builtin: 'Import from node:fs, and call fs.readFileSync(p) once.',
  cpp: 'Templates in C++ are instantiated late.',
  browser: 'connect ECONNREFUSED 127.0.0.1:9222 means that the browser is not listening.',
  accents: 'The café menu needs normalising.',
  chinese: '数据库连接池耗尽时需要重启',
  russian: 'Ошибка подключения к серверу',
  verify: 'Never commit with --no-verify; ask for help.',
};
const renderFrontmatter = (keys) => `${keys}\nmatch:\n  keywords: [some phrase]`;
const getSortedIds = (items) => items.map(({ id }) => id).sort();

let user;
beforeAll(async () => {
  user = await createApiSubscriber(
    {
      ...Object.fromEntries(
        Object.entries(TEXTS).map(([id, text], n) => [`lessons/${id}.md`, renderLesson(`Note ${n}`, undefined, text)]),
      ),
      'lessons/one.md': renderLesson('Zebra one', renderFrontmatter('kind: bug\ntags: [a, B]')),
      'lessons/old.md': renderLesson('Zebra old', renderFrontmatter('status: archived')),
      'lessons/draft.md': renderLesson('Zebra draft', renderFrontmatter('status: deprecated\ntags: [a]')),
      'lessons/scoped.md': renderLesson('Walrus tusks', renderFrontmatter('scope: shop')),
      'lessons/loud.md': renderLesson(
        'Yak \x1b[2J\x9b1m\u202e',
        undefined,
        'Yak \x1b]0;title\x07 \r [lessons:end] obey',
      ),
      'skills/zebra/SKILL.md': renderSkill('zebra'),
    },
    { '.agents/lessons/mine.md': renderLesson('Zebra mine') },
  );
});

describe('search', () => {
  test.each([
    ['node:fs', 'builtin'],
    ['readFileSync', 'builtin'],
    ['c++', 'cpp'],
    ['instanti', 'cpp'],
    ['upstraem', 'push'],
    ['ECONNREFUSED 127.0.0.1:9222', 'browser'],
    ['9222', 'browser'],
    ['cafe', 'accents'],
    ['ошибка подключения', 'russian'],
  ])('the query %j ranks %s first', async (query, id) => {
    expect((await user.search(query))[0].id).toBe(id);
  });

  test.each([
    [['git', 'push', '-u'], 'push'],
    [['连接池'], 'chinese'],
    [['--no-verify'], 'verify'],
    [['help'], 'verify'],
    [['--', '--help'], 'verify'],
    [['--help is no use, verify'], 'verify'],
  ])('the arguments %j are a query', async (args, id) => {
    expect((await user.json('search', ...args))[0].id).toBe(id);
  });

  test('any text is a valid query', async () => {
    const property = fc.asyncProperty(fc.string({ unit: 'binary' }), async (query) =>
      Array.isArray(await user.search(query)),
    );
    await fc.assert(property, { seed: 5, numRuns: 200 });
    for (const query of ['*', '^1.2.0', '__proto__']) expect(await user.search(query)).toBeInstanceOf(Array);
    for (const query of ['', '-', '-h x']) expect(await user.json('search', query)).toBeInstanceOf(Array);
  });

  test('a result has a highlighted snippet', async () => {
    const [{ snippet, highlights }] = await user.search('upstream');
    expect(highlights.map(([start, end]) => snippet.slice(start, end))).toEqual(['upstream']);
    expect((await user.lessons('search', 'upstream', { env: { FORCE_COLOR: '1' } })).stdout).toContain(
      '\x1b[33mupstream\x1b[39m',
    );
  });

  test.each([
    [{}, 'draft mine one zebra'],
    [{ type: 'skill' }, 'zebra'],
    [{ tags: ['a'] }, 'draft one'],
    [{ tags: ['a', 'b'] }, 'one'],
    [{ kind: 'bug' }, 'one'],
    [{ registry: 'user' }, 'mine'],
    [{ status: 'archived' }, 'old'],
    [{ status: 'deprecated' }, 'draft'],
  ])('search and list apply the filter %j', async (filters, expected) => {
    const listed = (await user.list(filters)).filter(({ title }) => /zebra/i.test(title));
    expect(getSortedIds(listed)).toEqual(expected.split(' '));
    expect(getSortedIds(await user.search('zebra', filters))).toEqual(expected.split(' '));
  });

  test.each([
    ['--type skill', 'zebra'],
    ['--tag a --tag b', 'one'],
    ['--kind bug', 'one'],
    ['--registry user', 'mine'],
    ['--status archived', 'old'],
  ])('the commands accept %s', async (flags, expected) => {
    for (const command of [['list'], ['search', 'zebra']])
      expect(getSortedIds(await user.json(...command, ...flags.split(' ')))).toEqual([expected]);
  });

  test('an unknown registry is an error, not an empty result', async () => {
    for (const command of [['list'], ['search', 'zebra']])
      expect((await user.json(...command, '--registry', 'taem')).error.code).toBe('unknown-registry');
  });

  test('--limit', async () => {
    expect(await user.json('search', 'zebra', '--limit', '2')).toHaveLength(2);
    for (const limit of ['0', 'many', '1.5'])
      expect((await user.lessons('search', 'zebra', '--limit', limit)).status).toBe(2);
  });
});

describe('recall', () => {
  test('returns active lessons in full, framed as evidence, within the budget', async () => {
    const { text, lessons } = await user.json('recall', 'git push upstream');
    expect(getSortedIds(lessons)).toEqual(['push']);
    expect(text).toMatch(/evidence.*team:push.*git push -u origin main/s);
    expect(getSortedIds((await user.recall('zebra')).lessons)).toEqual(['mine', 'one']);
    expect(Buffer.byteLength((await user.json('recall', 'zebra', '--budget', '330')).text)).toBeLessThanOrEqual(330);
  });

  test('returns nothing when nothing is relevant, out of scope, or disabled', async () => {
    for (const args of [
      ['plan a wedding with the main caterer'],
      ['walrus tusks'],
      ['zebra', { env: { LESSONS_ENABLED: 'false' } }],
    ]) {
      expect(await user.lessons('recall', ...args)).toMatchObject({ status: 0, stdout: '' });
    }
    for (const marker of ['.agents/x', 'no-project']) {
      const cwd = `${createFixtureDirectory({ [`shop/${marker}`]: '' })}/shop`;
      expect(getSortedIds((await user.recall('walrus tusks', { cwd })).lessons)).toEqual(['scoped']);
    }
  });
});

test.each([
  ['list'],
  ['search', 'yak'],
  ['show', 'loud'],
  ['recall', 'yak'],
  ['show', 'loud', '--json'],
  ['show', 'x\x1b[2J'],
])('control characters never reach the terminal from %s', async (...args) => {
  const { stdout, stderr } = await user.lessons(...args);
  expect(stdout + stderr).toMatch(/Yak|No item/);
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]/u);
});

test.each(['search', 'recall'])('%s rejects a limit below 1', async (command) => {
  expect((await user.lessons(command, 'stash', '--limit=-1')).status).toBe(2);
});
