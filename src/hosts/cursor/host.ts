import { homedir } from 'node:os';
import { join } from 'node:path';
import { getSystemDirectory } from '../doctor/hook-policy.ts';
import type { Host } from '../host.ts';
import { createFlatHooksEditor } from '../setup/flat-hooks-editor.ts';
import {
  formatHookCommand,
  getPlatformShell,
  LAUNCH_FAILURE_NOTICE,
  type Launcher,
  wrapForInlinePayload,
} from '../setup/launcher.ts';
import { createServerEditor, createStdioEntry } from '../setup/server-editor.ts';
import { createCursorHandlers } from './handlers.ts';

const getDirectory = (): string => join(homedir(), '.cursor');

function createHandlers(launcher: Launcher): Record<string, object> {
  const launchFailureOutput = { additional_context: `${LAUNCH_FAILURE_NOTICE} Tell the user.` };
  return createCursorHandlers((isStart) =>
    wrapForInlinePayload(formatHookCommand(launcher, 'cursor', { isStart, launchFailureOutput }), getPlatformShell()),
  );
}

export const host: Omit<Host, 'name'> = {
  title: 'Cursor',
  nextStep: 'Restart Cursor.',
  getDirectory,
  hookPolicy: { listManagedFiles: () => [join(getSystemDirectory('cursor', 'Cursor'), 'hooks.json')] },
  createEditors: () => [
    createFlatHooksEditor(join(getDirectory(), 'hooks.json'), createHandlers),
    createServerEditor(join(getDirectory(), 'mcp.json'), 'mcpServers', createStdioEntry),
  ],
};
