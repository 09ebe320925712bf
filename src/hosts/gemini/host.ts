import { stringify } from 'smol-toml';
import { SETUP_MARK } from '../../capture/instructions.ts';
import type { Host } from '../host.ts';
import { createHooksEditor } from '../setup/hooks-editor.ts';
import { createSlashCommandEditors } from '../setup/instruction-files.ts';
import { formatHookCommand } from '../setup/launcher.ts';
import { createServerEditor, createStdioEntry, SERVER_NAME } from '../setup/server-editor.ts';
import { getDirectory, getSettingsFile, hookPolicy } from './doctor.ts';
import { createGeminiHandlers, TIMEOUT_MS } from './handlers.ts';

export const host: Omit<Host, 'name'> = {
  title: 'Gemini CLI',
  nextStep: 'Restart Gemini CLI. It runs hooks only in directories that you have told it to trust.',
  getDirectory,
  createEditors: () => [
    createHooksEditor(getSettingsFile(), (launcher) =>
      createGeminiHandlers(SERVER_NAME, (isStart, wrapCommand) =>
        formatHookCommand(launcher, 'gemini', { isStart, wrapCommand }),
      ),
    ),
    // The default timeout for a server is ten minutes.
    createServerEditor(getSettingsFile(), 'mcpServers', (launcher) => ({
      ...createStdioEntry(launcher),
      timeout: 2 * TIMEOUT_MS,
    })),
    ...createSlashCommandEditors(getDirectory(), '.toml', '{{args}}', (keys) => `# ${SETUP_MARK}\n${stringify(keys)}`),
  ],
  hookPolicy,
};
