import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editBody, editKeys } from '../../src/format/edit-item.ts';
import { readMarkdown } from '../../src/format/frontmatter.ts';
import { serializeItem } from '../../src/format/write-item.ts';

const renderFile = (yaml) => `---\n${yaml}\n---\n# Title\n\n---\nText  \n`;
const readFrontmatter = (text) => readMarkdown(Buffer.from(text)).frontmatter.data;

test.each([
  ['# why\npriority:   5 # low\nv: 1.10', ['priority'], 8, '# why\npriority:   8 # low\nv: 1.10'],
  ['a: "x"\n# end', ['kind'], 'bug', 'a: "x"\nkind: bug\n# end'],
  ['description: >-\n  one\n  two\n\nb: 1', ['description'], 'a: b', "description: 'a: b'\n\nb: 1"],
  ['description:\nb: 1', ['description'], 'x', 'description: x\nb: 1'],
  ['description: Use when: x\npriority: 1', ['priority'], 2, 'description: Use when: x\npriority: 2'],
  ['description: Use when: x\n  or so\nb: 1', ['b'], 2, 'description: Use when: x\n  or so\nb: 2'],
  ['globs: **/*.ts, *.tsx', ['status'], 'archived', 'globs: **/*.ts, *.tsx\nstatus: archived'],
  ['description: Use when: x', ['description'], 'z', 'description: z'],
  ['tags: ["a", b] # c', ['tags'], ['a', 'x, y'], `tags: ["a", 'x, y'] # c`],
  ['tags:\n- "a" # one\n- b\nc: 1', ['tags'], ['a', 'd'], 'tags:\n- "a" # one\n- d\nc: 1'],
  ['tags: a', ['tags'], ['a', 'b'], 'tags: [a, b]'],
  ['a:\n  - 1\nb: 2', ['a'], undefined, 'b: 2'],
  [
    'match:\n    calls:\n      - command: a\nb: 1',
    ['match', 'calls', 0, 'unless'],
    ['-u'],
    'match:\n    calls:\n      - command: a\n        unless: [-u]\nb: 1',
  ],
  ['match:\n  keywords: [a]\nb: 1', ['match'], { tools: ['x'] }, 'match:\n  tools: [x]\nb: 1'],
  ['{"a": 1, "b": 2}', ['c'], 'x', '{"a": 1, "b": 2, "c":"x"}'],
  ['{"a": 1, "b": 2}', ['a'], undefined, '{"b": 2}'],
])('changes only the edited key in %j', (before, path, value, after) => {
  for (const encode of [(text) => text, (text) => `\ufeff\n${text}`.replaceAll('\n', '\r\n')]) {
    expect(editKeys(encode(renderFile(before)), [[path, value]])).toBe(encode(renderFile(after)));
  }
});

test.each(['# Plain\n', '\ufeff# Plain\r\n'])('adds and removes the frontmatter of %j', (text) => {
  const marked = editKeys(text, [[['status'], 'archived']]);
  expect(readFrontmatter(marked)).toEqual({ status: 'archived' });
  expect(editKeys(marked, [[['status'], undefined]])).toBe(text);
});

test('a new body uses the line endings of its file', () => {
  expect(editBody('---\r\na: 1\r\n---\r\nold\r\n', () => 'new\nmore\n')).toBe('---\r\na: 1\r\n---\r\nnew\r\nmore\r\n');
});

test('any text is read back as it was written or edited in', () => {
  const unit = fc.constantFrom(
    '---',
    '\n',
    ': ',
    ' #',
    "'",
    '"',
    '\\',
    'no',
    '1.10',
    '- ',
    '[',
    ',',
    '*',
    'é',
    ' ',
    '\t',
    '&a',
    '|',
  );
  const text = fc.string({ unit, maxLength: 6 });
  const checkRoundTrip = (description, tags) => {
    expect(readFrontmatter(serializeItem({ description, tags }, 'Body'))).toEqual({ description, tags });
    const edited = editKeys(renderFile('description: x\ntags: [y]'), [
      [['description'], description],
      [['tags'], tags],
    ]);
    expect(readFrontmatter(edited)).toEqual({ description, tags });
  };
  fc.assert(fc.property(text, fc.array(text, { maxLength: 3 }), checkRoundTrip), {
    seed: 6,
    numRuns: Number(process.env.FUZZ_RUNS ?? 300),
  });
});
