import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';

const { lessons, json } = createUser();
const formatDiagnostics = ({ diagnostics }) =>
  diagnostics.map(({ file, line, rule, severity }) => `${file}:${line} ${severity} ${rule}`);
const testOnLinux = test.skipIf(process.platform !== 'linux');

test('the starter registry passes with --strict', async () => {
  expect(await lessons('validate', '--strict', { cwd: process.cwd() })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^[1-9]\d* items: 0 errors, 0 warnings/),
  });
});

test('each output format reports the file, line, rule, text and remedy of a diagnostic', async () => {
  const cwd = createFixtureDirectory({
    'lessons/a, b.md': renderLesson('A', 'priority: 50%\nmatch:\n  keywords: [one two]'),
    'lessons/b.md': '# No trigger\n',
  });
  expect(await json('validate', { cwd })).toEqual({
    items: 2,
    diagnostics: [
      {
        file: 'lessons/a, b.md',
        line: 2,
        rule: 'wrong-type',
        severity: 'error',
        message: '`priority` needs an integer, not "50%"',
        text: 'priority: 50%',
        remedy: 'Write an integer.',
      },
      expect.objectContaining({ file: 'lessons/b.md', rule: 'no-trigger', severity: 'warning' }),
    ],
  });
  const text = await lessons('validate', { cwd });
  expect(text.status).toBe(1);
  expect(text.stdout).toContain(
    'lessons/a, b.md:2 error `priority` needs an integer, not "50%" [wrong-type]\n  | priority: 50%\n  Write an integer.',
  );
  const github = await lessons('validate', { cwd, env: { GITHUB_ACTIONS: 'true' } });
  expect(github.stdout).toContain(
    '::error file=lessons/a%2C b.md,line=2,title=wrong-type::`priority` needs an integer, not "50%25"%0A',
  );
});

test('item text cannot inject a GitHub Actions workflow command', async () => {
  const options = {
    cwd: createFixtureDirectory({ 'lessons/a.md': renderLesson('A', "priority: '##[error]x'") }),
    env: { GITHUB_ACTIONS: 'true' },
  };
  for (const args of [['validate'], ['validate', '--json'], ['build', '--out', 'out']]) {
    expect((await lessons(...args, options)).stdout).toMatch(/^(?!.*##\[).*error\]x/s);
  }
});

test('warnings fail only with --strict', async () => {
  const cwd = createFixtureDirectory({ 'lessons/a.md': '# No trigger\n' });
  expect([
    (await lessons('validate', { cwd })).status,
    (await lessons('validate', '--strict', { cwd })).status,
  ]).toEqual([0, 1]);
});

test('a file, a skill or a part of a registry can be validated alone', async () => {
  const cwd = createFixtureDirectory({
    'lessons/git/a.md': '# A\n',
    'lessons/b.md': '---\n[',
    'skills/s/SKILL.md': renderSkill('other'),
    'skills/s/notes.md': '---\n[',
  });
  expect(formatDiagnostics(await json('validate', 'lessons/git', { cwd }))).toEqual([
    'lessons/git/a.md:1 warning no-trigger',
  ]);
  expect(
    formatDiagnostics(await json('validate', 'lessons/git/a.md', 'skills/s/notes.md', 'skills/s', { cwd })),
  ).toEqual(['lessons/git/a.md:1 warning no-trigger', 'skills/s/SKILL.md:2 warning name-mismatch']);
});

test('a path without items is an error', async () => {
  const cwd = createFixtureDirectory({ 'docs/a.md': '# A' });
  expect((await json('validate', { cwd })).error.code).toBe('no-items');
  expect((await json('validate', 'missing', { cwd })).error.code).toBe('not-found');
});

test('in registry/, two items with one id are both errors, unless they are exact copies', async () => {
  const cwd = createFixtureDirectory({
    ...{
      'registry/skills/a/s/SKILL.md': renderSkill('s', 'one'),
      'registry/skills/b/s/SKILL.md': renderSkill('s', 'two'),
    },
    ...{
      'registry/skills/a/copy/SKILL.md': renderSkill('copy'),
      'registry/skills/b/copy/SKILL.md': renderSkill('copy'),
    },
    ...{ 'registry/lessons/x.md': renderLesson('X'), 'registry/lessons/x.mdc': renderLesson('Y') },
  });
  expect(formatDiagnostics(await json('validate', { cwd })).filter((line) => line.includes('duplicate-id'))).toEqual([
    'registry/lessons/x.md:1 error duplicate-id',
    'registry/lessons/x.mdc:1 error duplicate-id',
    'registry/skills/a/s/SKILL.md:1 error duplicate-id',
    'registry/skills/b/copy/SKILL.md:1 warning duplicate-id',
    'registry/skills/b/s/SKILL.md:1 error duplicate-id',
  ]);
});

test('two skills that hosts list under one name are reported', async () => {
  const cwd = createFixtureDirectory({
    'registry/skills/a/SKILL.md': renderSkill('a'),
    'registry/skills/b/SKILL.md': renderSkill('a', 'other'),
  });
  expect(formatDiagnostics(await json('validate', { cwd }))).toContain(
    'registry/skills/b/SKILL.md:2 warning duplicate-name',
  );
});

testOnLinux('paths that are invalid on other platforms, and dangling links, are warnings', async () => {
  const cwd = createFixtureDirectory({
    ...{
      'lessons/aux.md': renderLesson('A'),
      'lessons/Case.md': renderLesson('B'),
      'lessons/case.md': renderLesson('C'),
      'skills/a:b/SKILL.md': renderSkill('a'),
    },
    ...{
      'skills/s/SKILL.md': renderSkill('s'),
      'skills/s/A/x': '',
      'skills/s/a': '',
      'skills/t/SKILL.md': renderSkill('t'),
    },
  });
  symlinkSync('../s/missing', join(cwd, 'skills/t/link'));
  expect(
    formatDiagnostics(await json('validate', { cwd })).filter((line) => /duplicate-id|unsafe-path/.test(line)),
  ).toEqual([
    'lessons/aux.md:1 warning unsafe-path',
    'lessons/case.md:1 warning duplicate-id',
    'skills/a:b/SKILL.md:1 warning unsafe-path',
    'skills/s/a:1 warning unsafe-path',
    'skills/t/link:1 warning unsafe-path',
  ]);
});

test('a lesson over the size limit is an error', async () => {
  const cwd = createFixtureDirectory({ 'lessons/a.md': renderLesson('A', undefined, 'x'.repeat(3 << 20)) });
  expect(formatDiagnostics(await json('validate', { cwd }))).toEqual(['lessons/a.md:1 error too-large']);
  expect(formatDiagnostics(await json('validate', 'lessons/a.md', { cwd }))).toEqual([
    'lessons/a.md:1 error too-large',
  ]);
});
