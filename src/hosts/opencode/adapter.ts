// opencode has plugins instead of hooks. plugin.ts sends these payloads and reads the responses.
import { getHostConfigDirectory } from '../../home/host-directories.ts';
import type { CallResult, HookEvent } from '../../hook/event.ts';
import * as common from '../adapter.ts';
import { getDirectory } from './paths.ts';

export interface OpencodePayload extends common.Payload {
  /** Identifies the model's latest reply. */
  reply?: string;
  /** The agent's text since the previous payload. */
  words?: string[];
  error?: string;
  exit_code?: number;
  /** The shell line that failed. */
  command?: string;
  /** The calls that have completed since the previous payload. */
  results?: CallResult[];
}

export const adapter: common.Adapter<OpencodePayload> = {
  callEventName: 'PreToolUse',
  formatResponse: common.formatResponse,
  parseEvent(payload) {
    const { results } = payload;
    const event = parseEvent(payload);
    return event && results?.length ? { ...event, readResults: () => results } : event;
  },
};

function parseEvent(payload: OpencodePayload): HookEvent | undefined {
  const { reply, error, exit_code } = payload;
  const words = common.observeTexts('words', payload.words ?? []);
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return common.createPromptEvent(payload, [
        ...common.listSkillDirectories(getDirectory(), '.opencode'),
        ...common.listSkillDirectories(getHostConfigDirectory('claude'), '.claude'),
      ]);
    case 'PreToolUse':
      return common.createCallEvent(payload, common.trackTurnsByReply(reply), words);
    case 'PostToolUse': {
      const failure = exit_code ? common.formatCommandFailure(error, exit_code) : error;
      const event = common.createEvent('result', payload, [
        ...common.observeFailures([failure], payload.command),
        ...words,
      ]);
      return failure && payload.tool_use_id ? { ...event, failedCallIds: [payload.tool_use_id] } : event;
    }
    case 'Stop':
      // `session.idle` only reports the end of a turn.
      return common.createEvent('end', payload);
    default:
      return common.parseLifecycleEvent(payload);
  }
}
