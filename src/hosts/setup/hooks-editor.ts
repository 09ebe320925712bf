// Edits hook handlers in settings of the form `hooks.EVENT[group].hooks[index]`.
import { getJsonValue, removeJsonValue, setJsonValue } from '../../home/edit-json.ts';
import type { ConfigEditor } from '../host.ts';
import { createHandlerEditor, type HandlerFactory } from './handler-editor.ts';
import { formatHookCommand, isHookCommand, type Launcher, type Shell } from './launcher.ts';
import { SERVER_NAME } from './server-editor.ts';

type Handler = { type?: string; command?: string; server?: string };
type HandlerGroups = { hooks?: Handler[] }[];

export const HOOK_TIMEOUT_SECONDS = 10;
export const LIFECYCLE_EVENTS = ['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'Stop'];
export const CALL_FIELDS = ['tool_name', 'tool_input', 'tool_use_id'];

/** Returns command handlers, by event name, for the events that occur at most once per turn. */
export function createLifecycleHandlers(launcher: Launcher, hostName: string, shell?: Shell): Record<string, object> {
  const entries = LIFECYCLE_EVENTS.map((event) => {
    const command = formatHookCommand(launcher, hostName, { shell, isStart: event === 'SessionStart' });
    return [event, { type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS }];
  });
  return Object.fromEntries(entries);
}

/** Returns a handler that sends `constants` and the payload's `fields` to the MCP server, so no process starts. */
export function createMcpHandler(constants: object, ...fields: string[]): object {
  const names = ['hook_event_name', 'session_id', 'cwd', 'transcript_path', ...fields];
  const input = { ...constants, ...Object.fromEntries(names.map((name) => [name, `\${${name}}`])) };
  return { type: 'mcp_tool', server: SERVER_NAME, tool: 'hook', input, timeout: HOOK_TIMEOUT_SECONDS };
}

export const isLessonsHandler = (handler: Handler | null): boolean =>
  handler?.type === 'mcp_tool' ? handler.server === SERVER_NAME : isHookCommand(handler?.command);

/** For a host that approves hooks by index, `keepsIndexes` leaves an empty group where a removal would shift later groups. */
export function createHooksEditor(
  file: string,
  createHandlers: HandlerFactory,
  { keepsIndexes = false } = {},
): ConfigEditor {
  return createHandlerEditor(file, createHandlers, {
    findHandlers: ({ hooks }) =>
      (Array.isArray(hooks) ? hooks : []).flatMap((handler, index) =>
        isLessonsHandler(handler) ? [['hooks', index]] : [],
      ),
    createEntry: (handler) => ({ hooks: [handler] }),
    removeHandler(text, path) {
      const [groups = [], group] = [getJsonValue<HandlerGroups>(text, path.slice(0, 2)), Number(path[2])];
      if (groups[group]?.hooks?.length !== 1) return removeJsonValue(text, path);
      if (keepsIndexes && group < groups.length - 1) return setJsonValue(text, path.slice(0, 4), []);
      return removeJsonValue(text, path.slice(0, 3));
    },
  });
}
