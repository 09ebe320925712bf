import { HOOK_TIMEOUT_SECONDS } from '../setup/hooks-editor.ts';

/** Copilot runs `powershell` on Windows and `bash` elsewhere. A non-zero exit code on `preToolUse` denies the call. */
export interface CopilotCommands {
  bash?: string;
  powershell?: string;
}

const EVENTS = ['sessionStart', 'userPromptSubmitted', 'preToolUse', 'postToolUse', 'postToolUseFailure', 'agentStop'];

/** Returns one handler per event name. `isStart` is true for `sessionStart`. */
export function createCopilotHandlers(formatCommands: (isStart: boolean) => CopilotCommands): Record<string, object> {
  const entries = EVENTS.map((event) => [
    event,
    { type: 'command', ...formatCommands(event === 'sessionStart'), timeoutSec: HOOK_TIMEOUT_SECONDS },
  ]);
  return Object.fromEntries(entries);
}
