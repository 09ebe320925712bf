// The records of a session log, and the state that they give one agent.
import { toFailure } from '../format/errors.ts';
import { appendToLog, readLog } from '../home/log-file.ts';
import { getStatSignature, tryStat } from '../home/read-file.ts';
import type { FinishStep } from '../match/finish-rule.ts';
import type { Shown } from '../match/select.ts';
import { createDuplicatePredicate, HOOK_ID } from './duplicate-hooks.ts';

/** `agent` is empty for the main agent. `hook` is the writer's `HOOK_ID`. */
export type SessionLogRecord = { agent: string; at: number; hook?: string } & SessionLogEvent;

/** A lesson that was given to the agent. A log of 0.1.0 has only `key`, `priority` and `as`. */
export interface Firing extends Shown {
  /** Its share of the injected text. */
  bytes?: number;
  /** Set for advice that has an outcome: what it was given on. */
  on?: 'call' | 'failure';
  /** The hash of the rule that matched. Absent if automatic recall found the lesson. */
  rule?: number;
  isRecalled?: true;
}

export interface Denial {
  denial: 'pause' | 'ask' | 'block';
  shown: Firing[];
  /** The user was asked, so the call may have run. */
  isPrompt?: boolean;
  paused: string[];
  /** The ids under which the pauses are tracked. Defaults to `paused`. */
  pauseIds?: string[];
}

type SessionLogEvent =
  /** Valid only if exactly `after` valid `advised` records of this agent precede it, which resolves races. */
  | { event: 'advised'; shown: Firing[]; after: number; by: string; mark?: string; callId?: string }
  | ({ event: 'denied'; mark?: string; call: number; callId?: string } & Denial)
  /** The model has seen the denials so far. */
  | { event: 'seen' }
  /** A paused call was repeated, and was allowed. */
  | { event: 'repeated'; keys: string[]; call?: number; callId?: string }
  /** The agent made a call after it had read the lessons so far. */
  | { event: 'continued' }
  /** What failed when `keys` were advised: the hashes of the programs and, for a recalled lesson, of the error. */
  | { event: 'failure'; keys: string[]; programs: number[]; error?: number }
  | { event: 'resolved' | 'recurred'; keys: string[] }
  | ({ event: 'invoked'; callId?: string } & Pick<Shown, 'key' | 'registryHash'>)
  /** A call matched a part of a `finish` rule. */
  | { event: 'steps'; steps: FinishStep[]; callHashes: number[]; isShell: boolean }
  | { event: 'failed'; callHash: number }
  /** The agent was given the lessons of unmet `finish` rules: at the end of its turn or, if deferred, with a prompt. */
  | { event: 'returned'; shown: Firing[]; isDeferred?: boolean }
  /** A turn with steps has ended. `pendingRuleIds` are deferred to the next prompt. */
  | { event: 'ended'; pendingRuleIds?: number[] }
  | { event: 'compacted'; compaction: string }
  /** A pattern timed out or is invalid. */
  | { event: 'problem'; key: string; rule: string; reason: string }
  /** The locks with the hash `state` could not be installed, and the agent was told. */
  | { event: 'locks'; state: number }
  /** The preceding uses have been reported to the user. */
  | { event: 'reported' };

/** One agent's part of a session log. Its methods never throw, so that an I/O error cannot cancel a denial. */
export interface AgentLog {
  readRecords(): SessionLogRecord[];
  append(event: SessionLogEvent): void;
  /** The message of the first read or write that failed. */
  failure?: string;
}

let lastRead: { signature: string; records: SessionLogRecord[] } | undefined;

/** A hook consults its log several times, and a resident hook on every call. */
function readCachedSessionLog(file: string): SessionLogRecord[] {
  const signature = `${getStatSignature(tryStat(file))} ${file}`;
  if (lastRead?.signature !== signature) lastRead = { signature, records: readSessionLog(file) };
  return lastRead.records;
}

export function openAgentLog(file: string, agent: string): AgentLog {
  const catchFailure = <T>(operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      log.failure ??= toFailure(error).message;
      return undefined;
    }
  };
  const log: AgentLog = {
    readRecords: () => catchFailure(() => readCachedSessionLog(file))?.filter((record) => record.agent === agent) ?? [],
    append: (event) => catchFailure(() => appendToLog(file, { ...event, agent, at: Date.now(), hook: HOOK_ID })),
  };
  return log;
}

export function recordCompaction(log: AgentLog, compaction: string | undefined): void {
  if (
    !compaction ||
    log.readRecords().some((record) => record.event === 'compacted' && record.compaction === compaction)
  )
    return;
  log.append({ event: 'compacted', compaction });
}

export interface Pause {
  at: number;
  mark: string | undefined;
  /** A short hash of the call. */
  call: number;
  state: 'unseen' | 'seen' | 'repeated';
}

function isValidRecord(record: SessionLogRecord): boolean {
  if (typeof record.agent !== 'string') return false;
  if (record.event === 'denied' && typeof record.at !== 'number') return false;
  if (record.event === 'invoked') return typeof record.key === 'string';
  if (record.event === 'failure' && !Array.isArray(record.programs)) return false;
  if (
    record.event === 'repeated' ||
    record.event === 'failure' ||
    record.event === 'resolved' ||
    record.event === 'recurred'
  )
    return Array.isArray(record.keys);
  if (record.event === 'denied' && ![record.paused, record.pauseIds ?? []].every(Array.isArray)) return false;
  if (record.event === 'steps')
    return [record.steps, record.callHashes].every(Array.isArray) && record.steps.every(Boolean);
  if (record.event === 'ended') return Array.isArray(record.pendingRuleIds ?? []);
  if (record.event !== 'denied' && record.event !== 'advised' && record.event !== 'returned')
    return !('shown' in record);
  return Array.isArray(record.shown) && record.shown.every((entry) => typeof entry?.key === 'string');
}

/** Omits damaged records and those that lost a race: undelivered advice, and duplicates of a denial or a compaction. */
export function readSessionLog(file: string): SessionLogRecord[] {
  const adviceCounts = new Map<string, number>();
  const compactions = new Set<string>();
  const isDuplicate = createDuplicatePredicate();
  return readLog<SessionLogRecord>(file).filter((record) => {
    if (!isValidRecord(record) || isDuplicate(record)) return false;
    if (record.event === 'compacted') return compactions.size < compactions.add(record.compaction).size;
    if (record.event !== 'advised') return true;
    if (record.after !== (adviceCounts.get(record.agent) ?? 0)) return false;
    adviceCounts.set(record.agent, record.after + 1);
    return true;
  });
}

/** Returns the first denial by each pausing lesson since the agent's last compaction. */
export function collectPauses(records: readonly SessionLogRecord[]): Map<string, Pause> {
  const pauses = new Map<string, Pause>();
  for (const record of records) {
    if (record.event === 'compacted') pauses.clear();
    if (record.event === 'denied') {
      const { at, mark, call, paused, pauseIds = paused } = record;
      for (const key of pauseIds) pauses.set(key, pauses.get(key) ?? { at, mark, call, state: 'unseen' });
    }
    for (const [key, pause] of pauses) {
      if (record.event === 'seen' && pause.state === 'unseen') pause.state = 'seen';
      if (record.event === 'repeated' && record.keys.includes(key)) pause.state = 'repeated';
    }
  }
  return pauses;
}
