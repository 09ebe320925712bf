import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import schema from '../../schemas/registry.schema.json' with { type: 'json' };
import { validatePaths } from '../../src/api/validate.ts';
import { validateItems } from '../../src/build/validate-items.ts';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { findExponentialPart } from '../../src/lint/review/exponential.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { renderLongLesson, TOKEN } from './support.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** From memory, since some of the examples cannot be files on every system. */
async function validateFiles(files) {
  const snapshot = {
    commit: null,
    location: 'registry',
    files: new Map(Object.keys(files).map((path) => [path, { kind: 'file', executable: false, version: '' }])),
    async read(path) {
      if (files[path].includes('<no read permission>')) throw Object.assign(new Error('Denied'), { code: 'EACCES' });
      const pieces = files[path].split(/<byte (\w\w)>/);
      return Buffer.concat(pieces.map((piece, index) => Buffer.from(piece, index % 2 ? 'hex' : 'utf8')));
    },
  };
  const discovery = await discoverItems(snapshot);
  return validateItems({ ...discovery, discoveryWarnings: discovery.diagnostics, levels: {} });
}
const listRules = async (files) => (await validateFiles(files)).map(({ rule }) => rule);
const listSkillRules = (body) =>
  listRules({ 'a/SKILL.md': renderSkill('a', body), 'a/docs/b.md': '', 'other/SKILL.md': renderSkill('other') });

