import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Transcript } from '../../src/transcripts/transcript.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { createSuccessfulCall, LOGS, toJsonLines } from './support.ts';

const createTranscript = (lines, path = 'log') =>
  new Transcript(join(createFixtureDirectory({ [path]: toJsonLines(lines) }), path));
const parseEvents = (lines) => [...createTranscript(lines).events()];

test("Claude Code: what is typed during a turn counts, and an editor's notes do not", () => {
  const createQueuedCommand = (commandMode, prompt) => ({
    type: 'attachment',
    attachment: { type: 'queued_command', commandMode, prompt },
  });
  const parts = ['<ide_selection>never use this</ide_selection>', 'Go on'].map((text) => ({ type: 'text', text }));
  expect(
    parseEvents([
      createQueuedCommand('prompt', 'No, use pnpm'),
      createQueuedCommand('task-notification', 'Done'),
      ...LOGS.claude([{ user: parts }]),
    ]),
  ).toMatchObject(['No, use pnpm', 'Go on'].map((text) => ({ kind: 'user', text })));
});

test.each([
  [['pwsh.exe', '-NoProfile', '-Command', 'git stash'], 'git stash'],
  [['/bin/zsh', '-c', 'git stash'], 'git stash'],
  [['python', '-c', 'pass'], 'python -c pass'],
])('Codex: %j runs %s', (argv, command) => {
  const lines = LOGS.codex([createSuccessfulCall('')]);
  lines[1].payload.item.command = argv;
  expect(parseEvents(lines)).toMatchObject([{ command }]);
});

test.each([
  ['Output: (empty)\nSignal: 9\nProcess Group PGID: 7', true],
  ['Output: x\nExit Code: 1\nSignal: 15\nBackground PIDs: 8, 9\nProcess Group PGID: 7', true],
  ['Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.', true],
  ['Output: Exit Code: 1\nfine\nProcess Group PGID: 7', false],
])('Gemini CLI: after %j, failed is %s', (output, failed) => {
  const lines = LOGS.gemini([createSuccessfulCall('make')]);
  lines.at(-1).toolCalls[0].result[0].functionResponse.response.output = output;
  expect(parseEvents(lines)).toMatchObject([{ command: 'make', failed }]);
});

test("Gemini CLI: a subagent's log belongs to its parent's conversation", () => {
  const transcript = createTranscript(
    LOGS.gemini([createSuccessfulCall('ls')], { id: 'child' }),
    'tmp/app/chats/parent/child.jsonl',
  );
  expect([...transcript.events()]).toHaveLength(1);
  expect(transcript.bookmark().conversation).toBe('parent');
});
