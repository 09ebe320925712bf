import { expect, test } from 'vitest';
import { normalizeLesson } from '../../src/format/normalize-lesson.ts';

const normalizeData = (data) => normalizeLesson({ data, lineOf: () => 1 });

test.each([
  [{ command: 'rm', args: null }, '`args` has no value'],
  [{ command: 'rm', args: '' }, '`args` has no value'],
  [{ command: 'rm', outsideProject: null }, '`outsideProject` has no value'],
  [{ command: 'rm', outsideProject: 'no' }, 'the value false'],
  [{ command: 'rm', path: '' }, 'an empty list or entry'],
  [{ args: 'x', path: null }, 'an empty list or entry'],
  [{ command: 'rm', path: '../other/**' }, 'leaves the project'],
  [{ command: 'psql', content: 'drop' }, '`content` has no input'],
  [{ command: 'tee', tool: 'Write' }, 'a tool that runs no command'],
  [{ command: 'psql', args: 'drop', unless: ['/if exists/i'] }, 'a regular expression'],
  [{ path: ['gen/**', '!gen/keep/**'] }, 'a negated entry'],
  [{ command: 'x', when: { branch: ['!main', '!master'] } }, 'a negated entry'],
  [{ command: 'x', when: { branch: 'main|master' } }, 'has a |'],
  [{ command: 'x', when: { cwd: 'infra\\prod' } }, 'a backslash'],
  [{ command: 'x', when: { file: '!pnpm-lock.yaml' } }, 'is negated'],
  [{ command: 'x', when: { file: '('.repeat(33) } }, 'over 32 levels of brackets'],
  [{ path: '{a,'.repeat(33) }, 'over 32 levels of brackets'],
  [{ command: 'x', unless: 'a '.repeat(600) }, 'over 1024 characters'],
  [{ command: 'x', when: { os: 'constructor' } }, 'is "constructor"'],
  [{ command: 'x', when: { dirty: 'constructor' } }, 'is "constructor"'],
])('rejects and disables %j', (rule, cause) => {
  const { frontmatter, problems } = normalizeData({ match: { calls: [rule] } });
  expect(problems[0]).toMatchObject({ severity: 'error', message: expect.stringContaining(cause) });
  expect(frontmatter.data.match.calls).toEqual([]);
});

test.each([
  [{ command: 'rm', outsideProject: 'Yes' }, { outsideProject: true }],
  [{ command: 'rm', path: '$HOME/*' }, { path: '~/*' }],
  [{ command: 'rm', path: ['..', '!(a|b)'] }, { path: ['..', '!(a|b)'] }],
  [{ command: 'x', when: { branch: '!{main,master}' } }, { when: { branch: '!{main,master}' } }],
  [{ command: 'x', when: { branch: 'refs/heads/main', cwd: './infra' } }, { when: { branch: 'main', cwd: 'infra' } }],
])('accepts %j', (rule, expected) => {
  const { frontmatter, problems } = normalizeData({ match: { calls: [rule] } });
  expect(problems).toEqual([]);
  expect(frontmatter.data.match.calls).toMatchObject([expected]);
});

test("an example's state accepts the spellings of `when`, and reports an unknown key", () => {
  const state = { os: 'macOS', Dirty: 'no', files: ['./a.py'], brnch: 'main' };
  const { frontmatter, problems } = normalizeData({ examples: { fires: [{ command: 'x', state }] } });
  expect(frontmatter.data.examples.fires[0].state).toMatchObject({ os: 'macos', dirty: false, files: ['a.py'] });
  expect(problems).toMatchObject([{ severity: 'warning', remedy: 'Did you mean `branch`?' }]);
});