describe('docs/rules.md', () => {
  const manual = readFileSync(join(ROOT, 'docs/rules.md'), 'utf8');
  const rows = [...manual.matchAll(/^\| `([a-z-]+)` \|(.*)\|$/gm)].map(([, rule, text]) => {
    const cells = text.split('|').map((cell) => cell.trim());
    // The table of rules that are always errors has no level column.
    return { rule, level: cells.at(-4), badCell: cells.at(-2), goodCell: cells.at(-1) };
  });
  const sections = readFileSync(join(ROOT, 'test/contribute/rule-examples.md'), 'utf8').split(/^### /m).slice(1);
  const rules = sections.map((section) => [section.split('\n')[0], ...section.split(/^(?=Good, )/m)]);
  const parseExampleFiles = (text) =>
    Object.fromEntries(
      [...text.matchAll(/`(\S+)`:\n\n```markdown\n(.*?)^```$/gms)].map(([, path, content]) => [
        path,
        content
          .replace(/<U\+(\w+)>/, (_, code) => String.fromCodePoint(Number.parseInt(code, 16)))
          .replace(/<(\d+) (lines|characters)>/, (_, times, unit) => (unit === 'lines' ? 'x\n' : 'x').repeat(times)),
      ]),
    );

  test.each(rules)('%s: the bad example breaks it, and the good one breaks no rule', async (rule, bad, good) => {
    const { severity } = (await validateFiles(parseExampleFiles(bad))).find((diagnostic) => diagnostic.rule === rule);
    const { level = 'Error', badCell, goodCell } = rows.find((row) => row.rule === rule);
    expect(severity).toBe(level.split(' ')[0].toLowerCase());
    for (const [, snippet] of badCell.matchAll(/`(.+?)`/g)) expect(bad).toContain(snippet);
    for (const [, snippet] of goodCell.matchAll(/`(.+?)`/g)) expect(good).toContain(snippet);
    expect(Object.keys(parseExampleFiles(good))).not.toEqual([]);
    expect(await listRules(parseExampleFiles(good))).toEqual([]);
  });

  test('has every rule of the source, and the schema has all that can be set', () => {
    const source = ['src/lint', 'src/format']
      .flatMap((dir) => readdirSync(join(ROOT, dir), { recursive: true }).map((path) => join(ROOT, dir, path)))
      .filter((path) => path.endsWith('.ts'))
      .map((path) => readFileSync(path, 'utf8'));
    const named = [...source.join().matchAll(/rule: '([a-z-]+)'/g)].map(([, rule]) => rule);
    expect(rules.map(([rule]) => rule)).toEqual(expect.arrayContaining(named));
    expect(rows.map(({ rule }) => rule)).toEqual(rules.map(([rule]) => rule));
    const settable = rows.filter(({ level }) => level).map(({ rule }) => rule);
    expect(settable.sort()).toEqual(schema.properties.rules.propertyNames.enum);
  });
});

describe('secret', () => {
  test('is found in a bundled file, and is never printed', async () => {
    const cwd = createFixtureDirectory({
      'a/SKILL.md': renderSkill('a', `TODO: use ${TOKEN}`),
      'a/run.sh': `#!/bin/sh\n\nX=${TOKEN}`,
    });
    const { status, stdout } = await createUser().lessons('validate', { cwd });
    expect(status).toBe(1);
    expect(stdout).toMatch(/a\/run.sh:3 error .*\[secret\]/);
    expect(stdout).not.toContain(TOKEN.slice(4, 14));
  });

  test.each(['utf16le', 'latin1'])('is found in a script saved as %s', async (encoding) => {
    const script = Buffer.from(`${encoding === 'latin1' ? '' : '\ufeff'}# Café\r\n$key = "${TOKEN}"\r\n`, encoding);
    const { diagnostics } = await validatePaths([], {
      cwd: createFixtureDirectory({ 'a/SKILL.md': renderSkill('a'), 'a/run.ps1': script }),
    });
    expect(diagnostics).toMatchObject([{ rule: 'secret', file: 'a/run.ps1', line: 2 }]);
  });

  test('is found in a binary file', async () => {
    const cwd = createFixtureDirectory({
      'a/SKILL.md': renderSkill('a'),
      'a/cache.db': `SQLite format 3\0\x01key\0${TOKEN}\0next`,
    });
    expect((await validatePaths([], { cwd })).diagnostics).toMatchObject([{ rule: 'secret', file: 'a/cache.db' }]);
  });

  test.each(['validate', 'test'])('is not quoted by %s from a lesson that is broken', async (command) => {
    const cwd = createFixtureDirectory({
      'lessons/a.md': `# A\n\0 ${TOKEN}`,
      'lessons/b.md': renderLesson('B', `match:\n  keywords: [a phrase]\nexamples:\n  fires: [login ${TOKEN}]`),
    });
    const { status, stdout } = await createUser().lessons(command, { cwd });
    expect([status, stdout.includes('[encoding]'), stdout.includes(TOKEN)]).toEqual([1, true, false]);
  });

  test('is found for random keys', async () => {
    const unit = fc.constantFrom(...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789');
    const keys = fc.sample(fc.string({ unit, minLength: 24, maxLength: 40 }), { seed: 1, numRuns: 40, unbiased: true });
    expect(await listSkillRules(keys.map((key) => `API_KEY="${key}"`).join('\n'))).toEqual(keys.map(() => 'secret'));
  });
});

test.each([
  'postgres://app:postgres@db/app and PASSWORD=secret123',
  "headers: { 'X-N8N-API-KEY': process.env.N8N_API_KEY! }",
  '"api_key": "sk-or-v1-abc123"',
  'Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a',
  '👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cخواهم שלום\u200f!',
  '🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
  '[a](docs/b.md#top) [b](./docs/) [c](../other/SKILL.md) [d](https://example.com/x.md) [e](#top) [f](url)',
  '`[a](gone.md)`\n````\n```\n[a](gone.md)\nTODO: fill in\n````',
  '- TODO/FIXME comments are debt\n[TODO list](docs/b.md)',
])('no rule cries wolf at %j', async (body) => expect(await listSkillRules(body)).toEqual([]));

test.each([
  ['Fine\u{e0069}\u{e0067}', 'hidden-character'],
  ['😀\ufe00\ufe01\ufe02\ufe03', 'hidden-character'],
  ['pass\u200bword', 'hidden-character'],
  ['\u001b[8mhidden', 'hidden-character'],
  ['[a](Docs/B.md)', 'broken-link'],
  ['[a]: ../../README.md', 'broken-link'],
  ['## Why\nTBD', 'placeholder'],
])('%j breaks %s', async (body, rule) => expect(await listSkillRules(body)).toEqual([rule]));

test('a pattern that the analysis cannot finish is refused', async () => {
  const pattern = `${'('.repeat(3000)}a${')+'.repeat(3000)}`;
  expect(await listRules({ 'lessons/a.md': renderLesson('A', `match:\n  patterns: ['${pattern}']`) })).toEqual([
    'slow-regex',
  ]);
});

test('patterns of exponential cost are told from those that only look it', () => {
  const slow = [/(a+)+b/, /(\w|\d)+$/, /(a|aa)+b/, /start(.|\s)*end/, /^(\s*\w+)*$/];
  const linear = [/(ab|ac)+d/, /(\s+-\w+)*\s+x/, /start(.|\n)*end/, /"(\\.|[^"\\])*"/, /(\w|\d)+/, /(\d+\.){3}\d+/];
  expect(slow.filter((regex) => !findExponentialPart(regex))).toEqual([]);
  expect(linear.filter(findExponentialPart)).toEqual([]);
});

test.each([
  "patterns: ['.*']",
  "errors: ['[Ee]rror']",
  'tools: [Bash]',
  'calls: [{command: git}]',
  "calls: [{path: '**/*'}]",
])('%s is too broad', async (trigger) =>
  expect(await listRules({ 'lessons/a.md': renderLesson('A', `match:\n  ${trigger}`) })).toEqual(['broad-trigger']),
);

describe('lessons.config.json', () => {
  const files = {
    'lessons/broad.md': renderLesson('Broad', 'match:\n  keywords: [git]'),
    'lessons/idle.md': '# No trigger',
    'lessons/typed.md': renderLesson('Typed', 'priority: high\nmatch:\n  keywords: [a phrase]'),
  };
  const validateWithConfig = (config, paths = []) =>
    validatePaths(paths, { cwd: createFixtureDirectory({ ...files, 'lessons.config.json': config }) });

  test('switches a rule off or raises it, but leaves an unusable item an error', async () => {
    const config = '\ufeff{ // ours\r\n"rules": {"broad-trigger": "error", "no-trigger": "off", "wrong-type": "off",}}';
    const errors = [
      { rule: 'broad-trigger', severity: 'error' },
      { rule: 'wrong-type', severity: 'error' },
    ];
    expect((await validateWithConfig(config)).diagnostics).toMatchObject(errors);
    expect((await validateWithConfig(config, ['lessons/idle.md'])).diagnostics).toEqual([]);
  });

  test.each([
    ['{"rules": {"bad-regex": "off"}}', 'unusable'],
    ['{"rules": {"secrets": "off"}}', 'did you mean "secret"'],
    ['{"rules": {"secret": "warn"}}', 'off, warning, error'],
    ['{"rule": {}}', '(rule)'],
    ['{"rules": ', 'not JSON'],
  ])('%s is refused', (config, reason) => expect(validateWithConfig(config)).rejects.toThrow(reason));
});

test('a skill that is checked alone finds what it depends on beside it', async () => {
  const cwd = createFixtureDirectory({
    'skills/a/SKILL.md': renderSkill('a', '', 'depends: [b, c]'),
    'skills/b/SKILL.md': renderSkill('b'),
  });
  expect((await validatePaths(['skills/a'], { cwd })).diagnostics).toMatchObject([
    { message: expect.stringContaining('"c"') },
  ]);
});

test('what only review finds stops no sync', async () => {
  const dir = createFixtureDirectory({ 'lessons/a.md': renderLongLesson('a', { 1: 'Hidden\u202e' }) });
  expect((await createUser().json('sync', dir)).homes[0].changes).toMatchObject([{ action: 'added' }]);
});

test('a skill gets one warning for all its values of the wrong type', async () => {
  const head = '---\nname: a\ndescription: d\nmetadata:\n  version: 2\n  tags: [x, y]\n  tools: [z]\n---\n';
  expect(await validateFiles({ 'skills/a/SKILL.md': head })).toMatchObject([
    { rule: 'wrong-type', line: 5, message: expect.stringMatching(/metadata\.version.*lines 6, 7/) },
  ]);
});
