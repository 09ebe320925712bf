import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { describeUtf16 } from '../../src/format/encoding.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser, LESSONS } from '../support/user.ts';

const encodeUtf16 = (content) => Buffer.from(`\ufeff${content}`, 'utf16le');

test('add --stdin rejects endless input while reading it', async () => {
  const { home, env } = createUser();
  const child = spawn(process.execPath, [LESSONS, 'add', '--stdin'], { cwd: home, env });
  const input = new Readable({ read: () => input.push('a'.repeat(65_536)) });
  input.pipe(child.stdin).on('error', () => {});
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  input.destroy();
  expect([status, stderr]).toEqual([1, expect.stringContaining('Standard input is over 512 KiB')]);
});

test('test --against reports each line that it cannot parse', async () => {
  const calls = '{"command":"a"},\n\n  {"command":"ls"}\r\n{"cmd":"b"}\n{"type":"summary"}\n{"$set":{}}\n';
  const user = createUser(createFixtureDirectory({ 'lessons/a.md': renderLesson('A'), 'calls.jsonl': calls }));
  const { stdout, stderr } = await user.lessons('test', '--json', '--against', 'calls.jsonl');
  const { replay, skippedLines } = JSON.parse(stdout);
  expect([replay.calls, skippedLines.count, skippedLines.samples.map(({ line }) => line)]).toEqual([1, 2, [1, 4]]);
  expect(stderr).toContain('calls.jsonl:1: the line is not one JSON object');
});

describe('a UTF-16 error names the encoding', () => {
  test.each(['{}', '---\n', '日本語\n'])('for %j in both byte orders', (content) => {
    for (const bytes of [encodeUtf16(content), encodeUtf16(content).swap16()])
      expect(describeUtf16(bytes.toString())).toContain('UTF-16');
  });

  test('and other invalid text is not called UTF-16', () => {
    for (const hex of ['436166e9', 'fffe00007b000000', '00000000', 'ffd8ffe00010'])
      expect(describeUtf16(Buffer.from(hex, 'hex').toString())).toBeUndefined();
  });

  test.each([
    ['lessons/b.md', renderLesson('B'), ['validate']],
    ['skills/b/SKILL.md', renderSkill('b'), ['validate']],
    ['lessons.config.json', '{}', ['validate']],
    ['.agents/lessons.json', '{}', ['config']],
    ['.agents/lessons.lock', '{}', ['registry', 'list']],
    ['rule.mdc', '# Rule', ['import', 'rule.mdc']],
    ['plugin.json', '[]', ['import', 'plugin.json']],
    ['calls.jsonl', '{"command":"ls"}\n', ['test', '--against', 'calls.jsonl']],
    ['.claude/settings.json', '{}', ['setup', 'claude']],
    ['stdin', '{"body":"b"}', ['add', '--stdin']],
  ])('for %s', async (path, content, args) => {
    const user = createUser(
      createFixtureDirectory({ 'lessons/a.md': renderLesson('A'), [path]: encodeUtf16(content) }),
    );
    const { status, stdout, stderr } = await user.lessons(...args, { input: encodeUtf16(content) });
    expect(stdout + stderr).toContain('is UTF-16, not UTF-8');
    expect(status).not.toBe(0);
  });
});
