import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { LESSONS, runProgram } from '../support/user.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { installHosts } from './support/hosts-install.ts';

// Only the title links this lesson to the command, and without that link the match would be a pointer.
const LESSON = renderLesson('Check downloads before tar', '', 'MARK_RECALLED: `gzip: stdin: not in gzip format`');

beforeAll(installHosts);

test.each(Object.keys(HOSTS))('%s: a lesson without a trigger arrives after a real failure, once', async (name) => {
  const user = createHostUser(name);
  writeFiles(join(user.agents, 'lessons'), { 'download.md': LESSON });
  writeFiles(user.project, { 'page.tgz': '<html>404</html>' });
  const setup = await runProgram(process.execPath, [LESSONS, 'setup', name], { cwd: user.home, env: user.env });
  expect(setup).toMatchObject({ status: 0 });
  if (name === 'codex') await approveCodexHooks(user);
  const commands = ['echo "gzip: stdin: not in gzip format"', 'ls absent', 'tar xzf page.tgz', 'tar xzf page.tgz'];
  const { main } = await user.converse('go', { main: commands.map((line) => ({ calls: [HOSTS[name].shell(line)] })) });
  expect(main.map(({ body }) => body.split('MARK_RECALLED').length - 1)).toEqual([0, 0, 0, 1, 1]);
});
