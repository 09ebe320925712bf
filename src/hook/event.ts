import type { Observation } from '../match/observation.ts';

/** Determines whether a call was issued after the model saw the result of an earlier call. */
export interface TurnTracker {
  /** Identifies the current call. */
  mark: string | undefined;
  /** Whether the current call comes from a later model reply than the call `mark`. Undefined if unknown. */
  follows(mark: string): boolean | undefined;
}

/** A call that has completed. */
export interface CallResult {
  tool: string;
  command?: string;
  hasFailed: boolean;
}

/** One event of a host, in a host-independent form. */
export interface HookEvent {
  /** Only a `call` can be denied. `end` is the end of the agent's turn. */
  phase: 'start' | 'prompt' | 'call' | 'result' | 'end';
  conversation: string;
  /** Empty for the main agent. */
  agent: string;
  cwd: string;
  observations: Observation[];
  /** The same for each hook that the host runs for this call, and different when the model repeats the call. */
  callId?: string;
  /** Why the call's input could not be read. `observations` then describe only part of it. */
  inputError?: string;
  /** The host shows a permission prompt for this call on request, and denies the call if no person answers. */
  canAsk?: boolean;
  /** For a `result`: the `callId` or the shell line of each call that failed or did not run. Undefined if the host does not say which. */
  failedCallIds?: string[];
  /** Returns the calls that have completed since the last event. Omit it if `observations` has the call of a `result`. */
  readResults?(): CallResult[];
  /** For a `call`: the name of the skill that it loads. */
  skill?: string;
  /** For an `end`: the host can return the agent to work. */
  canContinue?: boolean;
  /** For an `end`: whether a hook has already continued this turn. Omit it unless the host reports that reliably. */
  isContinuation?: boolean;
  /** The host discards advice returned for this event. */
  dropsAdvice?: boolean;
  /** The model's next reply comes after it has seen every denial so far. */
  endsBatch?: boolean;
  /** Identifies a completed compaction. Several events may report the same one. */
  compaction?: string;
  /** The model's context is new, and the response will be at its start. */
  opensContext?: boolean;
  turns?: TurnTracker;
  /** The start time of the hook process, if the host spawned one for this event. */
  startedAt?: number;
  /** The directories whose skills the host lists itself. A relative path is resolved against the project. */
  skillDirectories?: string[];
}

export interface HookResponse {
  /** If set, the call must not run unapproved, and `text` is the reason. */
  denial?: 'pause' | 'ask' | 'block';
  /** Set only for `ask` on an event with `canAsk`: show a permission prompt with this text instead of denying. */
  question?: string;
  /** Set only for an event with `canContinue`: return the agent to work with this text. */
  continuation?: string;
  /** For the model. */
  text?: string;
  /** For the user. */
  notice?: string;
}
