// Each host's repository-level hook file. Every event has a command, because a clone has no MCP server.
import { join } from 'node:path';
import { createCopilotHandlers } from '../copilot/handlers.ts';
import { PROJECT_HOOKS_FILE } from '../copilot/paths.ts';
import { createCursorHandlers } from '../cursor/handlers.ts';
import { createGeminiHandlers } from '../gemini/handlers.ts';
import type { ConfigEditor } from '../host.ts';
import { createPluginEditor, renderProjectPlugin } from '../opencode/plugin.ts';
import { createFlatHooksEditor } from '../setup/flat-hooks-editor.ts';
import { createHooksEditor, HOOK_TIMEOUT_SECONDS, LIFECYCLE_EVENTS } from '../setup/hooks-editor.ts';
import * as command from './command.ts';

export interface ProjectHookFile {
  /** Relative to the project root. */
  path: string;
  /** What each user must do before the host runs a repository's hooks. */
  trustStep?: string;
  createEditor(file: string): ConfigEditor;
}

const getFailureOutput = (isStart: boolean): Record<string, string> | undefined =>
  isStart ? { systemMessage: command.RUNTIME_FAILURE_NOTICE } : undefined;

function createHandlers(hostName: string, callEvents: string[], directoryVariable?: string): Record<string, object> {
  const entries = [...LIFECYCLE_EVENTS, ...callEvents].map((event) => {
    const options = { failureOutput: getFailureOutput(event === 'SessionStart'), directoryVariable };
    const line = command.formatPortableCommand(hostName, options);
    return [event, { type: 'command', command: line, timeout: HOOK_TIMEOUT_SECONDS }];
  });
  return Object.fromEntries(entries);
}

function formatCopilotCommands(isStart: boolean): { bash: string; powershell: string } {
  const failureOutput = isStart ? { type: 'progress', message: command.RUNTIME_FAILURE_NOTICE } : undefined;
  return {
    bash: command.formatPosixCommand('copilot', { failureOutput }),
    powershell: command.formatPowerShellCommand('copilot', { failureOutput }),
  };
}

export const PROJECT_HOOK_FILES: Record<string, ProjectHookFile> = {
  claude: {
    path: '.claude/settings.json',
    createEditor: (file) =>
      createHooksEditor(file, () =>
        createHandlers('claude', ['PreToolUse', 'PostToolUseFailure', 'PostToolBatch'], 'CLAUDE_PROJECT_DIR'),
      ),
  },
  codex: {
    path: '.codex/hooks.json',
    trustStep: 'Codex skips these hooks until each user trusts the project and approves them under `/hooks`.',
    createEditor: (file) =>
      createHooksEditor(file, () => createHandlers('codex', ['PreToolUse', 'PostToolUse']), { keepsIndexes: true }),
  },
  gemini: {
    path: '.gemini/settings.json',
    trustStep: 'Gemini CLI runs these hooks only in a trusted directory.',
    createEditor: (file) =>
      createHooksEditor(file, () =>
        createGeminiHandlers('lessons-project', (isStart, wrapCommand) =>
          command.formatPortableCommand('gemini', { failureOutput: getFailureOutput(isStart), wrapCommand }),
        ),
      ),
  },
  opencode: {
    path: '.opencode/plugins/lessons-project.js',
    createEditor: (file) =>
      createPluginEditor(file, () =>
        renderProjectPlugin(`../../${command.RUNTIME_SCRIPT}`, command.RUNTIME_FAILURE_NOTICE),
      ),
  },
  cursor: {
    path: '.cursor/hooks.json',
    // Cursor starts these in the project root, and only exit code 2 denies a call.
    createEditor: (file) =>
      createFlatHooksEditor(file, () => createCursorHandlers(() => command.formatPlainCommand('cursor'))),
  },
  copilot: {
    path: PROJECT_HOOKS_FILE,
    trustStep:
      '`copilot -p` runs these hooks only in a trusted directory, or with GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.',
    createEditor: (file) => createFlatHooksEditor(file, () => createCopilotHandlers(formatCopilotCommands)),
  },
};

/** Returns the editor of the hook file of `hostName` in the project at `root`. */
export function createProjectEditor(hostName: string, root: string): ConfigEditor {
  const { path, createEditor } = PROJECT_HOOK_FILES[hostName] as ProjectHookFile;
  return createEditor(join(root, path));
}
