import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createProject, renderLessonBlock } from '../capture/support.ts';
import { readFiles } from '../support/files.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { HOST_PROGRAMS, installHosts } from './support/hosts-install.ts';

beforeAll(installHosts);

describe.each(['claude', 'codex', 'gemini'])('%s', (name) => {
  const host = HOSTS[name];
  const user = createHostUser(name);
  const createShellTurn = (command) => ({ calls: [host.shell(command)] });
  const checkRequests = (requests, text) => requests.map(({ body }) => body.includes(text));

  beforeAll(async () => {
    await user.lessons('setup', name);
    if (name === 'codex') await approveCodexHooks(user);
  });

  test('a block from one conversation is scanned, accepted, and reaches the next', async () => {
    const block = renderLessonBlock({ trigger: 'uname', problem: 'uname hides the machine', solution: 'MARK_LEARNED' });
    const [{ body }] = (await user.converse('first', { main: [createShellTurn('git log --wrong'), { say: block }] }))
      .main;
    expect(body).toContain('#/lesson');
    expect(body).toMatch(/teach\b/);

    // Only the start of this conversation triggers the scan.
    const beforeAccept = await user.converse('second', { main: [createShellTurn('uname')] });
    expect(checkRequests(beforeAccept.main, 'MARK_LEARNED')).toEqual([false, false]);
    await expect
      .poll(() => user.json('review'), { timeout: 20_000 })
      .toMatchObject([{ tier: 1, solution: 'MARK_LEARNED' }]);
    await user.lessons('review', '--accept', (await user.json('review'))[0].id);

    const next = await user.converse('third', { main: [createShellTurn('uname')] });
    expect(checkRequests(next.main, 'MARK_LEARNED')).toEqual([false, true]);
    expect(await user.json('match', '--command', 'uname', { cwd: createProject('other') })).toEqual([]);
    expect((await user.json('scan')).candidates).toBe(0);
  });

  test('a lesson saved through the MCP tool applies in the same conversation, as advice', async () => {
    const lesson = {
      summary: 'id says little',
      solution: 'MARK_SAVED',
      trigger: 'command: id',
      tags: ['severity:data-loss'],
    };
    const main = [{ calls: [host.mcp('add', lesson)] }, createShellTurn('id')];
    const sandboxed = [join(HOST_PROGRAMS, name), 'exec', '-s', 'workspace-write', 'MAINTASK save'];
    const run = await (name === 'codex' ? user.offline(sandboxed, { main }) : user.converse('save', { main }));
    expect(checkRequests(run.main, '| MARK_SAVED')).toEqual([false, false, true]);
    expect(readFiles(join(user.agents, 'lessons'))['id-says-little.md']).not.toContain('action:');
  });

  test.skipIf(name === 'codex')('the slash commands reach the model', async () => {
    await user.lessons('add', '--trigger', 'always', '--body', 'MARK_ALWAYS');
    const { main } = await user.converse('/lessons:add MARK_REQUEST');
    expect(main[0].body).toContain('MARK_ALWAYS');
    expect(main[0].body).toMatch(/Save one lesson.*if any: MARK_REQUEST/);
  });
});

test('a correction that is typed while Claude Code works becomes a candidate', async () => {
  const user = createHostUser('claude');
  const renderUserMessage = (content) => JSON.stringify({ type: 'user', message: { role: 'user', content } });
  const script = `(echo "$1"; until [ -e started ]; do sleep 0.1; done; echo "$2") |
    claude -p --input-format stream-json --output-format stream-json --verbose --permission-mode manual --allowedTools Bash`;
  const main = [{ calls: [HOSTS.claude.shell('touch started; sleep 2; false')] }];
  await user.offline(
    ['bash', '-c', script, 'bash', renderUserMessage('Go'), renderUserMessage('No, we use pnpm here')],
    { main },
  );
  await user.lessons('scan');
  expect(await user.json('review')).toMatchObject([{ tier: 2, solution: 'No, we use pnpm here' }]);
});
