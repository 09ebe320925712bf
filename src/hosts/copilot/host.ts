import { join } from 'node:path';
import type { Host } from '../host.ts';
import { createFlatHooksEditor } from '../setup/flat-hooks-editor.ts';
import { formatHookCommand, getPlatformShell, LAUNCH_FAILURE_NOTICE, type Launcher } from '../setup/launcher.ts';
import { createServerEditor, createStdioEntry } from '../setup/server-editor.ts';
import { hookPolicy } from './doctor.ts';
import { createCopilotHandlers } from './handlers.ts';
import { getDirectory, getHooksFile } from './paths.ts';

const createEntry = (launcher: string[]): object => ({ type: 'local', ...createStdioEntry(launcher), tools: ['*'] });

function createHandlers(launcher: Launcher): Record<string, object> {
  const key = getPlatformShell() === 'posix' ? 'bash' : 'powershell';
  const launchFailureOutput = { type: 'progress', message: LAUNCH_FAILURE_NOTICE };
  return createCopilotHandlers((isStart) => ({
    [key]: formatHookCommand(launcher, 'copilot', { isStart, launchFailureOutput }),
  }));
}

export const host: Omit<Host, 'name'> = {
  title: 'Copilot CLI',
  nextStep: 'Restart Copilot CLI.',
  getDirectory,
  createEditors: () => [
    createFlatHooksEditor(getHooksFile(), createHandlers),
    createServerEditor(join(getDirectory(), 'mcp-config.json'), 'mcpServers', createEntry),
  ],
  hookPolicy,
};
