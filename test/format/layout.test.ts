import { expect, test } from 'vitest';
import { resolveId } from '../../src/format/ids.ts';
import { getPathError } from '../../src/format/safe-path.ts';
import { findItemsInPaths } from '../support/discovery.ts';

const describeItems = (paths, location = 'notes') =>
  findItemsInPaths(paths, location).map(({ type, id, files }) => `${type} ${id}: ${files.map(({ path }) => path)}`);

test('registry/ is the whole registry where it has items', () => {
  const paths = [
    'registry/lessons/git/a.md',
    'registry/lessons/README.md',
    'registry/lessons/readme-tips.md',
    'registry/skills/s/SKILL.md',
  ];
  expect(describeItems([...paths, 'lessons/other.md', 'test/fixture/SKILL.md'])).toEqual([
    'lesson git/a: git/a.md',
    'lesson readme-tips: readme-tips.md',
    'skill s: SKILL.md',
  ]);
});

test('any other repository works as it is', () => {
  const paths = [
    'docs/x.md',
    'lessons/a.md',
    'lessons/._a.md',
    'lessons/TODO.md',
    'app/.cursor/rules/r.mdc',
    'rules/q.mdc',
    '.claude/skills/s/SKILL.md',
  ];
  expect(describeItems(paths)).toEqual(['lesson a: a.md', 'lesson q: q.mdc', 'skill s: SKILL.md']);
});

test("all that is inside a skill's directory belongs to it", () => {
  expect(
    describeItems(['lessons/s/SKILL.md', 'lessons/s/a.md', 'lessons/s/inner/SKILL.md', 'lessons/s/r.mdc']),
  ).toEqual(['skill s: SKILL.md,a.md,inner/SKILL.md,r.mdc']);
  expect(describeItems(['SKILL.md', 'lessons/a.md'])).toEqual(['skill notes: SKILL.md,lessons/a.md']);
});

test('a root inside lessons/ holds lessons', () => {
  expect(describeItems(['a.md', 'b/c.md'], 'notes/lessons/git')).toEqual(['lesson a: a.md', 'lesson b/c: b/c.md']);
  expect(describeItems(['CONTRIBUTING.md', 'lessons/a.md'], 'lessons')).toEqual(['lesson a: a.md']);
});

test.each([
  '../a',
  'a/../b',
  '/a',
  'a//b',
  '.git/config',
  'a/.GIT',
  'git~1',
  'a\\b',
  'C:a',
  'a\nb',
  'a.',
  'a ',
  'CON',
  'aux.md',
  'com1.x',
  'a\u202eb',
  'x'.repeat(256),
])('the path %j is refused', (path) => expect(getPathError(path)).toBeTypeOf('string'));

test.each(['a b/ü#%.md', '.env.example', '.github/x', 'console.md', '__proto__', '中文'])(
  'the path %j is fine',
  (path) => {
    expect(getPathError(path)).toBeUndefined();
  },
);

test('an id is found by its source, its type or an unambiguous suffix', () => {
  const items = ['a lesson git/stash', 'b lesson git/stash', 'a lesson git/unstash', 'a lesson pdf', 'a skill pdf'].map(
    (text) => {
      const [source, type, id] = text.split(' ');
      return { source, type, id };
    },
  );
  const find = (typed) => items.indexOf(resolveId(typed, items));
  expect(['b:git/stash', 'a:stash', 'unstash.md', 'nstash', 'skill:pdf', 'lesson:a:pdf'].map(find)).toEqual([
    1, 0, 2, 2, 4, 3,
  ]);
  expect(() => find('stash')).toThrow(
    expect.objectContaining({ code: 'ambiguous-id', hint: 'Choose one: a:git/stash, b:git/stash' }),
  );
  expect(() => find('')).toThrow(expect.objectContaining({ code: 'unknown-id' }));
});
