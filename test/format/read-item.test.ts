import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkItem } from '../../src/lint/check-item.ts';
import { createTempDirectory } from '../support/files.ts';

function checkFile(content, main = 'lessons/a.md') {
  const type = main.endsWith('SKILL.md') ? 'skill' : 'lesson';
  const checked = checkItem({ type, id: 'a', main, files: [] }, Buffer.from(content));
  return { ...checked, found: checked.diagnostics.map(({ severity, rule, line }) => `${severity} ${rule} ${line}`) };
}
const checkFrontmatter = (yaml, main = undefined) => checkFile(`---\n${yaml}\n---\n# Title\n`, main);
const SKILL = 'skills/a/SKILL.md';
const RULE = 'rules/a.mdc';
const TRIGGER = 'match:\n  keywords: [x y]';
const CLEAN = '---\ndescription: Café\ntags: [a, b]\npriority: 9\nmatch:\n  keywords: [git]\n---\n# Title\n\nBody\n';

describe('a file as people save it reads as the clean one', () => {
  test('the clean one', () => {
    expect(checkFile(CLEAN)).toMatchObject({ body: '# Title\n\nBody\n', diagnostics: [] });
    expect(checkFile(CLEAN).item).toEqual({
      ...{ id: 'a', type: 'lesson', title: 'Title', description: 'Café', tags: ['a', 'b'], status: 'active' },
      ...{ priority: 9, confidence: 1, action: 'advise', scope: [], match: { keywords: ['git'] } },
    });
  });

  test.each([
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR alone', CLEAN.replaceAll('\n', '\r')],
    ['blank lines first', `\n  \n${CLEAN}`],
    ['spaces after the fences', CLEAN.replaceAll('---\n', '--- \t\n')],
    ['no-break spaces', CLEAN.replace(/^---.*^---/ms, (yaml) => yaml.replaceAll(' ', '\xa0'))],
    ['a list over lines, not indented', CLEAN.replace('[a, b]', '[\na,\nb\n]').replace('[git]', '[\n  git\n  ]')],
    ['longer fences', CLEAN.replaceAll('---\n', '----\n')],
    ['a language after the fence', CLEAN.replace('---', '---yaml')],
    ['a folded description', CLEAN.replace('Café', '>-\n  Café')],
    ['a number in quotes', CLEAN.replace('9', '"9"')],
    ['one keyword without brackets', CLEAN.replace('[git]', 'git')],
    ['tags with commas', CLEAN.replace('[a, b]', 'a, b')],
    ['empty keys', CLEAN.replace('priority', 'kind:\nscope: ""\npriority')],
    ['a status in capitals', CLEAN.replace('priority', 'status: Published\npriority')],
    [
      'JSON',
      '---\n{"description": "Café", "tags": ["a", "b"],\n "priority": 9, "match": {"keywords": ["git"]}}\n---\n# Title\n\nBody\n',
    ],
  ])('%s', (_, text) => {
    const { item, body, diagnostics } = checkFile(text);
    expect({ item, body, diagnostics }).toEqual({
      item: checkFile(CLEAN).item,
      body: checkFile(CLEAN).body,
      diagnostics: [],
    });
  });
});

