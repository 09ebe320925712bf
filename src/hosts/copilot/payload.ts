// Copilot sends camelCase payloads without an event name to its own hooks, and snake_case ones to Claude Code's.
import type { Payload } from '../adapter.ts';
import { decodeJson, type ToolCallFields } from '../tool-call.ts';
import { getTranscriptFile } from './paths.ts';

export interface CopilotPayload extends Payload {
  sessionId?: string;
  agentId?: string;
  parentAgentId?: string;
  parent_agent_id?: string;
  /** The same for all `preToolUse` events of one model reply. */
  timestamp?: number | string;
  toolName?: string;
  toolArgs?: unknown;
  toolResult?: { textResultForLlm?: unknown };
  tool_result?: { text_result_for_llm?: unknown };
  error?: unknown;
  stopReason?: string;
}

const FILE_TOOLS = ['view', 'edit', 'create', 'Read', 'Edit', 'Write'];

/** Returns `payload` with Claude Code's event and field names. `session_id` is that of the parent agent. */
export function normalizePayload(payload: CopilotPayload): CopilotPayload {
  const session_id = payload.parentAgentId ?? payload.parent_agent_id ?? payload.sessionId ?? payload.session_id;
  return {
    transcript_path: typeof session_id === 'string' ? getTranscriptFile(session_id) : undefined,
    ...payload,
    ...normalizeToolCall(payload.toolName ?? payload.tool_name, payload.toolArgs ?? payload.tool_input),
    hook_event_name: payload.hook_event_name ?? inferEventName(payload),
    session_id,
    agent_id: payload.agentId ?? payload.agent_id,
    tool_response: payload.toolResult?.textResultForLlm ?? payload.tool_result?.text_result_for_llm,
  };
}

function inferEventName({ toolName, toolResult, error, prompt, stopReason, source }: CopilotPayload): string {
  if (toolName) return toolResult ? 'PostToolUse' : error === undefined ? 'PreToolUse' : 'PostToolUseFailure';
  if (prompt !== undefined) return 'UserPromptSubmit';
  if (stopReason) return 'Stop';
  return source ? 'SessionStart' : '';
}

function normalizeToolCall(toolName = '', rawInput: unknown): ToolCallFields {
  const input = decodeJson<Record<string, unknown>>(rawInput);
  // The input of `apply_patch` is the patch itself, or an object that holds it.
  const patch = input ? (input.input ?? input.patch) : rawInput;
  if (toolName === 'apply_patch') return { tool_name: toolName, tool_input: { command: patch } };
  if (FILE_TOOLS.includes(toolName) && input && typeof input === 'object') {
    const tool_input = { ...input, file_path: input.path, content: input.file_text ?? input.new_str };
    return { tool_name: toolName, tool_input };
  }
  // An MCP tool is named SERVER-TOOL. No built-in tool has a hyphen.
  return { tool_name: toolName.replace(/^(.+)-([^-]+)$/, 'mcp__$1__$2'), tool_input: rawInput };
}
