import { HOOK_TIMEOUT_SECONDS } from '../setup/hooks-editor.ts';

const EVENTS = [
  'sessionStart',
  'beforeSubmitPrompt',
  'preToolUse',
  'beforeShellExecution',
  'postToolUse',
  'postToolUseFailure',
  'preCompact',
  'stop',
];

/**
 * Returns one handler per event name. `isStart` is true for `sessionStart`. Exit code 2 denies a call, and a command
 * list must be wrapped by `wrapForInlinePayload`.
 */
export function createCursorHandlers(formatCommand: (isStart: boolean) => string): Record<string, object> {
  const entries = EVENTS.map((event) => [
    event,
    { command: formatCommand(event === 'sessionStart'), timeout: HOOK_TIMEOUT_SECONDS },
  ]);
  return Object.fromEntries(entries);
}
