import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { serveRepository } from './fetch-helpers.ts';

const FILES = Object.fromEntries(['a', 'b', 'c'].map((name) => [`skills/${name}/SKILL.md`, renderSkill(name)]));

const listSkills = (user) => readdirSync(join(user.agents, 'skills')).filter((name) => !name.startsWith('.'));

test('OWNER/REPO@SKILL adds to the selection, and OWNER/REPO/PATH keeps its subdirectory', async () => {
  const { server } = await serveRepository(FILES);
  const user = createUser();
  writeFiles(user.home, { '.gitconfig': `[url "${server.url}/"]\ninsteadOf = https://github.com/\n` });
  await user.lessons('sync', 'team/notes@a');
  expect(listSkills(user)).toEqual(['a']);
  expect((await user.lessons('sync', 'team/notes@missing')).stderr).toContain('missing"');
  await user.lessons('sync', 'team/notes@b');
  expect(listSkills(user)).toEqual(['a', 'b']);
  await user.lessons('sync', 'team/notes/skills/c');
  expect(await user.json('sync')).toMatchObject({ homes: [{ changes: [] }] });
  expect(listSkills(user)).toEqual(['a', 'b', 'c']);
});

test.skipIf(process.platform === 'win32')('sync --unattended does not run core.askPass', async () => {
  const { url } = await serveRepository(FILES, { login: 'me:me' });
  const user = createUser();
  const askpass = join(createFixtureDirectory({ askpass: '#!/bin/sh\ntouch "$0.called"; echo me' }), 'askpass');
  writeFiles(user.home, { '.gitconfig': `[core]\naskPass = ${askpass}\n` });
  writeFiles(user.agents, { 'lessons.json': JSON.stringify({ registries: [{ name: 'team', source: url }] }) });
  await user.lessons('sync', '--unattended');
  expect(existsSync(`${askpass}.called`)).toBe(false);
  await user.lessons('sync');
  expect(listSkills(user)).toEqual(['a', 'b', 'c']);
});
