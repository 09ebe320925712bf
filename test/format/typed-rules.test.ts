import { describe, expect, test } from 'vitest';
import { editKeys } from '../../src/format/edit-item.ts';
import { createFoundLesson } from '../../src/format/layout.ts';
import { checkItem } from '../../src/lint/check-item.ts';
import { matchEntries } from '../../src/match/match.ts';
import { createPrompt, createShellCall } from '../match/support.ts';
import { findItemsInPaths } from '../support/discovery.ts';

const renderLesson = (frontmatter) => `---\n${frontmatter}\n---\n# A guard\n`;
const renderGuard = (...rules) =>
  renderLesson(
    `action: block\nmatch:\n  calls:${rules.map((rule) => `\n    - ${rule}`.replace(/ \/\/ /g, '\n      ')).join('')}`,
  );
const checkLesson = (text) => checkItem(createFoundLesson('a.md', 'a.md'), Buffer.from(text));
const createWriteCall = (path) => ({ kind: 'call', tool: 'write', files: [{ path }], cwd: '/project' });
async function getAction(text, observation) {
  const { matches } = await matchEntries([{ item: checkLesson(text).item, data: null }], [observation]);
  return matches[0]?.action;
}

test.each([
  ['command: “terraform destroy”', 'terraform destroy', 'terraform plan'],
  ['command: ‘terraform destroy’', 'terraform destroy', 'terraform plan'],
  ["command: '`terraform destroy`'", 'terraform destroy', 'terraform plan'],
  ['command: $ terraform destroy', 'terraform destroy', 'terraform plan'],
  ['command: terraform\u00a0destroy\u200b', 'terraform destroy', 'terraform plan'],
  ['command: git commit -m “work in progress”', 'git commit -m "work in progress"', 'git commit -m work'],
  ['command: git commit -m "a — b"', 'git commit -m "a — b"', 'git commit -m "a - b"'],
  ['command: git push –f', 'git push -f', 'git push'],
  ['command: git push \u2011\u2011force', 'git push --force', 'git push'],
  ['command: git stash // unless: -u, pop', 'git stash', 'git stash pop'],
  ['command: git stash // unless: [“-u”, "list, pop"]', 'git stash', 'git stash -u'],
  ['command: ps // unless: -o pid,comm', 'ps -o pid', 'ps -o pid,comm'],
  ['Command: git stash // UNLESS: pop', 'git stash', 'git stash pop'],
  ['command: rm re\u0301sume\u0301', 'rm r\u00e9sum\u00e9', 'rm resume'],
  ['command: rm r\u00e9sum\u00e9', 'rm re\u0301sume\u0301', 'rm resume'],
  ['command: ssh root@prod', 'ssh -i key -p 22 root@prod', 'ssh root@staging'],
])('%s denies %s and allows %s', async (rule, denied, allowed) => {
  const text = renderGuard(rule);
  expect(checkLesson(text).diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  expect([await getAction(text, createShellCall(denied)), await getAction(text, createShellCall(allowed))]).toEqual([
    'block',
    undefined,
  ]);
});

test.each([
  ['re\u0301sume\u0301/**', 'r\u00e9sum\u00e9/a'],
  ['r\u00e9sum\u00e9/**', 're\u0301sume\u0301/a'],
  ['“my\u00a0notes/**”', 'my notes/a'],
  ['my notes/**', 'my\u00a0notes/a'],
])('the glob %j matches the path %j', async (glob, path) =>
  expect(await getAction(renderGuard(`path: ${glob}`), createWriteCall(path))).toBe('block'),
);

test.each([
  ['“don’t push”', "Don't push yet"],
  ['"don\'t push"', 'Don’t push yet'],
  ['push —force', 'git push --force'],
  ['caf\u00e9 menu', 'the cafe\u0301 menu'],
])('the keyword %s fires on %s', async (keyword, text) =>
  expect(await getAction(renderLesson(`match:\n  keywords: [${keyword}]`), createPrompt(text))).toBe('advise'),
);

test.each([
  ['{command: git push, branch: main}', /Unknown key `branch`/],
  ['{command: git push, unles: -n}', /Unknown key `unles`/],
  ['{command: git push, Command: git pull}', /Unknown key `Command`/],
  ['command: git push —force', /typographic dash/],
  ['{command: git push, unless: –dry-run}', /typographic dash/],
  ['command: “git push', /unpaired typographic quote/],
  ['command: git push // unless: -n,--dry-run', /comma/],
  ['command: git push, git pull', /comma-separated/],
  ['command: git push && make', /shell operator/],
  ['command: CI=1 git push', /variable assignment/],
  ['regex: ‘git push’', /typographic quotes/],
  ['regex: git push —force', /typographic dash/],
  ['regex: $ git push', /shell prompt/],
  ['regex: git\u00a0push', /no-break space/],
  ['regex: git push // unless: -n, --dry-run', /comma-separated/],
  ['path: a.ts, b.ts', /comma-separated/],
  ['tool: shell, edit', /several names/],
])('%s is an error and does not fire, while the next rule does', async (rule, cause) => {
  const text = renderGuard(rule, 'command: rm -r');
  expect(checkLesson(text).diagnostics).toMatchObject([{ severity: 'error', message: expect.stringMatching(cause) }]);
  expect(await getAction(text, createShellCall('git push --force'))).toBeUndefined();
  expect(await getAction(text, createShellCall('rm -r x'))).toBe('block');
});

test('diagnostics keep their lines after a disabled rule', () => {
  const { diagnostics } = checkLesson(renderGuard('Command: a b // Branch: main', "Regex: '('"));
  expect(diagnostics).toMatchObject([
    { rule: 'unknown-key', line: 6 },
    { rule: 'bad-regex', line: 7 },
  ]);
});

describe('action', () => {
  const withCalls = (line) => renderLesson(`${line}\nMatch:\n  Calls:\n    Command: git push`);

  test.each(['Action: Block', 'ACTION: BLOCK', 'action: “block”'])('%s denies', async (line) => {
    expect(checkLesson(withCalls(line)).diagnostics).toEqual([]);
    expect(await getAction(withCalls(line), createShellCall('git push'))).toBe('block');
  });

  test.each(['acton: block', 'action: deny', 'action: block\nunless: -n'])('%j is an error', (line) =>
    expect(checkLesson(withCalls(line)).diagnostics).toMatchObject([{ severity: 'error' }]),
  );

  test('an edit changes the key as it is spelled', () =>
    expect(editKeys(withCalls('Action: Block'), [[['action'], 'pause']])).toBe(withCalls('Action: pause')));
});

test('skills/NAME/skill.md is the file of a skill, and a lesson of that name stays a lesson', () => {
  const paths = ['lessons/skill.md', 'skills/a/skill.md', 'skills/b/SKILL.md', 'skills/b/docs/skill.md'];
  expect(findItemsInPaths(paths, 'registry')).toMatchObject([
    { type: 'lesson', id: 'skill' },
    { type: 'skill', id: 'a', main: 'skills/a/skill.md', files: [{ path: 'SKILL.md' }] },
    { type: 'skill', id: 'b', files: [{ path: 'SKILL.md' }, { path: 'docs/skill.md' }] },
  ]);
});
