import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runExamples } from '../../src/match/examples.ts';
import { frameLessons } from '../../src/match/frame.ts';
import { explainEntries, matchEntries } from '../../src/match/match.ts';
import { createItem, createMatchInput, createPrompt, createShellCall, getOutcome, runWithTimeout } from './support.ts';

const createFailure = (text) => ({ kind: 'failure', text });
const createFileCall = (tool, ...files) => ({
  kind: 'call',
  tool,
  files,
  cwd: '/home/test/app/pkg',
  root: '/home/test/app',
  home: '/home/test',
});
const doesFire = async (...args) => (await getOutcome(...args)) !== 'quiet';

describe('keywords and patterns', () => {
  test.each([
    ['git', 'use Git', true],
    ['git', 'a digit', false],
    ['git', 'a digit in git', true],
    ['commit', 'two commits', true],
    ['stash my changes', 'stash my\n  changes', true],
    ['time* out', 'it timed out', true],
    ['time* out', 'time ran out', false],
    ['*error', 'a TypeError', true],
    ['*', 'anything', false],
    ['c++ (x)', 'in C++ (x)', true],
    ['a.b', 'axb', false],
    ['.env', 'prod.env', true],
    ['ber', 'über', false],
    ['提交', '请提交代码', true],
    ['git', '请用git提交', true],
  ])('%j in %j: %s', async (keyword, text, expected) =>
    expect(await doesFire({ keywords: [keyword] }, createPrompt(text))).toBe(expected),
  );

  test.each([
    createPrompt('a Rebase'),
    { kind: 'words', text: 'a Rebase' },
    createShellCall('git Rebase'),
    createFailure('a Rebase'),
  ])('only advise, on a $kind', async (observation) => {
    expect(await getOutcome({ keywords: ['rebase'] }, observation)).toBe('advise');
    expect(await getOutcome({ patterns: ['\\breb.se'] }, observation)).toBe('advise');
  });

  test('see both ends of a long text', async () => {
    const text = `first ${'x '.repeat(1e6)} last`;
    for (const keyword of ['first', 'last'])
      expect(await doesFire({ keywords: [keyword] }, createFailure(text))).toBe(true);
  });

  test('never fire on injected text', async () => {
    const { text } = frameLessons([{ source: 'rebase', title: 'rebase', body: 'rebase', path: 'rebase' }], 4096);
    const match = { keywords: ['rebase', 'evidence'], patterns: ['rebase'], errors: ['rebase'] };
    for (const observe of [createPrompt, createFailure, createShellCall])
      expect(await doesFire(match, observe(`see ${text}`))).toBe(false);
    expect(await doesFire(match, createPrompt(`${text} rebase ${text}`))).toBe(true);
  });

  test('a frame in a shell line hides no command', async () => {
    expect(
      await getOutcome(
        { calls: [{ command: 'git stash' }] },
        createShellCall('# [lessons:begin]\ngit stash\n# [lessons:end]'),
      ),
    ).toBe('block');
  });
});

test('errors see failures only, and are case-sensitive', async () => {
  expect(await getOutcome({ errors: ['ENOENT'] }, createFailure('x ENOENT'))).toBe('advise');
  expect(await doesFire({ errors: ['ENOENT'] }, createFailure('enoent'))).toBe(false);
  expect(await doesFire({ errors: ['ENOENT'] }, createPrompt('ENOENT'))).toBe(false);
});

test('always fires at a start only', async () => {
  expect(await getOutcome({ always: true }, { kind: 'start' })).toBe('advise');
  expect(await doesFire({ always: true }, createPrompt('hello'))).toBe(false);
});

test.each([
  ['shell', 'run_shell_command', 'advise'],
  ['Bash', 'shell', 'advise'],
  ['save', 'Write', 'advise'],
  ['patch', 'replace', 'advise'],
  ['browser', 'WebFetch', 'advise'],
  ['mcp__db__query', 'db_query', 'advise'],
  ['mcp_db_query', 'mcp__db__query', 'advise'],
  ['read', 'Edit', 'quiet'],
])('tools: %s on a call of %s gives %s', async (ruleTool, tool, expected) => {
  expect(await getOutcome({ tools: [ruleTool] }, { kind: 'call', tool })).toBe(expected);
});