describe('values are read as meant', () => {
  test('numbers keep their spelling, and unknown keys are kept at any depth', () => {
    const { item, frontmatter, found } = checkFrontmatter(
      'version: 1.10\nextra: {a: [1, {b: c}]}\nmatch:\n  keywords: [404, 010, 1e3, no]\n  mine: 1',
    );
    expect(item.match).toEqual({ keywords: ['404', '010', '1e3', 'no'] });
    expect(frontmatter.data).toMatchObject({ version: '1.10', extra: { a: [1, { b: 'c' }] }, match: { mine: 1 } });
    expect(found).toEqual([]);
  });

  test('--- inside a value or the body', () => {
    const { item, body } = checkFile(`---\ndescription: |\n  a --- b\n  ---\n${TRIGGER}\n---\none\n---\ntwo\n`);
    expect([item.description, body]).toEqual(['a --- b\n---', 'one\n---\ntwo\n']);
  });

  test('one rule or example without a list around it', () => {
    const { item, examples } = checkFrontmatter(
      'match:\n  calls: {command: git stash, unless: -u}\nexamples:\n  fires: {prompt: hi}',
    );
    expect(item.match.calls).toEqual([{ command: 'git stash', unless: ['-u'] }]);
    expect(examples).toEqual({ fires: [{ prompt: 'hi' }] });
  });

  test('an empty keyword or pattern is no trigger', () => {
    expect(checkFrontmatter('match:\n  keywords: ["", " "]\n  patterns: [""]').item.match).toEqual({});
  });

  test('a comment in a code block is not the title', () => {
    expect(checkFile('#\xa0Real\n').item.title).toBe('Real');
    expect(checkFile('```sh\n# a comment\n```\n# Real\n').item.title).toBe('Real');
  });

  test('only the top-level `tags` is split at commas', () => {
    expect(checkFrontmatter('name: a\ndescription: d\nmetadata:\n  tags: a, b', SKILL).found).toEqual([]);
  });

  test.each([
    ['description', 'Use when: x'],
    ['description', 'Ends with:'],
    ['description', '`git` is first'],
    ['description', '@team first'],
    ['description', '"Quoted" and more'],
    ['description', '!important first'],
    ['argument-hint', '[a] [b]'],
  ])('%s: %s is that text, with a warning', (key, value) => {
    const { frontmatter, found } = checkFrontmatter(`${key}: ${value}\n${TRIGGER}`);
    expect([frontmatter.data[key], found]).toEqual([value, ['warning loose-yaml 2']]);
  });

  test('the colon may be on a later line of the value', () => {
    expect(checkFrontmatter(`description: Use it\n  when asked. Triggers: a\n${TRIGGER}`).item.description).toBe(
      'Use it when asked. Triggers: a',
    );
  });

  test('an unquoted value may span lines, and later lines keep their numbers', () => {
    const { item, found } = checkFrontmatter(`description: Use when: x\n  and also y\npriority: 99\n${TRIGGER}`);
    expect(item).toMatchObject({ description: 'Use when: x and also y', priority: 10 });
    expect(found.sort()).toEqual(['warning loose-yaml 2', 'warning out-of-range 4']);
  });
});

describe('Cursor rules', () => {
  test.each([
    '**/*.ts, *.tsx',
    '**/*.ts,*.tsx',
    '["**/*.ts", "*.tsx"]',
    '[**/*.ts, *.tsx]',
    '"**/*.ts, *.tsx"',
    '\n  - **/*.ts\n  - *.tsx',
  ])('globs: %j', (globs) => {
    const { item, found } = checkFrontmatter(`description: d\nglobs: ${globs}\nalwaysApply: false`, RULE);
    expect([item.match, found]).toEqual([
      { keywords: ['typescript'], calls: [{ path: '**/*.ts' }, { path: '*.tsx' }] },
      [],
    ]);
  });

  test('braces keep their commas, a glob for all files is no trigger, and alwaysApply is always', () => {
    expect(checkFrontmatter('globs: **/*.{py,rs}, **/*', RULE).item.match).toEqual({
      keywords: ['python', 'rust'],
      calls: [{ path: '**/*.{py,rs}' }],
    });
    expect(checkFrontmatter('description:\nglobs:\nalwaysApply: true', RULE)).toMatchObject({
      item: { match: { always: true } },
      found: [],
    });
  });
});

