// A resumed conversation keeps only the context that was added to a prompt or to a result, so lessons go there.
import type { HookEvent, HookResponse } from '../../hook/event.ts';
import type { Observation } from '../../match/observation.ts';
import { normalizeToolName } from '../../match/tools.ts';
import { readRecentActivity } from '../../transcripts/copilot.ts';
import * as common from '../adapter.ts';
import { parseToolCall } from '../tool-call.ts';
import { getDirectory } from './paths.ts';
import { type CopilotPayload, normalizePayload } from './payload.ts';

const START: Observation = { kind: 'start' };
const EXIT_CODE_TRAILER = /\n?<[^<>\n]*with exit code (-?[1-9]\d*)>$/;

export const adapter: common.Adapter<CopilotPayload> = {
  callEventName: 'PreToolUse',
  formatResponse,
  parseEvent(rawPayload) {
    const payload = normalizePayload(rawPayload);
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { ...common.createStartEvent(payload), observations: [], opensContext: true };
      case 'UserPromptSubmit':
        return parsePromptEvent(payload);
      case 'PreToolUse': {
        const { compaction } = readRecentActivity(payload.transcript_path, payload.agent_id);
        const turns = common.trackTurnsByReply(payload.timestamp?.toString());
        // The lessons hooks for Claude Code, whose payloads name the event, include none for a successful result.
        const dropsAdvice = !rawPayload.hook_event_name;
        return { ...common.createCallEvent(payload, turns), compaction, canAsk: true, dropsAdvice };
      }
      case 'PostToolUse':
      case 'PostToolUseFailure':
        return parseResultEvent(payload);
      case 'Stop':
        return payload.agent_id ? undefined : common.createEndEvent(payload);
      default:
        return undefined;
    }
  },
};

/** A subagent starts with a prompt event. `subagentStart` is unused, because its output is prepended to that prompt. */
function parsePromptEvent(payload: CopilotPayload): HookEvent {
  const skillDirectories = [...common.listSkillDirectories(getDirectory(), '.github'), '.claude/skills'];
  const event = common.createPromptEvent(payload, skillDirectories);
  const { compaction } = readRecentActivity(payload.transcript_path, payload.agent_id);
  const texts = common.observeTexts(payload.agent_id ? 'words' : 'prompt', [payload.prompt]);
  return { ...event, compaction, observations: [START, ...texts] };
}

/** Compaction runs in the background, and only the transcript reports its completion. */
function parseResultEvent(payload: CopilotPayload): HookEvent {
  const { texts, compaction } = readRecentActivity(payload.transcript_path, payload.agent_id);
  const call = parseToolCall(payload);
  const failures = common.observeFailures([payload.error, parseCommandFailure(payload)], call.command);
  const observations = [...(compaction ? [START] : []), call, ...failures, ...common.observeTexts('words', texts)];
  const failedCallIds = failures.length > 0 && call.command ? [call.command] : [];
  return { ...common.createEvent('result', payload, observations), compaction, failedCallIds };
}

/** Copilot reports a command with a non-zero exit code as a successful call. */
function parseCommandFailure({ tool_name = '', tool_response: output }: CopilotPayload): string | undefined {
  const isShell = normalizeToolName(tool_name.replace(/^read_(?=bash|powershell)/, '')) === 'shell';
  const trailer = isShell && typeof output === 'string' && EXIT_CODE_TRAILER.exec(output);
  return trailer ? common.formatCommandFailure(output.slice(0, trailer.index), trailer[1]) : undefined;
}

/** Copilot shows a `progress` line to the user, and parses the remaining output as the response. */
function formatResponse({ denial, question, continuation, text, notice }: HookResponse): object {
  if (continuation) return { decision: 'block', reason: continuation };
  if (question) return { permissionDecision: 'ask', permissionDecisionReason: question, additionalContext: text };
  if (denial) return { permissionDecision: 'deny', permissionDecisionReason: text ?? '' };
  return [...(notice ? [{ type: 'progress', message: notice }] : []), ...(text ? [{ additionalContext: text }] : [])];
}
