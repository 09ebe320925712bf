import { getHostConfigDirectory } from '../../home/host-directories.ts';
import type { CallResult } from '../../hook/event.ts';
import type { Observation } from '../../match/observation.ts';
import { findCommand, readRecentActivity } from '../../transcripts/codex.ts';
import * as common from '../adapter.ts';

/** `thread_id` comes from the MCP request, because Codex drops a hook that references an absent `agent_id`. */
export const adapter: common.Adapter<{ thread_id?: string }> = {
  callEventName: 'PreToolUse',
  hasScannedTranscripts: true,
  formatResponse: common.formatResponse,
  parseEvent(rawPayload) {
    const { thread_id, session_id, agent_id = thread_id === session_id ? '' : thread_id } = rawPayload;
    const payload = { ...rawPayload, agent_id };
    switch (payload.hook_event_name) {
      case 'UserPromptSubmit':
        return common.createPromptEvent(
          payload,
          common.listSkillDirectories(getHostConfigDirectory('codex'), '.codex'),
        );
      case 'PreToolUse': {
        const { observations, replyId } = observeTranscript(payload);
        return common.createCallEvent(payload, common.trackTurnsByReply(replyId), observations);
      }
      case 'PostToolUse': {
        const { observations, hasFailed } = observeTranscript(payload);
        const failedCallIds = hasFailed ? [payload.tool_use_id ?? ''] : [];
        return {
          ...common.createEvent('result', payload, observations),
          failedCallIds,
          readResults: () => readResults(payload),
        };
      }
      default:
        return common.parseLifecycleEvent(rawPayload);
    }
  },
};

function readResults({ transcript_path, tool_use_id }: common.Payload): CallResult[] {
  const event = findCommand(transcript_path, tool_use_id);
  return event?.kind === 'shell' ? [{ tool: 'shell', command: event.command, hasFailed: event.failed }] : [];
}

/** Exit codes and patch failures appear only in the transcript. */
function observeTranscript(payload: common.Payload): {
  observations: Observation[];
  replyId?: string;
  hasFailed: boolean;
} {
  const { entries, replyId } = readRecentActivity(payload.transcript_path, payload.tool_use_id);
  const observations = entries.flatMap(({ kind, text, exitCode, command }) =>
    kind === 'words'
      ? common.observeTexts(kind, [text])
      : common.observeFailures(
          [exitCode ? common.formatCommandFailure(payload.tool_response ?? text, exitCode) : text],
          command,
        ),
  );
  return { observations, replyId, hasFailed: entries.some(({ exitCode }) => exitCode) };
}
