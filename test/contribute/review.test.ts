import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { test as testRegistry, validate } from '../../src/api/index.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { renderLongLesson, TOKEN } from './support.ts';

const renderCommandLesson = (command, more = '') =>
  renderLesson(command, `${more}\nmatch:\n  calls: [{command: ${command}}]`);
const formatJsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\r\n`).join('');

describe('test', () => {
  test('names each example that goes wrong, and each lesson that cannot be read', async () => {
    const examples = 'examples:\n  fires:\n    - git stash\n    - git pull\n  quiet: [cd a && git stash]';
    const cwd = createFixtureDirectory({
      'lessons/a.md': renderCommandLesson('git stash', examples),
      'lessons/b.md': '---\na: [',
      'lessons/c.md': renderCommandLesson('rm'),
    });
    const { status, stdout } = await createUser().lessons('test', '--json', { cwd });
    const failures = [{ file: 'lessons/a.md', line: 5, text: 'git pull' }, { line: 6 }, { rule: 'frontmatter' }];
    expect([status, JSON.parse(stdout)]).toMatchObject([1, { examples: 3, untested: ['c'], failures }]);
  });

  test('replays calls, and gives rates with redacted samples', async () => {
    const cwd = createFixtureDirectory({
      'lessons/curl.md': renderCommandLesson('curl', 'action: pause'),
      'lessons/error.md': renderLesson('Error', "match:\n  errors: ['ENOENT \\w{12}']"),
      'lessons/never.md': renderCommandLesson('terraform'),
      'calls.jsonl': `\ufeff${formatJsonLines(
        { command: `curl -H "Authorization: Bearer ${TOKEN}" localhost`, output: '', failed: false },
        { command: 'curl localhost', output: `ENOENT ${TOKEN}`, failed: true },
        { command: 'echo curl', output: `ENOENT ${TOKEN}`, failed: false },
        { command: 'ls', output: '', failed: false },
      )}`,
    });
    const { stdout } = await createUser().lessons('test', '--against', 'calls.jsonl', '--json', { cwd });
    const lessons = [
      { id: 'curl', rate: 0.5, denied: 2 },
      { id: 'error', rate: 0.25, denied: 0 },
      { id: 'never', fired: 0 },
    ];
    expect(JSON.parse(stdout).replay).toMatchObject({ calls: 4, lessons });
    expect(stdout).toContain('Bearer [REDACTED]');
    expect(stdout).not.toContain(TOKEN.slice(0, 10));
    await expect(testRegistry({ against: ['lessons/curl.md'], cwd })).rejects.toMatchObject({ code: 'no-calls' });
    await expect(testRegistry({ against: ['nothing'], cwd })).rejects.toMatchObject({ code: 'not-found' });
  });

  test("replays the user's own transcripts", async () => {
    const user = createUser();
    const message = (type, part) => ({ type, message: { role: type, content: [part] } });
    const log = formatJsonLines(
      message('assistant', { type: 'tool_use', id: 'one', name: 'Bash', input: { command: 'git stash' } }),
      message('user', { type: 'tool_result', tool_use_id: 'one', content: 'Saved' }),
    );
    writeFiles(user.home, { '.claude/projects/app/one.jsonl': log });
    const { stdout } = await user.lessons('test', '--transcripts', {
      cwd: createFixtureDirectory({ 'lessons/a.md': renderCommandLesson('git stash') }),
    });
    expect(stdout).toMatch(/100% {2}a: 1 of 1 call\n +\$ git stash/);
  });
});

describe('--base', () => {
  function createTopicBranch(before, changes) {
    const cwd = createRepository(before);
    execGit(cwd, 'branch', 'topic');
    commitFiles(cwd, { 'lessons/on-main.md': renderLongLesson('main') });
    execGit(cwd, 'checkout', '--quiet', 'topic');
    commitFiles(cwd, changes);
    return cwd;
  }

  test.each(['validate', 'test'])('%s sums up the branch, and what needs a close look', async (command) => {
    const cwd = createTopicBranch(
      {
        'lessons/raised.md': renderCommandLesson('git clean', 'action: pause'),
        'lessons/reworded.md': renderCommandLesson('git reset', 'action: block'),
        'lessons/gone.md': renderCommandLesson('rm', 'action: block'),
        'skills/ship/SKILL.md': renderSkill('ship'),
        'skills/ship/old.sh': '#!/bin/sh\n',
      },
      {
        'lessons/raised.md': renderCommandLesson('git clean', 'action: block'),
        'lessons/reworded.md': renderCommandLesson('git reset', 'action: block\npriority: 9'),
        'lessons/gone.md': null,
        'skills/ship/new.py': 'print()',
        'lessons.config.json': '{"rules": {"long-lesson": "off"}}',
      },
    );
    writeFiles(cwd, { 'lessons/new.md': renderCommandLesson('git stash') });
    const file = join(createTempDirectory(), 'summary.md');
    const { stdout } = await createUser().lessons(command, '--base', 'main', {
      cwd,
      env: { GITHUB_STEP_SUMMARY: file },
    });
    const summary = readFileSync(file, 'utf8');
    expect(stdout).toContain(summary.trim());
    expect(summary).toContain('1 added, 3 changed, 1 removed');
    expect(summary).toContain('- added lesson `new` (advise)\n  - calls: the agent runs `git stash`');
    expect(summary.match(/^- \*\*.*/gm)).toEqual([
      '- **No longer denies calls**: `gone`',
      '- **Newly denies calls** (block): `raised`',
      '- **Can run code or grant a permission**: `ship/new.py` is a script',
      '- **Changes the levels of the rules** in `lessons.config.json`',
    ]);
  });

  test("an author's text stays text in the summary", async () => {
    const keywords = JSON.stringify(['` <img src=x> [a](https://example.com)', 'a\n::error::b\n# c', TOKEN]);
    const cwd = createTopicBranch({}, { 'lessons/a.md': renderLesson('A', `match:\n  keywords: ${keywords}`) });
    const { summary } = await validate([], { base: 'main', cwd });
    expect(new MarkdownIt({ html: true }).render(summary)).not.toMatch(/<img|<a |<h1/);
    expect(summary).not.toMatch(new RegExp(`^::|${TOKEN}`, 'm'));
  });

  test('redaction cannot join two code spans, and a runner finds no command in the log', async () => {
    const keywords = JSON.stringify(['password: "ab', '`cd1Zr2Kx9" [a](https://example.com)', '##[error]stop']);
    const cwd = createTopicBranch({}, { 'lessons/a.md': renderLesson('A', `match:\n  keywords: ${keywords}`) });
    const { stdout } = await createUser().lessons('test', '--base', 'main', { cwd, env: { GITHUB_ACTIONS: 'true' } });
    expect(stdout).toContain('[a](https://example.com)');
    expect(new MarkdownIt().render(stdout)).not.toMatch(/<a |##\[/);
  });

  test('--changed checks only what the changes may have broken', async () => {
    const cwd = createTopicBranch(
      {
        'lessons/old.md': renderLongLesson('twin'),
        'lessons/idle.md': '# No trigger',
        'skills/a/SKILL.md': renderSkill('a', '', 'depends: [base]'),
        'skills/base/SKILL.md': renderSkill('base'),
      },
      { 'lessons/copy.md': renderLongLesson('twin', { 1: 'Other.' }), 'skills/base': null },
    );
    const user = createUser();
    const diagnostics = [{ file: 'lessons/copy.md', rule: 'near-duplicate' }, { rule: 'missing-dependency' }];
    expect(await user.json('validate', '--changed', '--base', 'main', { cwd })).toMatchObject({
      items: 2,
      diagnostics,
    });
    expect(await user.json('test', '--changed', '--base', 'main', { cwd })).toMatchObject({ lessons: 1 });
    expect(await validate([], { changed: true, cwd })).toEqual({ items: 0, diagnostics: [] });
    writeFiles(cwd, { '.github/workflows/registry.yml': 'env: {TOOL_SOURCE: newer}' });
    expect(await validate([], { changed: true, cwd })).toMatchObject({ items: 4 });
    await expect(validate([], { base: 'nowhere', cwd })).rejects.toMatchObject({ code: 'unknown-ref' });
  });
});
