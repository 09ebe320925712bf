import { HOOK_TIMEOUT_SECONDS } from '../setup/hooks-editor.ts';

type CommandWrapper = (command: string) => string;

const EVENTS = ['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool', 'AfterAgent'];

export const TIMEOUT_MS = HOOK_TIMEOUT_SECONDS * 1000;

/** On timeout, Gemini CLI kills only the shell and then waits for the shell's child to exit. */
const killOnTimeout: CommandWrapper = (hook) => `exec 3<&0; trap 'kill -9 $!' TERM; ${hook} <&3 & wait $!`;

/** Returns one handler per event name. `isStart` is true for `SessionStart`. */
export function createGeminiHandlers(
  name: string,
  formatCommand: (isStart: boolean, wrapCommand: CommandWrapper) => string,
): Record<string, object> {
  const entries = EVENTS.map((event) => [
    event,
    { type: 'command', command: formatCommand(event === 'SessionStart', killOnTimeout), name, timeout: TIMEOUT_MS },
  ]);
  return Object.fromEntries(entries);
}
