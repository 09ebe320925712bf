import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createApiUser } from './support.ts';

test.each(['local', 'synced'])(
  '%s: a guard with a disabled rule is reported, and its other rules deny',
  async (origin) => {
    const user = createApiUser();
    const guard = renderLesson(
      'Guard',
      'action: block\nmatch:\n  calls: [{command: git push, branch: main}, {command: rm r\u00e9sum\u00e9}]',
    );
    const directory = createFixtureDirectory({ 'lessons/guard.md': guard });
    if (origin === 'local') await user.lessons('config', 'set', 'dirs', directory);
    else await user.sync({ source: directory, name: 'team' });
    const file =
      origin === 'local' ? join(directory, 'lessons', 'guard.md') : join(user.agents, 'lessons', 'team', 'guard.md');
    expect((await user.refresh()).diagnostics).toMatchObject([{ file, rule: 'unknown-key', severity: 'error' }]);
    expect(await user.json('match', '--command', 'git push')).toEqual([]);
    expect(await user.json('match', '--command', 'rm re\u0301sume\u0301')).toMatchObject([{ action: 'block' }]);
    const { status, stdout, stderr } = await user.lessons('build', directory, '--out', createTempDirectory());
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining('Unknown key `branch`')]);
  },
);

test('a synced guard with an invalid regex pauses once, is reported, and its other rules deny', async () => {
  const user = createApiUser();
  const guard = renderLesson('Guard', "action: block\nmatch:\n  calls: [{regex: '('}, {command: rm -rf}]");
  const source = createFixtureDirectory({ 'lessons/guard.md': guard });
  await user.sync({ source, name: 'team' });
  const runHook = async (hook_event_name, command) => {
    const payload = { session_id: 'a', cwd: user.home, hook_event_name, tool_name: 'Bash', tool_input: { command } };
    return (await user.lessons('hook', 'claude', { input: JSON.stringify({ ...payload, batches: 'yes' }) })).stdout;
  };
  expect((await user.refresh()).diagnostics).toMatchObject([{ rule: 'bad-regex' }]);
  expect((await user.lessons('doctor')).stdout).toContain('team:guard: Invalid regular expression');
  expect(await runHook('PreToolUse', 'ls')).toMatch(/was paused.*Invalid regular expression/);
  await runHook('PostToolBatch');
  expect(await runHook('PreToolUse', 'pwd')).toBe('');
  expect(await runHook('PreToolUse', 'rm -rf a')).toContain('was blocked');
  expect((await user.lessons('build', source, '--out', createTempDirectory())).status).toBe(1);
});