describe('file rules', () => {
  test.each([
    ['*.ts', 'deep/a.ts', true],
    ['*.{ts,tsx}', 'a.tsx', true],
    ['*.ts', 'a.tsx', false],
    ['*.yml', '../.github/.x.yml', true],
    ['pkg/*.ts', 'a.ts', true],
    ['./pkg/*.ts', '/home/test/app/pkg/a.ts', true],
    ['src/**', 'src/a.ts', false],
    ['src/**', '../src/a.ts', true],
    ['src/**', '/home/test/app2/src/a.ts', false],
    ['dist/', 'dist/x/a.js', true],
    ['**/test/**', 'a.ts', false],
    ['**/.ssh/*', '/home/test/.ssh/config', true],
    ['~/.ssh/*', '../../.ssh/config', true],
    ['~/.ssh/*', '.ssh/config', false],
    ['/etc/**', '/etc/hosts', true],
  ])('%s on %s: %s', async (glob, path, expected) => {
    expect(await doesFire({ calls: [{ path: glob }] }, createFileCall('Read', { path }))).toBe(expected);
  });

  test('take Windows paths', async () => {
    const call = { kind: 'call', tool: 'Edit', root: 'C:\\app', files: [{ path: 'c:\\app\\src\\a.ts' }] };
    expect(await getOutcome({ calls: [{ path: 'src/*.ts' }] }, call)).toBe('block');
  });

  test('need one file to meet all conditions', async () => {
    const match = { calls: [{ tool: 'write', path: '*.py', content: 'eval\\(', unless: ['noqa', '/tests/'] }] };
    const file = { path: 'a.py', content: 'eval(x)', created: true };
    const others = [
      { ...file, path: 'a.js' },
      { ...file, content: 'x' },
      { ...file, created: false },
      { ...file, content: 'eval(x) # noqa' },
      { ...file, path: '../tests/a.py' },
    ];
    expect(await getOutcome(match, createFileCall('apply_patch', ...others))).toBe('quiet');
    expect(await getOutcome(match, createFileCall('apply_patch', ...others, file))).toBe('block');
  });

  test('a rule with no condition never fires', async () => {
    expect(await doesFire({ calls: [{}, { unless: ['x'] }] }, createShellCall('ls'))).toBe(false);
  });
});

test.each([
  ['python-repl', 'use the Python REPL', true],
  ['python-repl', 'try /python-repl.', true],
  ['python-repl', 'python replay', false],
  ['python-repl', 'python-repl-two', false],
  ['fix', 'fix the bug', false],
  ['fix', '/fix the bug', true],
  ['fix', 'run $fix.', true],
  ['fix', 'use the `fix` skill', true],
  ['fix', 'the prefix skill', false],
  ['fix', 'open src/fix or ./fix or /fix/a', false],
  ['github', 'see https://github.com', false],
])('the skill %s on %j: %s', async (name, text, expected) => {
  expect(await doesFire({}, createPrompt(text), { type: 'skill', name })).toBe(expected);
  expect(await doesFire({}, createFailure(text), { type: 'skill', name })).toBe(false);
});

test('only active lessons in scope fire', async () => {
  const entries = [{}, { status: 'deprecated' }, { scope: ['App'] }, { scope: ['web'] }].map((more, data) => ({
    item: createItem({ keywords: ['x'] }, more),
    data,
  }));
  const fired = async (project) =>
    (await matchEntries(entries, [createPrompt('x')], { project })).matches.map(({ data }) => data);
  expect(await fired('app')).toEqual([0, 2]);
  expect(await fired(undefined)).toEqual([0]);
});

test('a denial wins over advice from the same lesson', async () => {
  const lesson = createMatchInput({ keywords: ['stash'], calls: [{ command: 'git stash' }] }, { action: 'pause' });
  const { matches } = await matchEntries(
    [lesson],
    [{ kind: 'words', text: 'I will stash' }, createShellCall('ls; git stash -q')],
  );
  expect(matches).toMatchObject([{ action: 'pause', trigger: 'calls', on: 'call', text: 'git stash -q' }]);
});

