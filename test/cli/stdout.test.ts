import { expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';

const BODY = 'A línea of text.\n'.repeat(30_000);
const user = createUser(createFixtureDirectory({ '.agents/lessons/long.md': renderLesson('Long', undefined, BODY) }));
const runShell = (script) =>
  runProgram('bash', ['-o', 'pipefail', '-c', script, process.execPath, LESSONS], { cwd: user.home, env: user.env });

test.skipIf(process.platform === 'win32').each([
  ['a file', '"$0" "$1" show long > out.txt && cat out.txt'],
  // Initializing `process.stdout` makes the pipe non-blocking.
  [
    'a full non-blocking pipe',
    'echo process.stdout > a.cjs; "$0" -r ./a.cjs "$1" show long | (read -r; sleep 0.2; cat)',
  ],
])('long output to %s is complete', async (_, script) => {
  const { status, stdout } = await runShell(script);
  expect(status).toBe(0);
  expect(stdout.includes(BODY)).toBe(true);
});

test.skipIf(process.platform === 'win32')('a closed pipe is no failure', async () => {
  expect(await runShell('"$0" "$1" show long | head -c 1')).toMatchObject({ status: 0, stderr: '' });
});
