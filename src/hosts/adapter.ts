// The adapter interface, and helpers for hosts whose payloads and responses follow Claude Code's format.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { HookEvent, HookResponse, TurnTracker } from '../hook/event.ts';
import type { Observation } from '../match/observation.ts';
import { getInputError, getSkillName, parseToolCall, type ToolCallFields } from './tool-call.ts';

/** Common payload fields. Each is present only on some hosts and events. */
export interface Payload extends ToolCallFields {
  hook_event_name?: string;
  session_id?: string;
  agent_id?: string;
  cwd?: string;
  transcript_path?: string | null;
  source?: string;
  prompt?: string;
  tool_use_id?: string;
  timestamp?: number | string;
  tool_response?: unknown;
  stop_hook_active?: boolean;
}

/** Translates between a host's hook protocol and host-independent events. `Fields` are its own payload fields. */
export interface Adapter<Fields = unknown> {
  /** The `hook_event_name` of the event that can deny a tool call. */
  callEventName: string;
  /** `lessons scan` reads this host's transcripts, so its agent is taught to write `#lesson` blocks. */
  hasScannedTranscripts?: boolean;
  /** Returns undefined for an event that is ignored. */
  parseEvent(payload: Payload & Fields): HookEvent | undefined;
  /** Returns the JSON value to print, or undefined for no output. */
  formatResponse(response: HookResponse, payload: Payload & Fields): object | undefined;
}

export function createEvent(phase: HookEvent['phase'], payload: Payload, observations: Observation[] = []): HookEvent {
  const { session_id, agent_id, cwd } = payload;
  return { phase, conversation: session_id ?? '', agent: agent_id ?? '', cwd: cwd || process.cwd(), observations };
}

export function createStartEvent(payload: Payload): HookEvent {
  const compaction = payload.source === 'compact' ? String(Math.random()) : undefined;
  const opensContext = payload.source !== 'resume';
  return { ...createEvent('start', payload, [{ kind: 'start' }]), compaction, opensContext };
}

/** For a host that itself lists the skills in `hostSkillDirectories` and in the `.agents` directories. */
export function createPromptEvent(payload: Payload, hostSkillDirectories: string[]): HookEvent {
  const skillDirectories = [...listSkillDirectories(join(homedir(), '.agents'), '.agents'), ...hostSkillDirectories];
  return { ...createEvent('prompt', payload, observeTexts('prompt', [payload.prompt])), skillDirectories };
}

export function createCallEvent(payload: Payload, turns: TurnTracker, context: Observation[] = []): HookEvent {
  const inputError = getInputError(payload);
  const callId = payload.tool_use_id || payload.timestamp?.toString();
  return {
    ...createEvent('call', payload, [parseToolCall(payload), ...context]),
    turns,
    inputError,
    callId,
    skill: getSkillName(payload),
  };
}

export function createEndEvent(payload: Payload): HookEvent {
  return { ...createEvent('end', payload), canContinue: true };
}

/** Parses the events that start a session and end a turn. Returns undefined for any other. */
export function parseLifecycleEvent(payload: Payload): HookEvent | undefined {
  const name = payload.hook_event_name;
  if (name === 'SessionStart' || name === 'SubagentStart') return createStartEvent(payload);
  return name === 'Stop' ? { ...createEndEvent(payload), isContinuation: payload.stop_hook_active } : undefined;
}

export function observeTexts(kind: 'prompt' | 'words', texts: unknown[]): Observation[] {
  return texts.flatMap((text) => (typeof text === 'string' && text ? [{ kind, text }] : []));
}

/** `command` is the shell line that failed, if the host reports it. */
export function observeFailures(texts: unknown[], command?: string): Observation[] {
  return texts.flatMap((text) => (typeof text === 'string' && text ? [{ kind: 'failure', text, command }] : []));
}

/** Returns the skill directories in a host's `userDirectory` and in its `projectDirectory`, which is relative. */
export const listSkillDirectories = (userDirectory: string, projectDirectory: string): string[] => [
  join(userDirectory, 'skills'),
  `${projectDirectory}/skills`,
];

/** Uses one format for all hosts, so that one `errors` pattern matches on each. */
export const formatCommandFailure = (output: unknown, exitCode: unknown): string =>
  `${output ?? ''}\nExit code ${exitCode}`;

/** For a host that identifies the model's latest reply. */
export function trackTurnsByReply(replyId: string | undefined): TurnTracker {
  return { mark: replyId, follows: (mark) => (replyId ? replyId !== mark : undefined) };
}

/** Never returns `allow`, which would skip the host's own permission check. */
export function formatResponse(
  { denial, question, continuation, text, notice }: HookResponse,
  payload: Payload,
): object | undefined {
  if (continuation) return { decision: 'block', reason: continuation };
  if (question) {
    const decision = { permissionDecision: 'ask', permissionDecisionReason: question, additionalContext: text };
    return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
  }
  if (denial) {
    const decision = { permissionDecision: 'deny', permissionDecisionReason: text ?? '' };
    return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
  }
  if (!text && !notice) return undefined;
  const hookSpecificOutput = text ? { hookEventName: payload.hook_event_name, additionalContext: text } : undefined;
  return { hookSpecificOutput, systemMessage: notice || undefined };
}