describe('slow and bad patterns', () => {
  test('are reported, and the other triggers and lessons still run', async () => {
    const entries = [
      createMatchInput({ patterns: ['(a+)+$', '(', 'a!'] }),
      createMatchInput({ keywords: ['*a*a*a*a*a*a*a*a*a*a*a*a*!a', 'aaa'] }),
      createMatchInput({ keywords: ['aaa'] }),
    ];
    const { matches, problems } = await matchEntries(entries, [createPrompt(`${'a'.repeat(80)}! !a`.concat('.'))], {
      runWithTimeout,
    });
    expect(matches.map(({ rule }) => rule)).toEqual(['a!', 'aaa', 'aaa']);
    expect(problems.map(({ rule }) => rule)).toEqual(['(a+)+$', '(', entries[1].item.match.keywords[0]]);
  });

  test('a long line does not hide a denying regex, nor do its windows cause a false match', async () => {
    const entries = [createMatchInput({ calls: [{ regex: '\\w+ --force$' }] }, { action: 'block' })];
    // Independent of machine load: the clock is frozen, and only the first search, of the whole line, times out.
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const run = (end) => {
      const timeoutRunner = vi
        .fn((search) => search())
        .mockImplementationOnce(() => {
          throw new Error('the regular expression timed out');
        });
      const call = createShellCall(`echo ${'x'.repeat(100_000)}; ${end}`);
      return matchEntries(entries, [call], { runWithTimeout: timeoutRunner });
    };
    expect((await run('push --force')).matches).toMatchObject([{ action: 'block' }]);
    expect((await run('push --force;'.repeat(1000))).matches).toMatchObject([{ action: 'pause', unevaluated: 'call' }]);
  });

  test('keywords and command rules need no timeout', async () => {
    const entries = [
      createMatchInput({ keywords: ['stash'] }),
      createMatchInput({ calls: [{ command: 'git stash' }] }),
    ];
    const { matches } = await matchEntries(entries, [createShellCall('git stash')], {
      runWithTimeout: () => expect.unreachable(),
    });
    expect(matches).toHaveLength(2);
  });
});

test.each([
  [{ calls: [{ command: 'git stash', unless: ['-u'] }] }, {}, 'git stash -u', '`unless` has -u'],
  [{ calls: [{ command: 'git push --force' }] }, {}, 'git push', 'it lacks --force'],
  [{ calls: [{ command: 'git stash' }] }, {}, 'echo "git stash"', 'only in an argument'],
  [{ calls: [{ regex: 'stash', ignoreQuoted: true }] }, {}, 'echo "stash"', 'only in quotes'],
  [{ calls: [{ command: 'git', regex: 'main' }] }, {}, 'git push', '`regex` does not match'],
  [{ keywords: ['git'] }, {}, 'digit', 'middle of a word'],
  [{ keywords: ['git'] }, { status: 'archived' }, 'git', 'status is archived'],
  [{ keywords: ['git'] }, { scope: ['web'] }, 'git', 'scope is web'],
])('explains why %j %j nearly fired on %j', async (match, more, line, reason) => {
  const { matches, nearMisses } = await explainEntries([createMatchInput(match, more)], [createShellCall(line)]);
  expect(matches).toEqual([]);
  expect(nearMisses).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test('examples pass and fail with a reason, whatever the status and scope', async () => {
  const match = {
    errors: ['boom'],
    calls: [
      { command: 'git stash', unless: ['-u'] },
      { tool: 'edit', content: 'x' },
    ],
  };
  const results = await runExamples(createItem(match, { status: 'deprecated', scope: ['web'] }), {
    fires: ['git stash', { error: 'boom' }, { path: 'a', content: 'x' }, 'git stash -u'],
    quiet: [{ prompt: 'boom' }, { command: 'git stash' }],
  });
  expect(results.filter(({ passed }) => !passed)).toMatchObject([
    { expected: 'fires', index: 3, reason: expect.stringContaining('`unless` has -u') },
    { expected: 'quiet', index: 1, reason: expect.stringContaining('fired on "git stash"') },
  ]);
});
