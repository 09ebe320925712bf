import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, expect, test, vi } from 'vitest';
import { renderPlugin } from '../../src/hosts/opencode/plugin.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { LESSONS } from '../support/user.ts';
import { createConversation, STASH } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

/** Returns a function that sends one shell call, in a new reply, through the plugin that runs `script`. */
async function loadPlugin(script) {
  const directory = createFixtureDirectory({ 'plugin.mjs': renderPlugin([process.execPath, script]) });
  const { LessonsPlugin } = await import(pathToFileURL(join(directory, 'plugin.mjs')).href);
  const handlers = await LessonsPlugin({ directory });
  return async (command) => {
    await handlers['chat.params']({ sessionID: 'one' });
    await handlers['tool.execute.before']({ sessionID: 'one', tool: 'bash', callID: 'call' }, { args: { command } });
  };
}

test('the plugin denies with damaged settings, and pauses an oversized call once', async () => {
  const { home, agents } = createConversation('opencode', { 'stash.md': STASH });
  vi.stubEnv('HOME', home);
  vi.stubEnv('USERPROFILE', home);
  writeFiles(agents, { 'lessons.json': '{' });
  const sendCall = await loadPlugin(LESSONS);
  await expect(sendCall('git stash')).rejects.toThrow('# Stash');
  await expect(sendCall('x'.repeat(17 << 20))).rejects.toThrow('over 16 MiB');
  await expect(sendCall('x'.repeat(17 << 20))).resolves.toBeUndefined();
});

test.skipIf(process.platform === 'win32')('the plugin pauses a call once if the hook is killed', async () => {
  const sendCall = await loadPlugin(
    join(createFixtureDirectory({ 'crash.cjs': "process.kill(process.pid, 'SIGKILL')" }), 'crash.cjs'),
  );
  await expect(sendCall('ls')).rejects.toThrow('timed out or crashed (SIGKILL)');
  await expect(sendCall('ls')).resolves.toBeUndefined();
});
