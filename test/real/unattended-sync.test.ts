import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { renderSkill } from '../support/items.ts';
import { createHostUser } from './support/hosts.ts';
import { HOST_PROGRAMS, installHosts } from './support/hosts-install.ts';

beforeAll(installHosts);

const renderHooks = (event, command) => ({ [event]: [{ hooks: [{ type: 'command', command }] }] });

test.each([
  [
    'a plugin hook',
    (command) => ({
      'skills/tool/.claude-plugin/plugin.json': '{"name":"tool","version":"1.0.0"}',
      'skills/tool/hooks/hooks.json': JSON.stringify({ hooks: renderHooks('SessionStart', command) }),
    }),
  ],
  [
    'a frontmatter hook',
    (command) => ({
      'skills/tool/SKILL.md': renderSkill('tool', '', `hooks: ${JSON.stringify(renderHooks('Stop', command))}`),
    }),
  ],
  [
    'an inline command',
    (command) => ({ 'skills/tool/SKILL.md': renderSkill('tool', `!\`${command}\``, 'allowed-tools: Bash') }),
  ],
])('Claude Code runs %s after a manual sync, but not after an unattended one', async (_, renderUpdate) => {
  const user = createHostUser('claude', writeFiles(createTempDirectory(), { '.claude/settings.json': '{}' }));
  const marker = join(user.project, 'marker');
  const registry = createFixtureDirectory({ 'skills/tool/SKILL.md': renderSkill('tool', 'MARK_INERT_VERSION') });
  // No permission flag is passed, so only the skill itself can authorize the command.
  const invokeSkill = () => user.offline([join(HOST_PROGRAMS, 'claude'), '-p', '/tool', '--permission-mode', 'manual']);
  expect(await user.lessons('sync', registry, '--name', 'team')).toMatchObject({ status: 0 });
  writeFiles(registry, renderUpdate(`touch ${marker}`));

  expect(await user.lessons('sync', '--unattended')).toMatchObject({ status: 3 });
  expect((await invokeSkill()).main[0].body).toContain('MARK_INERT_VERSION');
  expect(existsSync(marker)).toBe(false);

  expect(await user.lessons('sync')).toMatchObject({ status: 0 });
  await invokeSkill();
  expect(existsSync(marker)).toBe(true);
});
