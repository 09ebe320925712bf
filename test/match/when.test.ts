import { chmodSync, existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { recallLessons } from '../../src/api/recall.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { respondFromFiles } from '../../src/hook/fallback.ts';
import { openAgentLog } from '../../src/hook/session-log.ts';
import { isGuardCovered } from '../../src/library/guards/coverage.ts';
import { checkItem } from '../../src/lint/check-item.ts';
import { runExamples } from '../../src/match/examples.ts';
import { matchEntries } from '../../src/match/match.ts';
import { createInProcessConversation } from '../hosts/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';

const readLesson = (keys) =>
  checkItem({ type: 'lesson', id: 'rule', main: 'rule.md' }, Buffer.from(renderLesson('Rule', keys)));
const renderKeys = (command, when, action = 'block') =>
  `action: ${action}\nmatch:\n  calls: [{command: ${command}, when: ${when}}]`;

/** Returns a function that tells whether the lesson with `keys` fires on a command in `cwd`. */
function createProbe(keys) {
  const conversation = createInProcessConversation('codex', { 'rule.md': renderLesson('Rule', keys) });
  return async (command, cwd, env) => {
    const { denied, advised } = await conversation.shell(command, { cwd, session_id: String(Math.random()) }, env);
    return denied.length + advised.length > 0;
  };
}

describe('the hook', () => {
  test('reads the branch of the repository that the command affects', async () => {
    const fires = createProbe(renderKeys('git commit', '{branch: [main, release/*]}'));
    const main = createRepository({ 'a.txt': 'one', 'src/b.txt': 'two' });
    const worktree = join(createTempDirectory(), 'fix');
    execGit(main, 'worktree', 'add', '-b', 'fix', worktree);
    for (const [command, cwd, expected] of [
      ['git commit', join(main, 'src'), true],
      ['git commit', worktree, false],
      [`git -C ${main} commit`, worktree, true],
      [`git -C ${worktree} commit`, main, false],
      [`cd ${main} && git commit`, worktree, true],
      [`cd ${worktree} && git commit`, main, false],
      ['ssh build git commit', worktree, true],
      ['git commit -C HEAD', main, true],
      ['git -C "$REPOSITORY" commit', worktree, true],
      ['git checkout -b topic && git commit', main, false],
      ['git switch release/2 && git commit', worktree, true],
      ['git checkout a.txt && git commit', main, true],
      ['git commit && git switch -c topic', main, true],
    ])
      expect(await fires(command, cwd), command).toBe(expected);
    execGit(main, 'checkout', '--detach');
    expect(await fires('git commit', main)).toBe(false);
  });

  test('counts unreadable state as matching for a guard only', async () => {
    const project = writeFiles(createTempDirectory(), { '.git/HEAD': 'damaged' });
    for (const when of ['{branch: main}', '{dirty: true}']) {
      expect(await createProbe(renderKeys('make', when))('make', project)).toBe(true);
      expect(await createProbe(renderKeys('make', when, 'advise'))('make', project)).toBe(false);
    }
  });

  test('reads dirtiness, and runs no program that the repository configures', async () => {
    const fires = createProbe(renderKeys('git reset --hard', '{dirty: true}'));
    const project = createRepository({ 'a.txt': 'one', '.gitattributes': '*.txt filter=probe' });
    const script = join(writeFiles(createTempDirectory(), { probe: '#!/bin/sh\ntouch "$0.ran"\ncat\n' }), 'probe');
    chmodSync(script, 0o755);
    for (const key of ['core.fsmonitor', 'filter.probe.clean']) execGit(project, 'config', key, script);
    execGit(project, 'config', 'filter.probe.required', 'true');
    execGit(project, 'config', 'status.showUntrackedFiles', 'no');
    utimesSync(join(project, 'a.txt'), 1, 1);
    expect(await fires('git reset --hard', project)).toBe(false);
    writeFiles(project, { 'new.md': '' });
    expect(await fires('git reset --hard', project)).toBe(true);
    expect(existsSync(`${script}.ran`)).toBe(false);
  });

  test('finds changes in a submodule', async () => {
    const fires = createProbe(renderKeys('git reset --hard', '{dirty: true}'));
    const project = createRepository({ 'a.txt': 'one' });
    execGit(project, '-c', 'protocol.file.allow=always', 'submodule', 'add', createRepository({ 'b.txt': '' }), 'lib');
    execGit(project, 'commit', '-m', 'Add lib');
    expect(await fires('git reset --hard', project)).toBe(false);
    writeFiles(project, { 'lib/b.txt': 'changed' });
    expect(await fires('git reset --hard', project)).toBe(true);
  });

  test('finds a file by glob and content, outside node_modules', async () => {
    const fires = createProbe(renderKeys('make', "{file: {path: '**/package.json', contains: react}}"));
    const project = createRepository({ 'package.json': '{}', 'node_modules/a/package.json': 'react' });
    expect(await fires('make', project)).toBe(false);
    writeFiles(project, { 'apps/web/package.json': 'react' });
    expect(await fires('make', project)).toBe(true);
  });
});

test('state is not loaded unless the rest of the rule matches', async () => {
  const { item } = readLesson("action: block\nwhen: {dirty: true}\nmatch:\n  calls: [{regex: make, unless: ['-n']}]");
  let loadCount = 0;
  const loadState = () => ({ isDirty: async () => ++loadCount > 0 });
  const countMatches = async (command) =>
    (await matchEntries([{ item }], [{ kind: 'call', tool: 'shell', command }], { loadState })).matches.length;
  expect([await countMatches('ls'), await countMatches('make -n'), loadCount]).toEqual([0, 0, 0]);
  expect([await countMatches('make'), loadCount]).toEqual([1, 1]);
});

test('examples give the state, for every kind of trigger', async () => {
  const { item, examples, diagnostics } = readLesson(`when: {file: [manage.py, app/], cwd: 'infra/*/**', OS: macOS}
match: {keywords: [migration], calls: [{command: make}]}
examples:
  fires:
    - {command: make, state: {files: [manage.py], cwd: infra/prod, os: macos}}
    - {prompt: a migration, state: {files: {app/a.py: ''}, cwd: infra/prod/db, os: macos}}
  quiet:
    - {command: make, state: {files: [], cwd: infra/prod, os: macos}}
    - {command: make, state: {files: [manage.py], os: macos}}
    - {prompt: a migration, state: {files: [manage.py], cwd: infra/prod, os: linux}}
    - make`);
  expect(diagnostics).toEqual([]);
  const results = await runExamples(item, examples);
  expect(results.filter(({ passed }) => !passed)).toEqual([]);
  expect(results.slice(2).map(({ reason }) => reason.replace(/.*?`/, '`'))).toEqual([
    '`when.file` does not hold: the project has no manage.py or app/',
    '`when.cwd` does not hold: the working directory is .',
    '`when.os` does not hold: the system is linux',
    '`when.os` could not be checked: `state.os` is not given',
  ]);
});

test.each([
  ['{brnach: main}', 'Unknown key `brnach`'],
  ['{file: {path: a, contain: b}}', 'Unknown key `contain`'],
  ['{file: {contains: b}}', 'needs text for `path`'],
  ['{branch: }', 'is empty'],
  ['{branch: []}', 'is empty'],
  ["{branch: 'main, master'}", 'comma-separated'],
  ['{os: solaris}', '"solaris"'],
  ['{dirty: maybe}', '"maybe"'],
  ['[{dirty: true}]', 'not a set of conditions'],
  ['dirty', 'not a set of conditions'],
])('when: %s is an error that disables the rule', (when, message) => {
  for (const keys of [renderKeys('make', when), `when: ${when}\nmatch: {keywords: [a], calls: [{command: make}]}`]) {
    const { item, diagnostics } = readLesson(keys);
    expect(diagnostics).toMatchObject([{ severity: 'error', message: expect.stringContaining(message) }]);
    expect(item.match).toEqual({});
  }
});

test('a sentence under `when` is a warning, and the lesson still fires', () => {
  const { item, diagnostics } = readLesson('when: working with git\nmatch: {keywords: [stash]}');
  expect([item.match, diagnostics]).toMatchObject([{ keywords: ['stash'] }, [{ severity: 'warning' }]]);
});

test('adding or narrowing `when` weakens a guard, and widening it does not', () => {
  const readTopLevel = (when) => readLesson(`when: ${when}\naction: ask\nmatch: {calls: [{command: make}]}`).item;
  const readInRule = (when) => readLesson(renderKeys('make', when, 'ask')).item;
  for (const read of [readTopLevel, readInRule]) {
    const guards = ['{}', '{branch: [main, dev]}', '{branch: main}', '{branch: main, dirty: true}'].map(read);
    for (const [index, guard] of guards.entries())
      expect(guards.map((other) => isGuardCovered(guard, [other]))).toEqual(guards.map((_, other) => other <= index));
  }
});

test('`ask` prompts on Claude Code, and is a repeated denial on a host without a prompt', async () => {
  const lessons = { 'rule.md': renderLesson('Rule', 'action: ask\nmatch: {calls: [{command: make}]}', 'It deploys.') };
  for (const [host, permissionDecision, reason] of [
    ['claude', 'ask', 'Rule (lesson user:rule): It deploys.'],
    ['codex', 'deny', 'ask them'],
  ]) {
    const conversation = createInProcessConversation(host, lessons);
    for (const _attempt of [1, 2]) {
      expect(JSON.parse((await conversation.shell('make')).stdout).hookSpecificOutput).toMatchObject({
        permissionDecision,
        permissionDecisionReason: expect.stringContaining(reason),
      });
      await conversation.send('PostToolBatch');
    }
  }
});

test('the fallback from files evaluates `when` and `ask`', async () => {
  const userFolder = writeFiles(createTempDirectory(), {
    '.agents/lessons/rule.md': renderLesson('Rule', renderKeys('make', '{dirty: true}', 'ask')),
  });
  const workspace = resolveWorkspace({ cwd: createRepository({ 'a.txt': '' }), userFolder });
  const observations = [{ kind: 'call', tool: 'shell', command: 'make', cwd: workspace.cwd }];
  const log = openAgentLog(join(userFolder, 'log.jsonl'), '');
  const context = { workspace, log, hookEvent: { phase: 'call', observations } };
  expect(await respondFromFiles(context, observations)).toEqual({});
  writeFiles(workspace.cwd, { 'a.txt': 'changed' });
  expect(await respondFromFiles(context, observations)).toMatchObject({ denial: 'ask' });
});

test('`recall` omits a lesson for another kind of project, whatever the branch', async () => {
  const userFolder = writeFiles(createTempDirectory(), {
    '.agents/lessons/rule.md': renderLesson('Squash migrations', 'when: {file: manage.py, branch: release}'),
  });
  const cwd = createRepository({ 'a.txt': '' });
  const recallIds = async () =>
    (await recallLessons('squash migrations', { cwd, userFolder })).lessons.map(({ id }) => id);
  expect(await recallIds()).toEqual([]);
  writeFiles(cwd, { 'manage.py': '' });
  expect(await recallIds()).toEqual(['rule']);
});
