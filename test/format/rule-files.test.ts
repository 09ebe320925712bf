import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { readItem } from '../../src/format/read-item.ts';
import { runExamples } from '../../src/match/examples.ts';

const readRule = (head) =>
  readItem({ type: 'lesson', id: 'rule', main: 'rule.md' }, Buffer.from(`---\n${head}\n---\nText.\n`));
const listFired = async (head, examples) =>
  (await runExamples(readRule(head).item, { fires: examples }))
    .filter(({ passed }) => passed)
    .map(({ example }) => example);
const listFiredPaths = async (head, paths) =>
  (
    await listFired(
      head,
      paths.map((path) => ({ path })),
    )
  ).map(({ path }) => path);
const formatHookify = (event, conditions) =>
  `event: ${event}\naction: block\nconditions:\n${conditions.map(([field, operator, pattern]) => `  - field: ${field}\n    operator: ${operator}\n    pattern: ${pattern}`).join('\n')}`;

describe('paths and applyTo', () => {
  test.each([
    ['paths: src/**/*.{ts,tsx}, lib/*.py', ['src/a/b.tsx', 'lib/a.py'], ['b.ts', 'src/a.js']],
    ['paths:\n  - **/*.ts\n  - "!**/*.test.ts"', ['a/b.ts'], ['a/b.test.ts']],
    ['paths: [src/api, /notes.md]', ['src/api/a/b.ts', 'notes.md'], ['src/apis/b.ts', 'docs/notes.md']],
    ['paths: ["app/(auth)/**", "app/[id]/*.ts"]', ['app/(auth)/a.ts', 'app/[id]/a.ts'], ['app/auth/a.ts']],
    ["applyTo: '**.json, docs/**'", ['a/b.json', 'docs/a/b'], ['a.ts']],
  ])('%s', async (head, matching, others) => {
    expect(readRule(head).problems).toEqual([]);
    expect(await listFiredPaths(head, [...matching, ...others])).toEqual(matching);
  });

  test('only a universal glob is `always`, and `match` takes precedence', () => {
    const heads = ["applyTo: '**'", 'paths: []', "applyTo: '**'\nmatch: {keywords: [deploy]}"];
    expect(heads.map((head) => readRule(head).item.match)).toEqual([{ always: true }, {}, { keywords: ['deploy'] }]);
  });

  test('a file without `paths` or `match` is `always` only if its registry has it in .claude/rules', () => {
    const getMatch = (location, text = 'Text.') =>
      readItem({ type: 'lesson', id: 'a', ...location }, Buffer.from(text)).item.match;
    const main = '.claude/rules/a.md';
    expect(getMatch({ main })).toEqual({ always: true });
    expect(getMatch({ main: '/installed/a.md', sourcePath: main })).toEqual({ always: true });
    expect(getMatch({ main: 'lessons/a.md' })).toEqual({});
    expect(getMatch({ main }, '---\nmatch: {keywords: [deploy]}\n---\nText.')).toEqual({ keywords: ['deploy'] });
  });

  test('a list and a comma-separated string give the same triggers', () => {
    const glob = fc
      .array(fc.constantFrom('src', '**', '*.{a,b}', '*.ts', '(x)'), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.join('/'));
    const property = fc.property(
      fc.constantFrom('paths', 'applyTo'),
      fc.array(glob, { minLength: 1, maxLength: 4 }),
      (key, globs) => {
        const { item, problems } = readRule(`${key}: ${JSON.stringify(globs)}`);
        expect([problems, Object.keys(item.match).length]).toEqual([[], 1]);
        expect(readRule(`${key}: "${globs.join(', ')}"`).item.match).toEqual(item.match);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe('hookify', () => {
  test.each([
    ['[rR]m\\s+-rf', 'RM -rf x'],
    ['"rm\\s+-rf"', 'rm  -rf x'],
    ['\\Aecho a: b{,2}\\Z', 'echo a: bb'],
    ['echo [] ]x', 'echo ]x'],
  ])('the pattern %s is not read as YAML', async (pattern, command) => {
    expect(await listFired(`event: bash\npattern: ${pattern}`, [command, 'ls'])).toEqual([command]);
  });

  test('maps its action and state, and keeps the keys of a lesson', () => {
    expect(
      readRule('name: no-rm\nenabled: false\nevent: bash\npattern: rm\naction: block\nscope: shop').item,
    ).toMatchObject({
      title: 'no-rm',
      status: 'archived',
      action: 'block',
      scope: ['shop'],
    });
    expect(readRule('event: prompt\npattern: deploy\naction: warn').item).toMatchObject({
      action: 'advise',
      match: { patterns: ['/deploy/i'] },
    });
  });

  test.each([
    [formatHookify('stop', [['transcript', 'not_contains', 'npm test']]), /stop/],
    [
      formatHookify('file', [
        ['file_path', 'contains', 'a'],
        ['old_text', 'contains', 'b'],
      ]),
      /old_text/,
    ],
    [formatHookify('bash', [['file_path', 'contains', 'a']]), /No event/],
    [formatHookify('bash', [['command', 'like', 'a']]), /operator/],
    [formatHookify('bash', Array(51).fill(['command', 'contains', 'a'])), /over 50/],
    ['event: bash\npattern: a++', /not a valid/],
    ['event: bash\npattern: |\n  rm', /one line/],
    ['event: bash\npattern: rm\ntool_matcher: Read', /tool_matcher/],
  ])('a rule without an equivalent is an error and has no trigger (%#)', (head, cause) => {
    const { item, problems } = readRule(head);
    expect(item.match).toEqual({});
    expect(problems).toMatchObject([
      { rule: 'invalid-condition', severity: 'error', message: expect.stringMatching(cause) },
    ]);
  });

  test('converted conditions hold exactly when the original ones do', async () => {
    const operators = {
      regex_match: (text, pattern) => new RegExp(pattern, 'i').test(text),
      contains: (text, pattern) => text.includes(pattern),
      not_contains: (text, pattern) => !text.includes(pattern),
      equals: (text, pattern) => text === pattern,
      starts_with: (text, pattern) => text.startsWith(pattern),
      ends_with: (text, pattern) => text.endsWith(pattern),
    };
    const word = fc.constantFrom('a', 'b', 'a.b', 'ab', 'a|b', '^a', 'b$');
    const text = fc.constantFrom('a', 'b', 'ab', 'a.b', 'b/a', 'A', 'ba.B');
    const createConditions = (...fields) =>
      fc.array(fc.tuple(fc.constantFrom(...fields), fc.constantFrom(...Object.keys(operators)), word), {
        minLength: 1,
        maxLength: 3,
      });
    const content = fc.constantFrom('a', 'b', '// ab', 'b\na', '/* a.b */');
    const rules = fc.oneof(
      fc.tuple(fc.constant('bash'), createConditions('command'), fc.record({ command: text })),
      fc.tuple(fc.constant('file'), createConditions('file_path', 'new_text'), fc.record({ path: text, content })),
    );
    const property = fc.asyncProperty(rules, async ([event, conditions, example]) => {
      const inputs = { command: example.command, file_path: example.path, new_text: example.content };
      const expected = conditions.every(([field, operator, pattern]) => operators[operator](inputs[field], pattern));
      expect((await listFired(formatHookify(event, conditions), [example])).length > 0).toBe(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('discovery', () => {
  const PATH_RULE = '---\npaths: src/**\n---\nText.';
  const CONVENTIONS = {
    '.claude/rules/git/general.md': PATH_RULE,
    '.claude/hookify.no-rm.local.md': '---\nevent: bash\npattern: rm\n---\nText.',
    '.github/instructions/style.instructions.md': "---\napplyTo: '**'\n---\nText.",
    'packages/a/.claude/rules/nested.md': PATH_RULE,
  };
  async function listPublishedIds(files) {
    const snapshot = {
      commit: null,
      location: 'repository',
      files: new Map(Object.keys(files).map((path) => [path, { kind: 'file', executable: false, version: '' }])),
      read: async (path) => Buffer.from(files[path]),
    };
    return (await discoverItems(snapshot)).published.map(({ id }) => id);
  }

  test("a repository's own conventions are published only if it has nothing else", async () => {
    expect(await listPublishedIds(CONVENTIONS)).toEqual(['git/general', 'no-rm', 'style']);
    expect(await listPublishedIds({ '.github/instructions/manual.instructions.md': 'Text.' })).toEqual(['manual']);
    expect(await listPublishedIds({ ...CONVENTIONS, 'lessons/a.md': 'Text.' })).toEqual(['a']);
    expect(await listPublishedIds({ ...CONVENTIONS, 'rules/b.md': PATH_RULE })).toEqual(['b']);
    expect(await listPublishedIds({ ...CONVENTIONS, 'rules/b.md': PATH_RULE, 'skills/c/SKILL.md': 'Text.' })).toEqual([
      'c',
    ]);
  });
});
