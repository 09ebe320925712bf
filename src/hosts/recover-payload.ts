// A message that is too large or is not JSON may still be a tool call, which must not run unchecked.
import { LessonsError } from '../format/errors.ts';
import { formatBytes, limits } from '../format/limits.ts';
import type { Payload } from './adapter.ts';

/** The payload of an MCP hook also names its host, and Codex's thread. */
export type McpPayload = Payload & { host?: unknown; thread_id?: unknown };

/** Hosts write their short fields before or after `tool_input`, within this many bytes of either end. */
export const EDGE_BYTES = 4096;

const SHORT_FIELD =
  /"(host|batches|cursor_version|hook_event_name|session_id|agent_id|threadId|cwd|transcript_path|reply|tool_name|tool_use_id|conversation_id|sessionId|agentId|parentAgentId|toolName)"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/])*")/gu;

const RESULT_KEY = /"(toolResult|tool_result|tool_output|tool_response|error|error_message)"\s*:/;

export const createSizeLimitError = (): LessonsError =>
  new LessonsError('too-large', `The message is over ${formatBytes(limits.messageBytes)}`);

/** Returns the short fields in `text` with `message_error` set to `reason`, or undefined for any event but `callEventName`. */
export function recoverCallPayload(text: string, reason: string, callEventName: string): McpPayload | undefined {
  const edges = `${text.slice(0, EDGE_BYTES)}\n${text.slice(-EDGE_BYTES)}`;
  // Reversed, so that the first occurrence of a field wins.
  const entries = [...edges.matchAll(SHORT_FIELD)].map(([, name, value = '']) => [name, JSON.parse(value)]).reverse();
  const { threadId, ...fields } = Object.fromEntries(entries);
  // Copilot names no event, and Cursor names it after `tool_input`, where `text` may be truncated.
  const isCall = fields.hook_event_name
    ? fields.hook_event_name === callEventName
    : (fields.toolName ?? (fields.conversation_id && fields.tool_name)) && !RESULT_KEY.test(text);
  if (!isCall) return undefined;
  return { ...fields, hook_event_name: callEventName, thread_id: threadId, message_error: reason };
}
