import { mkdirSync, renameSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { acceptCandidate, importLessons, listCandidates, rejectCandidate, validate } from '../../src/api/index.ts';
import { splitProse } from '../../src/capture/import/split-prose.ts';
import { suggestTriggers } from '../../src/capture/import/suggest-triggers.ts';
import { buildTriggers } from '../../src/capture/triggers/build-triggers.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import { createProject, readTextFile } from './support.ts';

const RULES = {
  '.claude/rules/git/general.md': '---\npaths: src/**/*.ts\n---\nPrefer const.',
  '.claude/hookify.no-rm.local.md': '---\nevent: bash\npattern: rm\\s+-rf\naction: block\n---\nDo not.',
  '.claude/hookify.tests.local.md': '---\nevent: stop\npattern: .*\naction: block\n---\nRun the tests.',
  '.github/instructions/sql.instructions.md': "---\napplyTo: '**/*.sql'\n---\nName constraints.",
  'api/.claude/rules/style.md': 'Return problem documents.',
  '.claude/skills/react/SKILL.md': 'A skill.',
  '.claude/skills/react/AGENTS.md': 'A reference that no host loads at the start.',
  'test/fixtures/.claude/rules/sample.md': 'A sample.',
};
const LONG_RULE = Array.from(
  { length: 3 },
  (_, index) => `- Run \`make task${'abc'[index]}\` ${'with care '.repeat(150)}`,
).join('\n');

test('rule files keep their triggers, directories and project, and each loss is reported', async () => {
  const [user, cwd] = [createUser(), createProject('shop', RULES)];
  const { lessons, candidates, losses, failures } = await importLessons([cwd], getOptions(user));
  expect(candidates).toEqual([]);
  expect(lessons.map(({ id }) => id).sort()).toEqual(['api/style', 'git/general', 'no-rm', 'sql']);
  expect(failures).toMatchObject([{ message: expect.stringContaining('event: stop') }]);
  expect(losses.map(({ message }) => message).join()).toMatch(/here-document.*fixture/);
  const listMatches = async (query) =>
    (await findMatches(user, { cwd, ...query })).map(({ id, action }) => `${id} ${action}`);
  expect(await listMatches({ command: 'RM -rf x' })).toEqual(['no-rm block']);
  expect(await listMatches({ path: 'src/a/b.ts' })).toEqual(['git/general advise']);
  expect(await listMatches({ path: 'api/a.go' })).toEqual(['api/style advise']);
  expect(await listMatches({ path: 'a.sql', cwd: createProject('other') })).toEqual([]);
});

test('a repeated import finds a rule under the flat id that 0.1.0 gave it', async () => {
  const [user, cwd] = [
    createUser(),
    createProject('shop', { '.cursor/rules/git/general.mdc': '---\nglobs: *.ts\n---\nText.' }),
  ];
  const [{ id, path }] = (await importLessons([cwd], getOptions(user))).lessons;
  expect(id).toBe('git/general');
  renameSync(path, join(user.agents, 'lessons/general-6.md'));
  expect((await importLessons([cwd], getOptions(user))).lessons).toMatchObject([
    { id: 'general-6', outcome: 'unchanged' },
  ]);
});

test('a pattern that describes credentials is not taken for one', async () => {
  const rule =
    '---\nevent: file\npattern: (ghp_[A-Za-z0-9]{30,}|sk-[A-Za-z0-9_-]{24,}|PRIVATE KEY)\n---\nDo not write keys.';
  const cwd = createProject('shop', { '.claude/hookify.keys.local.md': rule, '.claude/rules/empty.md': '' });
  expect(await importLessons([cwd], getOptions(createUser()))).toMatchObject({
    lessons: [{ id: 'keys' }],
    failures: [{ message: 'The file is empty' }],
  });
});

test('`to` writes valid lessons into a registry checkout', async () => {
  const [user, cwd, to] = [createUser(), createProject('shop', RULES), createFixtureDirectory({})];
  mkdirSync(join(to, 'registry/lessons'), { recursive: true });
  const { lessons } = await importLessons([join(cwd, '.claude/rules')], getOptions(user, { to }));
  expect(lessons.map(({ path }) => relative(to, path))).toEqual([join('registry/lessons/git/general.md')]);
  expect(await validate([to], getOptions(user))).toEqual({ items: 1, diagnostics: [] });
  await expect(importLessons([cwd], getOptions(user, { to: join(to, 'missing') }))).rejects.toMatchObject({
    code: 'not-found',
  });
});

test('an instruction file becomes candidates, whose decisions a repeated import keeps', async () => {
  const rule = '- Never run `git push --force` on shared branches.';
  const text = `# Git\n\n${rule}\n- Write short sentences in every commit message.\n`;
  const [user, cwd] = [createUser(), createProject('shop', { 'CLAUDE.md': text, 'AGENTS.md': text })];
  const options = getOptions(user);
  const { lessons, savedBytes } = await importLessons([cwd], options);
  expect([lessons, savedBytes]).toEqual([[], { accepted: 0, pending: rule.length + 1 }]);
  const [push, style, ...others] = await listCandidates(options);
  expect([push.trigger, push.source.line, style.trigger, others]).toEqual([['command:git push --force'], 3, [], []]);
  expect(await acceptCandidate(push.id, options)).toMatchObject({ scope: ['shop'], savedBytes: rule.length + 1 });
  await rejectCandidate(style.id, options);
  expect(await findMatches(user, { cwd, command: 'git push --force' })).toHaveLength(1);
  expect((await importLessons([cwd], options)).savedBytes).toEqual({ accepted: rule.length + 1, pending: 0 });
  expect([await listCandidates(options), readTextFile(join(cwd, 'CLAUDE.md'))]).toEqual([[], text]);
});

test('an accepted rule is saved where the latest import says, and a file can stand for its rules', async () => {
  const files = { 'CLAUDE.md': 'Run `make lint`.', 'api/AGENTS.md': 'Run `make check`.' };
  const [user, cwd, to] = [createUser(), createProject('shop', files), createFixtureDirectory({})];
  await importLessons([cwd], getOptions(user, { to }));
  await importLessons(['CLAUDE.md'], getOptions(user, { cwd, project: true }));
  const saved = JSON.parse((await user.lessons('review', '--accept', cwd, '--json')).stdout);
  expect(saved).toMatchObject([
    { path: join(cwd, '.agents/lessons/run-make-lint.md'), scope: [] },
    { path: join(to, 'lessons/in-api-run-make-check.md'), scope: ['shop'] },
  ]);
});

test('any prose yields valid triggers, within the limit', () => {
  const word = fc.constantFrom(
    ...'never use ` ` " git npm run -f | <x> ./a.sh src/ *.ts { , ( Error: \n ``` $ \\'.split(' '),
    ' ',
    ' ',
  );
  const property = fc.property(
    fc.array(fc.oneof(word, word, fc.string({ maxLength: 3 })), { maxLength: 40, size: 'max' }),
    (words) => {
      const trigger = suggestTriggers(words.join(''), { directory: '' });
      expect(trigger.length).toBeLessThanOrEqual(8);
      expect(buildTriggers({ trigger }).match !== undefined).toBe(trigger.length > 0);
    },
  );
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 200) });
});

