import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createProject, renderConversationFiles, renderLessonBlock } from '../capture/support.ts';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { unpackDebianPackages } from './support/apt.ts';

/** Runs a command in tmux. The returned function waits until the screen matches `text`, and then sends `keys`. */
function startInTerminal(user, command) {
  const env = { ...user.env, ...unpackDebianPackages('tmux').env, LANG: 'C.UTF-8' };
  const socket = join(createTempDirectory(), 'tmux');
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', socket, ...args], { env, cwd: user.home, encoding: 'utf8' });
  tmux(
    'new',
    '-d',
    '-x',
    '100',
    '-y',
    '200',
    'sh',
    '-c',
    '"$@"; echo "ended $?"; cat',
    'sh',
    process.execPath,
    LESSONS,
    command,
  );
  onTestFinished(() => tmux('kill-server'));
  return async (text, ...keys) => {
    await expect.poll(() => tmux('capture-pane', '-p'), { timeout: 20_000 }).toMatch(text);
    if (keys.length > 0) tmux('send-keys', ...keys);
  };
}

test('the interview suggests a pause and priority 7 for lost data', async () => {
  const user = createUser();
  const answerPrompt = startInTerminal(user, 'add');
  await answerPrompt('What went wrong?', 'Enter');
  await answerPrompt('This is needed', 'git stash lost my new files', 'Enter');
  await answerPrompt('What is the fix?', 'Use git stash -u', 'Enter');
  await answerPrompt('What triggers it?', 'git stash', 'Enter');
  await answerPrompt('Summary', 'x'.repeat(100), 'Enter');
  await answerPrompt('That is 127 characters', 'C-u', 'Stash new files too', 'Enter');
  await answerPrompt('tool:git, severity:data-loss', 'Enter');
  await answerPrompt('Priority', 'Enter');
  await answerPrompt('When it fires?', 'Enter');
  await answerPrompt('ended 0');
  expect(await user.json('match', '--command', 'git stash')).toMatchObject([
    { id: 'stash-new-files-too', action: 'pause' },
  ]);
  expect((await user.json('list'))[0].priority).toBe(7);
});

test('the review accepts, edits and widens, skips, and rejects', async () => {
  const steps = ['a', 'b', 'c', 'd'].map((word) => ({ agent: renderLessonBlock({ trigger: `git ${word}${word}` }) }));
  const user = createUser(createFixtureDirectory(renderConversationFiles(steps, { cwd: createProject('app') })));
  await user.lessons('scan');
  const third = (await user.json('review'))[2];
  const answerPrompt = startInTerminal(user, 'review');
  const createPromptPattern = (position) => new RegExp(`${position}/4[^]*Found it[^]*Keep it`);
  await answerPrompt(createPromptPattern(1), 'Enter');
  await answerPrompt(createPromptPattern(2), 'Down', 'Down', 'Enter');
  await answerPrompt('What went wrong?', 'C-u', 'My words', 'Enter');
  for (const question of ['What is the fix?', 'What triggers it?', 'Summary', 'Tags', 'Priority', 'When it fires?'])
    await answerPrompt(question, 'Enter');
  await answerPrompt('Where?', 'Down', 'Enter');
  await answerPrompt(createPromptPattern(3), 'Down', 'Down', 'Down', 'Enter');
  await answerPrompt(createPromptPattern(4), 'Up', 'Up', 'Enter');
  await answerPrompt('2 accepted, 1 rejected, 1 left');
  expect([(await user.json('show', 'frob-sync-hangs-without-a-terminal')).scope, await user.json('review')]).toEqual([
    ['app'],
    [third],
  ]);
  expect(await user.json('show', 'frob-sync-hangs-without-a-terminal-2')).toMatchObject({
    scope: [],
    body: expect.stringContaining('My words'),
  });
});
