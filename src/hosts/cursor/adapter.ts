// Follows Cursor's documentation. Its transcript format is undocumented, so only payloads are read.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { HookEvent, HookResponse } from '../../hook/event.ts';
import type { Observation } from '../../match/observation.ts';
import * as common from '../adapter.ts';
import { decodeJson, parseToolCall } from '../tool-call.ts';

interface CursorPayload extends common.Payload {
  conversation_id?: string;
  workspace_roots?: string[];
  command?: string;
  /** JSON text. */
  tool_output?: unknown;
  error_message?: string;
  failure_type?: string;
  is_interrupt?: boolean;
  /** For `stop`. */
  status?: string;
}

interface ShellOutput {
  exitCode?: number;
  output?: string;
  stdout?: string;
  stderr?: string;
}

/** Cloud agents and subagents have no `sessionStart`, and `preCompact` cannot carry advice. */
const START: Observation = { kind: 'start' };

export const adapter: common.Adapter<CursorPayload> = {
  callEventName: 'preToolUse',
  formatResponse,
  parseEvent(rawPayload) {
    const payload = normalizePayload(rawPayload);
    switch (payload.hook_event_name) {
      case 'sessionStart':
        return common.createStartEvent(payload);
      case 'preCompact':
        return { ...common.createStartEvent({ ...payload, source: 'compact' }), observations: [], opensContext: false };
      case 'beforeSubmitPrompt': {
        const skillDirectories = ['.cursor', '.claude', '.codex'].flatMap((name) =>
          common.listSkillDirectories(join(homedir(), name), name),
        );
        return common.createPromptEvent(payload, skillDirectories);
      }
      case 'preToolUse':
        return parseCallEvent(payload);
      case 'beforeShellExecution':
        return parseCallEvent({ ...payload, tool_name: 'Shell', tool_input: { command: payload.command } });
      case 'postToolUse':
      case 'postToolUseFailure':
        return parseResultEvent(payload);
      case 'stop':
        return { ...common.createEndEvent(payload), canContinue: (payload.status ?? 'completed') === 'completed' };
      default:
        return undefined;
    }
  },
};

/** Returns `payload` with Claude Code's field names. A user-level hook starts in `~/.cursor`, not in the project. */
function normalizePayload(payload: CursorPayload): CursorPayload {
  const input = decodeJson<Record<string, unknown>>(payload.tool_input);
  const isFileTool = /^(Read|Write|Delete)$/.test(payload.tool_name ?? '') && typeof input === 'object';
  // On Windows, a root is the path of a URI, such as `/c:/project`.
  const rootPath = payload.workspace_roots?.[0];
  const root = typeof rootPath === 'string' && rootPath.replace(/^\/(?=[a-z]:)/i, '');
  return {
    ...payload,
    session_id: payload.conversation_id ?? payload.session_id,
    cwd: payload.cwd || root || process.env.CURSOR_PROJECT_DIR,
    tool_name: payload.tool_name?.replace(/^MCP:/, 'mcp__'),
    tool_input: isFileTool ? { file_path: input.path, content: input.contents, ...input } : payload.tool_input,
  };
}

/**
 * Cursor ignores `ask` on `preToolUse`, and enforces it on the `beforeShellExecution` event that follows for a command.
 * A remote workspace may be a cloud agent's, where nobody answers.
 */
function parseCallEvent(payload: CursorPayload): HookEvent {
  const canAsk = payload.tool_name === 'Shell' && !process.env.CURSOR_CODE_REMOTE;
  return { ...common.createCallEvent(payload, common.trackTurnsByReply(undefined)), canAsk, dropsAdvice: true };
}

function parseResultEvent(payload: CursorPayload): HookEvent {
  const call = parseToolCall(payload);
  const failures = common.observeFailures([payload.error_message, parseCommandFailure(payload)], call.command);
  const hasFailed = failures.length > 0 || payload.hook_event_name === 'postToolUseFailure';
  // A command has two call events, and only the first has an id.
  const failedCallIds = hasFailed ? [payload.tool_use_id, call.command].filter((id) => id !== undefined) : [];
  // The error of a denied call is the denial's own text.
  const wasStopped = payload.is_interrupt || payload.failure_type === 'permission_denied';
  return { ...common.createEvent('result', payload, wasStopped ? [] : [START, call, ...failures]), failedCallIds };
}

function parseCommandFailure({ tool_name, tool_output }: CursorPayload): string | undefined {
  const { exitCode, output, stdout, stderr } = (tool_name === 'Shell' && decodeJson<ShellOutput>(tool_output)) || {};
  if (!exitCode || typeof exitCode === 'object') return undefined;
  return common.formatCommandFailure(
    [output, stdout, stderr].filter((text) => text && typeof text === 'string').join('\n'),
    exitCode,
  );
}

/** Only a denial can show text to the user, so the model is asked to relay a `notice` from `sessionStart`. */
function formatResponse(
  { denial, question, continuation, text, notice }: HookResponse,
  payload: CursorPayload,
): object | undefined {
  if (continuation) return { followup_message: continuation };
  if (question) return { permission: 'ask', agent_message: text, user_message: question };
  if (denial) return { permission: 'deny', agent_message: text ?? '', user_message: text ?? '' };
  const relayedNotice = payload.hook_event_name === 'sessionStart' && notice && `Tell the user: ${notice}`;
  const context = [relayedNotice, text].filter(Boolean).join('\n');
  return context ? { additional_context: context } : undefined;
}
