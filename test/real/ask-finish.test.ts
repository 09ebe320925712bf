import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { LESSONS, runProgram } from '../support/user.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { HOST_PROGRAMS, installHosts } from './support/hosts-install.ts';

const lessons = {
  'ask.md': renderLesson('Approval', 'action: ask\nmatch: {calls: [{command: touch}]}', 'MARK_ASK'),
  'finish.md': renderLesson('Check', "match: {finish: [{edited: '*.ts', unlessRan: ls checked}]}", 'MARK_FINISH'),
};

async function setUpHost(name) {
  const user = createHostUser(name);
  writeFiles(join(user.agents, 'lessons'), lessons);
  const setup = await runProgram(process.execPath, [LESSONS, 'setup', name], { cwd: user.home, env: user.env });
  expect(setup).toMatchObject({ status: 0 });
  if (name === 'codex') await approveCodexHooks(user);
  return user;
}

const findFirstRequest = (requests, text) => requests.findIndex(({ body }) => body.includes(text));

beforeAll(installHosts);

test.each(Object.keys(HOSTS))('%s: `ask` stops a headless call, and `finish` follows a failed check', async (name) => {
  const user = await setUpHost(name);
  const shell = (command) => ({ calls: [HOSTS[name].shell(command)] });
  const edit = shell('echo one > a.ts');
  const { main } = await user.converse('go', {
    main: [shell('touch ran'), shell('touch ran'), edit, shell('ls checked'), { say: 'Done.' }, edit],
  });
  expect(existsSync(join(user.project, 'ran'))).toBe(false);
  expect(findFirstRequest(main, 'MARK_ASK')).toBe(1);
  const canContinue = name !== 'opencode';
  expect([findFirstRequest(main, 'MARK_FINISH'), main.length]).toEqual(canContinue ? [5, 7] : [-1, 5]);

  const next = await user.converse('go on', { resume: true, main: [edit, shell('mkdir checked && ls checked')] });
  expect([findFirstRequest(next.main, 'MARK_FINISH'), next.main.length]).toEqual([0, 3]);
});

test('claude: `ask` reaches the permission prompt under bypassPermissions, and the answer decides', async () => {
  const user = await setUpHost('claude');
  // A client of the stream-json protocol, which stands in for the person: it rejects one call and approves the next.
  const client = `const [program, ...args] = process.argv.slice(1);
    const child = require('child_process').spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
    const send = (message) => child.stdin.write(JSON.stringify(message) + '\\n');
    send({ type: 'user', message: { role: 'user', content: 'MAINTASK go' } });
    require('readline').createInterface(child.stdout).on('line', (line) => {
      const { type, request_id, request } = JSON.parse(line);
      if (type === 'result') child.stdin.end();
      if (type !== 'control_request') return;
      console.log(JSON.stringify(request));
      const response = request.input.command === 'touch approved'
        ? { behavior: 'allow', updatedInput: request.input } : { behavior: 'deny', message: 'No' };
      send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
    });`;
  const flags = '-p --verbose --input-format stream-json --output-format stream-json --permission-prompt-tool stdio';
  const { stdout } = await user.offline(
    [
      'node',
      '-e',
      client,
      join(HOST_PROGRAMS, 'claude'),
      ...flags.split(' '),
      '--permission-mode',
      'bypassPermissions',
    ],
    {
      // The network namespace maps the user to root, for whom Claude Code allows this mode only in a sandbox.
      env: { IS_SANDBOX: '1' },
      main: ['mkdir unasked', 'touch rejected', 'touch approved'].map((line) => ({
        calls: [HOSTS.claude.shell(line)],
      })),
    },
  );
  expect(stdout.trim().split('\n')).toEqual([expect.stringContaining('MARK_ASK'), expect.stringContaining('MARK_ASK')]);
  const paths = ['unasked', 'rejected', 'approved'];
  expect(paths.filter((path) => existsSync(join(user.project, path)))).toEqual(['unasked', 'approved']);
});
