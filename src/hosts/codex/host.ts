// Codex revokes its approval of a hook whose definition changes, so these handlers must not change between releases.
import type { Host } from '../host.ts';
import { CALL_FIELDS, createHooksEditor, createLifecycleHandlers, createMcpHandler } from '../setup/hooks-editor.ts';
import type { Launcher } from '../setup/launcher.ts';
import { createConfigEditor, getDirectory, getHooksFile } from './config.ts';
import { hookPolicy } from './doctor.ts';

const createHandlers = (launcher: Launcher): Record<string, object> => ({
  ...createLifecycleHandlers(launcher, 'codex'),
  PreToolUse: createMcpHandler({ host: 'codex' }, ...CALL_FIELDS),
  // A call's output can be large, and is in the transcript anyway.
  PostToolUse: createMcpHandler({ host: 'codex' }, 'tool_use_id'),
});

export const host: Omit<Host, 'name'> = {
  title: 'Codex',
  nextStep:
    'Start `codex` and approve the lessons hooks when it asks. Until then it skips them, and `codex exec` does not say so.',
  getDirectory,
  createEditors: () => [
    createHooksEditor(getHooksFile(), createHandlers, { keepsIndexes: true }),
    createConfigEditor(),
  ],
  hookPolicy,
};