test('a long `always` rule is reported at import and by the hook, and can be split', async () => {
  const [user, cwd] = [createUser(), createProject('shop', { '.claude/rules/all.md': LONG_RULE })];
  const { losses } = await importLessons([cwd], getOptions(user));
  expect(losses).toMatchObject([{ from: 'all', message: expect.stringContaining('--split') }]);
  const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 'a', cwd });
  await user.lessons('config', 'set', 'capture', 'explicit');
  expect(JSON.parse((await user.lessons('hook', 'claude', { input })).stdout).systemMessage).toMatch(
    /shortened.*user:all/,
  );
  const { lessons, candidates } = await importLessons([cwd], getOptions(user, { split: true }));
  expect([lessons, candidates.flatMap(({ trigger }) => trigger)]).toEqual([
    [],
    ['command:make taska', 'command:make taskb', 'command:make taskc'],
  ]);
});

test('input over a limit, or in another encoding, is a failure that names the cause', async () => {
  const files = {
    'CLAUDE.md': 'Rule.\n\n'.repeat(2001),
    'AGENTS.md': 'word '.repeat(7000),
    'GEMINI.md': Buffer.from('\ufeffRule.\n', 'utf16le'),
  };
  const { candidates, failures } = await importLessons([createProject('shop', files)], getOptions(createUser()));
  expect(candidates).toEqual([]);
  expect(failures.map(({ message }) => message).join()).toMatch(/32 KiB.*2000.*UTF-16/);
});

test.each([
  ['Use `pnpm install`, not `npm install`.', ['command:npm install']],
  ['Never\xa0run `git\xa0push\xa0-f`.', ['command:git push -f']],
  ['Avoid `git stash|reset`.', ['command:git stash']],
  ['Package manager: pnpm (never use npm or yarn)', ['command:npm', 'command:yarn']],
  ['Test with:\n\n```sh\n$ cd app && npm run test:unit -- -u\n```', ['command:npm run test:unit']],
  ['Do not edit `src/generated/` or `*.lock`.', ['path:**/src/generated/**', 'path:*.lock']],
  ['On `EADDRINUSE` or "Cannot find module", restart.', ['error:EADDRINUSE', 'error:Cannot find module']],
  ['See `docs/design.md`. Then update `CHANGELOG.md`.', ['path:CHANGELOG.md']],
  ['Avoid `console.log`, `origin/main`, `/review`, `ENVIRONMENT` and `TypeError`.', []],
])('suggests triggers for: %s', (text, expected) => {
  expect(suggestTriggers(text, { directory: '' })).toEqual(expected);
});

test('a procedure, a code block and an introduction stay with their rule', () => {
  const body =
    'Release:\n\n1. Tag the commit with the version.\n2. Push the tag to the remote.\n\n# Code\n\nNever:\n- edit the generated files by hand\n- commit a build output to git\n\nBuild it.\n\n```sh\n# comment\n\nmake\n```\n';
  expect(splitProse(body).map(({ line, heading, introduction }) => [line, heading, introduction])).toEqual([
    [1, '', ''],
    [9, 'Code', 'Never:'],
    [10, 'Code', 'Never:'],
    [12, 'Code', ''],
  ]);
});

test('splitting loses and repeats no line', () => {
  const prefix = fc.constantFrom(
    '',
    '- ',
    '  - ',
    '1. ',
    '> ',
    '    ',
    '\n',
    '\n\n',
    '```\n',
    '| ',
    '\n# Rules\n\n',
    '\n\n---\n\n',
    '<div>',
    '\n[link]: ',
  );
  const line = fc.tuple(prefix, fc.constantFrom('', ':', ' has five or more words'));
  const property = fc.property(fc.array(line, { maxLength: 20 }), (lines) => {
    const body = lines.map(([start, end], index) => `${start}token${index}x${end}`).join('\n');
    const rules = splitProse(body);
    const text = [...new Set(rules.map(({ introduction }) => introduction)), ...rules.map((rule) => rule.text)].join(
      '\n',
    );
    expect(text.match(/token\d+x/g)?.sort() ?? []).toEqual(body.match(/token\d+x/g)?.sort() ?? []);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