describe('errors', () => {
  test.each([
    ['an unclosed list', 'description: [a, b', /^error frontmatter/],
    ['an unclosed list above other keys', 'tags: [a, b\npriority: 1\nkind: bug', /^error frontmatter 2/],
    ['an unclosed quote', 'description: "abc', /^error frontmatter/],
    ['a key twice', 'priority: 1\npriority: 2', /^error frontmatter 3/],
    ['tabs', 'match:\n\tkeywords: [a]', /^error frontmatter 3/],
    ['keys indented under a value', 'description: a\n  match:\n    keywords: [b]', /^error frontmatter 3/],
    ['a fault that quoting cannot mend', 'title\n  globs: x', /^error frontmatter/],
    ['no keys', 'just words', /^error frontmatter 2/],
    ['a word for a number', `${TRIGGER}\npriority: high`, /^error wrong-type 4/],
    ['a boolean for a number', `${TRIGGER}\npriority: true`, /^error wrong-type 4/],
    ['a mapping for a keyword', 'match:\n  keywords:\n    - ok\n    - error: failed', /^error wrong-type 5/],
    ['a bad regex', "match:\n  errors:\n    - ok\n    - '(open'", /^error bad-regex 5/],
    ['a bad regex in unless', "match:\n  calls:\n    - path: '*.ts'\n      unless: ['[']", /^error bad-regex 5/],
    [
      'a slip in a denying rule',
      'action: block\nmatch:\n  calls:\n    - tool: shell\n      comand: rm',
      /^error unknown-key 6/,
    ],
    ['deep nesting', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /^error frontmatter/],
    ['a huge head', `a: ${'x'.repeat(70_000)}`, /^error too-large 1/],
    ['endless blank lines', `${'\n'.repeat(60_000)}a: 1`, /^error too-large 1/],
  ])('%s', (_, yaml, expected) => {
    expect(checkFrontmatter(yaml).found).toEqual([expect.stringMatching(expected)]);
  });

  test.each(['"\\bgit\\b"', '"\\s+git"'])('%s says to use single quotes', (pattern) => {
    expect(checkFrontmatter(`match:\n  patterns: [${pattern}]`).diagnostics).toMatchObject([
      { severity: 'error', line: 3, text: `patterns: [${pattern}]`, remedy: expect.stringContaining('single quotes') },
    ]);
  });

  test('text in another encoding is named, with its line', () => {
    expect(checkFile(Buffer.from(CLEAN, 'latin1')).found).toEqual(['error encoding 2']);
    expect(checkFile(Buffer.from(`\ufeff${CLEAN}`, 'utf16le')).found).toEqual(['error encoding 1']);
  });

  test('frontmatter that is never closed', () => {
    expect(checkFile('\n---\ndescription: x\n# Title\n').found).toEqual(['error frontmatter 2']);
  });

  test.each(['---js', '---javascript', '--- JS', '---coffee', '---\na: !!js/function'])('%j never runs', (opening) => {
    const mark = join(createTempDirectory(), 'ran');
    const { found } = checkFile(`${opening}\n  (require('fs').writeFileSync(${JSON.stringify(mark)}, ''))\n---\n`);
    expect(found).toEqual([expect.stringMatching(/^error frontmatter/)]);
    expect(existsSync(mark)).toBe(false);
  });

  test('nested aliases are never expanded', () => {
    const levels = Array.from(
      { length: 12 },
      (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`).join(', ')}]`,
    );
    expect(checkFrontmatter(['k0: &k0 [x]', ...levels].join('\n')).diagnostics).toMatchObject([
      { severity: 'error', message: expect.stringContaining('alias') },
    ]);
  });

  test('every problem of a file is reported at once', () => {
    const { found } = checkFrontmatter("priority: high\nkind: pitfal\nmatch:\n  patterns: ['(']\n  keyword: [a]");
    expect(found.sort()).toEqual([
      'error bad-regex 5',
      'error wrong-type 2',
      'warning near-miss-key 6',
      'warning unknown-value 3',
    ]);
  });
});

describe('warnings', () => {
  test.each([
    ['match:\n  keyword: [a]\n  errors: [b]', 'did you mean `keywords`?'],
    [`${TRIGGER}\nkeywords: [a]`, 'did you mean `keywords` under `match`?'],
    [`${TRIGGER}\n  priority: 3`, 'did you mean `priority` at the top level?'],
    [`${TRIGGER}\npriorty: 3`, 'did you mean `priority`?'],
    [`${TRIGGER}\naction: blok`, 'Did you mean `block`?'],
    [`${TRIGGER}\nstatus: draft`, 'never fires'],
    [`${TRIGGER}\naction: pause`, 'Only a `calls` rule can pause'],
    [`${TRIGGER}\ndescription: see issue #12 for more`, 'comment'],
    ['match:\n  keywords: git, stash', 'one keyword'],
    ['description: no trigger', 'never fires'],
  ])('%j', (yaml, text) => {
    const { diagnostics } = checkFrontmatter(yaml);
    expect(diagnostics).toMatchObject([{ severity: 'warning' }]);
    expect(diagnostics[0].message + diagnostics[0].remedy).toContain(text);
  });

  test.each([
    ['name: a', 'missing-key'],
    [`name: a\ndescription: ${'x'.repeat(1025)}`, 'too-long'],
    ['name: b\ndescription: d', 'name-mismatch'],
    ['name: a\ndescription: d\nmetadata:\n  version: 2', 'wrong-type'],
    ['name: a\ndescription: d\nmetadata:\n  tags: [x, y]', 'wrong-type'],
  ])('a skill with %j', (yaml, rule) => {
    expect(checkFrontmatter(yaml, SKILL).diagnostics).toMatchObject([{ severity: 'warning', rule }]);
  });

  test("a skill's keys are not validated against a lesson's types", () => {
    expect(checkFrontmatter('name: a\ndescription: d\npriority: CRITICAL\nmatch: 3', SKILL).found).toEqual([]);
  });
});

test('any frontmatter gives a well-formed item or an error, and never throws', () => {
  const key = fc.constantFrom(
    ...'title description kind tags priority confidence status action scope match keywords patterns calls unless command regex always examples fires name depends metadata globs __proto__ constructor'.split(
      ' ',
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 0 }),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 4 }),
    ),
  }));
  const scraps = fc.array(
    fc.oneof(key, fc.constantFrom(...': |: |\n|\n  |\n  - |[|]|{|}|"|\'|*a|&a |#|!|>|, |? |\t|---'.split('|'))),
    { maxLength: 30 },
  );
  const yaml = fc.oneof(
    fc.dictionary(key, value).map(JSON.stringify),
    scraps.map((parts) => parts.join('')),
  );
  fc.assert(
    fc.property(yaml, fc.constantFrom('lessons/a.md', SKILL, RULE), (text, main) => {
      const { item, diagnostics } = checkFrontmatter(text, main);
      for (const { line } of diagnostics) expect(line).toBeGreaterThanOrEqual(1);
      if (diagnostics.some(({ severity }) => severity === 'error')) return;
      for (const entry of [item.title, item.description, item.status, ...item.tags, ...(item.match.keywords ?? [])])
        expect(entry).toBeTypeOf('string');
      expect(item.priority >= 1 && item.priority <= 10 && item.confidence >= 0 && item.confidence <= 1).toBe(true);
    }),
    { seed: 2, numRuns: Number(process.env.FUZZ_RUNS ?? 600) },
  );
});

test.each(readdirSync('schemas').filter((name) => name.endsWith('.json')))(
  '%s compiles, and describes each field',
  (name) => {
    const undescribed = [];
    const schema = JSON.parse(readFileSync(join('schemas', name), 'utf8'), (key, value) => {
      if (key === 'properties') undescribed.push(...Object.keys(value).filter((field) => !value[field].description));
      return value;
    });
    expect(undescribed).toEqual([]);
    expect(new Ajv({ allowUnionTypes: true }).compile(schema)([])).toBe(false);
  },
);
