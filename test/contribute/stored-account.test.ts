import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveRepository } from '../sources/fetch-helpers.ts';
import { writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { createUser } from '../support/user.ts';
import { renderLongLesson } from './support.ts';

test('propose uses the account that the URL selected at subscription, and erases no password', async () => {
  const { server, url, bare } = await serveRepository(
    { 'lessons/old.md': renderLongLesson('old') },
    { login: 'work:two' },
  );
  const user = createUser();
  const accounts = ['home:one', 'work:two'].map((login) => `http://${login}@${server.address}\n`).join('');
  writeFiles(user.home, {
    '.gitconfig': '[user]\nname = Contributor\nemail = contributor@example.com\n[credential]\nhelper = store\n',
    '.git-credentials': accounts,
  });
  await user.lessons('sync', url.replace('//', '//work@'));
  // The store helper moved the accepted account to the top, which makes it the default.
  writeFiles(user.home, { '.git-credentials': accounts, '.agents/lessons/mine.md': renderLongLesson('mine') });
  await user.lessons('propose', 'mine', '--yes');
  expect(execGit(bare, 'branch', '--list', 'propose/*')).toContain('mine');
  expect(readFileSync(join(user.home, '.git-credentials'), 'utf8')).toContain('home:one');
});
