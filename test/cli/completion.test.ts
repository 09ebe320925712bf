import { beforeAll, expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createSubscriber } from '../support/team.ts';
import { LESSONS, runProgram } from '../support/user.ts';

let complete;
beforeAll(async () => {
  const { env, home } = await createSubscriber({
    'lessons/git/stash.md': renderLesson('Stash'),
    'lessons/x $(id).md': renderLesson('X'),
  });
  const bin = createFixtureDirectory({ lessons: `#!/bin/sh\nexec "${process.execPath}" "${LESSONS}" "$@"\n` });
  const script = `eval "$(lessons completion bash)"; COMP_WORDS=(lessons "$@"); COMP_CWORD=$#; _lessons
    for word in "\${COMPREPLY[@]}"; do echo "$word"; done`;
  complete = async (words) =>
    (
      await runProgram('bash', ['-c', script, 'bash', ...words], {
        cwd: home,
        env: { ...env, PATH: `${bin}:${env.PATH}` },
      })
    ).stdout
      .split('\n')
      .slice(0, -1);
});

test.skipIf(process.platform === 'win32').each([
  [['sy'], ['sync']],
  [['sync', '--fr'], ['--frozen']],
  [
    ['list', '--type', ''],
    ['lesson', 'skill'],
  ],
  [
    ['registry', ''],
    ['list', 'remove'],
  ],
  [['registry', 'remove', ''], ['team']],
  [['config', 'set', 'minP'], ['minPriority']],
  [['setup', 'cl'], ['claude']],
  [['show', 'git/'], ['git/stash']],
  [['diff', 'sta'], ['stash']],
  [['show', 'x'], ['x\\ \\$\\(id\\)']],
  [['validate', ''], []],
])('bash completes %j', async (words, expected) => {
  expect(await complete(words)).toEqual(expected);
});
