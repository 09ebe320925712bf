import { getHostConfigDirectory } from '../../home/host-directories.ts';
import type { CallResult, HookEvent, TurnTracker } from '../../hook/event.ts';
import type { Observation } from '../../match/observation.ts';
import { findReplyId, readRecentTexts } from '../../transcripts/claude.ts';
import { toArray } from '../../transcripts/events.ts';
import * as common from '../adapter.ts';
import { decodeJson, parseToolCall } from '../tool-call.ts';

interface ClaudePayload extends common.Payload {
  error?: string;
  is_interrupt?: boolean | string;
  tool_calls?: unknown;
  /** Set by setup's hook definition: `PostToolBatch` is configured, and alone marks that the model saw a denial. */
  batches?: string;
  /** Cursor runs Claude Code's hooks with its own payloads and semantics. */
  cursor_version?: string;
}

export const adapter: common.Adapter<ClaudePayload> = {
  callEventName: 'PreToolUse',
  hasScannedTranscripts: true,
  formatResponse: common.formatResponse,
  parseEvent(payload) {
    if (payload.cursor_version) return undefined;
    switch (payload.hook_event_name) {
      case 'UserPromptSubmit': {
        const kind = payload.prompt?.startsWith('<task-notification>') ? 'words' : 'prompt';
        const skillDirectories = common.listSkillDirectories(getHostConfigDirectory('claude'), '.claude');
        return {
          ...common.createEvent('prompt', payload, common.observeTexts(kind, [payload.prompt])),
          skillDirectories,
        };
      }
      case 'PreToolUse':
        return { ...common.createCallEvent(payload, trackTurns(payload), observeReplies(payload)), canAsk: true };
      case 'PostToolUseFailure':
        return {
          ...createResultEvent(payload, String(payload.is_interrupt) === 'true' ? [] : [formatError(payload)]),
          // The hook definition omits the id, which `PostToolBatch` then reports.
          failedCallIds: payload.tool_use_id ? [payload.tool_use_id] : [],
        };
      case 'PostToolBatch':
        return {
          ...createResultEvent(payload, listRejections(payload)),
          endsBatch: true,
          readResults: () => listResults(payload),
          failedCallIds: listFailedCallIds(payload),
        };
      default:
        return common.parseLifecycleEvent(payload);
    }
  },
};

const observeReplies = ({ transcript_path, agent_id }: ClaudePayload): Observation[] =>
  common.observeTexts('words', readRecentTexts(transcript_path, agent_id));

const createResultEvent = (payload: ClaudePayload, errors: unknown[]): HookEvent =>
  common.createEvent('result', payload, [
    ...common.observeFailures(errors, parseToolCall(payload).command),
    ...observeReplies(payload),
  ]);

function formatError({ error = '' }: ClaudePayload): string {
  const [line, exitCode] = /^Exit code (\d+)\n?/.exec(error) ?? [];
  return line ? common.formatCommandFailure(error.slice(line.length), exitCode) : error;
}

/** Returns the errors of calls that failed validation, such as an edit of absent text. They have no failure event. */
function listRejections({ tool_calls }: ClaudePayload): unknown[] {
  return toArray(decodeJson(tool_calls)).map(
    ({ tool_response }) =>
      typeof tool_response === 'string' && /^<tool_use_error>(.*)<\/tool_use_error>/s.exec(tool_response)?.[1],
  );
}

/** A batch has no error flag. These start the result of a call that failed, was rejected or has not completed. */
const FAILED_RESULT =
  /^(Exit code \d|<tool_use_error>|Command (timed out|running in background)|The user doesn't want|Permission (to use|for this)|.{0,200}(requires? approval|requested permissions))/;

function listFailedCallIds({ tool_calls }: ClaudePayload): string[] {
  return toArray(decodeJson(tool_calls))
    .filter(({ tool_response }) => typeof tool_response === 'string' && FAILED_RESULT.test(tool_response))
    .map(({ tool_use_id }) => String(tool_use_id));
}

/** Omits the calls that a guard denied. */
function listResults({ tool_calls }: ClaudePayload): CallResult[] {
  return toArray(decodeJson(tool_calls)).flatMap((call) => {
    const response = typeof call.tool_response === 'string' ? call.tool_response : '';
    const hasFailed = FAILED_RESULT.test(response);
    if (!hasFailed && response.includes('[lessons:begin] This call')) return [];
    const { tool, command } = parseToolCall(call);
    return [{ tool, command, hasFailed }];
  });
}

function trackTurns({ transcript_path, agent_id, tool_use_id, batches }: ClaudePayload): TurnTracker {
  return {
    mark: tool_use_id ?? '',
    follows(mark) {
      if (batches) return false;
      if (mark === tool_use_id) return undefined;
      const [earlier, current] = [mark, tool_use_id].map((id) => id && findReplyId(transcript_path, agent_id, id));
      return earlier && current ? earlier !== current : undefined;
    },
  };
}
