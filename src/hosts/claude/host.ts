import { SETUP_MARK } from '../../capture/instructions.ts';
import { serializeItem } from '../../format/write-item.ts';
import type { Host } from '../host.ts';
import {
  CALL_FIELDS,
  createHooksEditor,
  createLifecycleHandlers,
  createMcpHandler,
  HOOK_TIMEOUT_SECONDS,
} from '../setup/hooks-editor.ts';
import { createSlashCommandEditors } from '../setup/instruction-files.ts';
import { formatHookCommand, getPlatformShell, type Launcher } from '../setup/launcher.ts';
import { createServerEditor, createStdioEntry } from '../setup/server-editor.ts';
import { hookPolicy } from './doctor.ts';
import { getDirectory, getSettingsFile, getStateFile } from './paths.ts';
import { formatFallbackCommand } from './server-marker.ts';

export const host: Omit<Host, 'name'> = {
  title: 'Claude Code',
  nextStep: 'Restart Claude Code.',
  needsSkillLinks: true,
  getDirectory,
  // Not the directory itself, which sync creates for the skill links.
  listInstallMarkers: () => [getStateFile(), getSettingsFile()],
  createEditors: () => [
    createHooksEditor(getSettingsFile(), (launcher) => ({
      ...selectShell(createLifecycleHandlers(launcher, 'claude')),
      PreToolUse: createCallHandlers(launcher),
      PostToolUseFailure: createMcpHandler(
        { host: 'claude' },
        'agent_id',
        'error',
        'is_interrupt',
        'tool_name',
        'tool_input',
      ),
      PostToolBatch: createMcpHandler({ host: 'claude' }, 'agent_id', 'tool_calls'),
    })),
    createServerEditor(getStateFile(), 'mcpServers', (launcher) => ({ type: 'stdio', ...createStdioEntry(launcher) })),
    ...createSlashCommandEditors(getDirectory(), '.md', '$ARGUMENTS', ({ description, prompt }) =>
      serializeItem({ description, 'disable-model-invocation': true }, prompt).replace('\n', `\n# ${SETUP_MARK}\n`),
    ),
  ],
  hookPolicy,
};

/** Without `shell`, Claude Code on Windows uses Git Bash if it is installed, and PowerShell otherwise. */
function selectShell(handlers: Record<string, object>): Record<string, object> {
  if (getPlatformShell() === 'posix') return handlers;
  const entries = Object.entries(handlers).map(([event, handler]) => [event, { ...handler, shell: 'powershell' }]);
  return Object.fromEntries(entries);
}

/** PowerShell takes longer to start than Node, so on Windows a command that only tests for the server saves little. */
function createCallHandlers(launcher: Launcher): object[] {
  const handler = { type: 'command', timeout: HOOK_TIMEOUT_SECONDS };
  if (getPlatformShell() === 'powershell')
    return [{ ...handler, command: formatHookCommand(launcher, 'claude', { isStart: false }), shell: 'powershell' }];
  return [
    createMcpHandler({ host: 'claude', batches: 'yes' }, 'agent_id', ...CALL_FIELDS),
    { ...handler, command: formatFallbackCommand(launcher) },
  ];
}
