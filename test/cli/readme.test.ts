import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { createUser } from '../support/user.ts';

const README = readFileSync('README.md', 'utf8');

test.skipIf(process.platform === 'win32')(
  "the README's denial is the hook's output for the README's lesson",
  async () => {
    const [, lesson, command, denial] = /```markdown\n(.*?)```.*?`(.*?)`.*?```text\n(.*?)\n```/s.exec(README);
    const { lessons, home } = createUser();
    await lessons('sync', createFixtureDirectory({ 'registry/lessons/prisma-migrate.md': lesson }), '--name', 'team');
    const event = {
      hook_event_name: 'PreToolUse',
      session_id: 'a',
      cwd: home,
      tool_name: 'Bash',
      tool_input: { command },
    };
    const { stdout } = await lessons('hook', 'claude', { input: JSON.stringify(event) });
    expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({
      permissionDecision: 'deny',
      permissionDecisionReason: denial.replace('/home/dev', home),
    });
  },
);

test('the README links to every file in docs/', () => {
  expect(readdirSync('docs').filter((name) => !README.includes(`](docs/${name}`))).toEqual([]);
});
