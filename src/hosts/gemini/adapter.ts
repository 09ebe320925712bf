// Gemini CLI's payloads identify no call, reply, subagent or compaction, so those are read from its transcripts.
import { getHostConfigDirectory } from '../../home/host-directories.ts';
import { tryStat } from '../../home/read-file.ts';
import type { HookEvent } from '../../hook/event.ts';
import type { Observation } from '../../match/observation.ts';
import { type CallerActivity, findCaller, readRecentActivity } from '../../transcripts/gemini.ts';
import * as common from '../adapter.ts';
import { parseToolCall } from '../tool-call.ts';

/** No event reports a subagent's start or a compaction, so this is added to the next event that can carry advice. */
const START: Observation = { kind: 'start' };
const EXIT_CODE_TRAILER =
  /\nExit Code: (-?[1-9]\d*)(\n(Signal|Background PIDs|Process Group PGID): .*)*(\n<\/untrusted_context>)?$/;

export const adapter: common.Adapter<{ trigger?: string }> = {
  callEventName: 'BeforeTool',
  hasScannedTranscripts: true,
  // No event has `canAsk`: after `decision: "ask"`, a headless run waits forever, and no payload says if a run is headless.
  formatResponse: (response, payload) =>
    response.denial || response.continuation
      ? { decision: 'deny', reason: response.continuation ?? response.text ?? '' }
      : common.formatResponse(response, payload),
  parseEvent(payload) {
    const deferred = { observations: [], opensContext: false };
    switch (payload.hook_event_name) {
      case 'SessionStart':
        // In headless mode, text returned here precedes the prompt and breaks slash commands. It is deferred to the
        // first prompt if a transcript can identify that prompt.
        return {
          ...common.createStartEvent(payload),
          ...((payload.source === 'resume' || hasTranscript(payload)) && deferred),
        };
      case 'PreCompress':
        // With the trigger `auto`, this event precedes every request.
        if (payload.trigger !== 'manual') return undefined;
        return { ...common.createStartEvent({ ...payload, source: 'compact' }), ...deferred };
      case 'BeforeAgent':
        return parsePromptEvent(payload);
      case 'BeforeTool': {
        const { agent, compaction, replyId } = readCaller(payload);
        const event = common.createCallEvent(payload, common.trackTurnsByReply(replyId));
        return { ...event, agent, compaction, dropsAdvice: true };
      }
      case 'AfterTool':
        return parseResultEvent(payload);
      case 'AfterAgent':
        // `stop_hook_active` is false again once the continuation has made a call.
        return common.createEndEvent(payload);
      default:
        return undefined;
    }
  },
};

const hasTranscript = ({ transcript_path }: common.Payload): boolean => Boolean(tryStat(transcript_path ?? '')?.size);

const readCaller = ({ transcript_path, session_id, tool_name, tool_input }: common.Payload): CallerActivity =>
  findCaller(transcript_path, session_id, { name: tool_name, args: tool_input });

function parsePromptEvent(payload: common.Payload): HookEvent {
  const { compaction, replyId } = readRecentActivity(payload.transcript_path);
  const prompt = payload.prompt?.replace(/^(\s*<hook_context>.*?<\/hook_context>)+/s, '');
  const skillDirectories = common.listSkillDirectories(getHostConfigDirectory('gemini'), '.gemini');
  const event = common.createPromptEvent({ ...payload, prompt }, skillDirectories);
  const opensContext = replyId === undefined && hasTranscript(payload);
  return { ...event, opensContext, compaction, observations: [START, ...event.observations] };
}

function parseResultEvent(payload: common.Payload): HookEvent {
  const { llmContent, error } = (payload.tool_response ?? {}) as { llmContent?: unknown; error?: unknown };
  // The host discards advice on a tool error. The next call reads that error from the transcript.
  const call = parseToolCall(payload);
  const failedCallIds = call.command ? [call.command] : [];
  if (error) return { ...common.createEvent('result', payload), failedCallIds };
  const failure = payload.tool_name === 'run_shell_command' && parseFailure(llmContent);
  const { agent, compaction, texts, errors } = readCaller(payload);
  const observations = [
    ...(agent || compaction ? [START] : []),
    call,
    ...common.observeFailures([failure], call.command),
    ...common.observeFailures(errors),
    ...common.observeTexts('words', texts),
  ];
  return {
    ...common.createEvent('result', payload, observations),
    agent,
    compaction,
    failedCallIds: failure ? failedCallIds : [],
  };
}

function parseFailure(result: unknown): string | undefined {
  const trailer = typeof result === 'string' && EXIT_CODE_TRAILER.exec(result);
  if (!trailer) return undefined;
  const output = result.slice(0, trailer.index).replace(/^(<untrusted_context>\n)?Output: /, '');
  return common.formatCommandFailure(output, trailer[1]);
}
