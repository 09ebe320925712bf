// Tracks the steps of `finish` rules in a session log. The records contain hashes, and no command or path.
import type { FinishStep } from '../match/finish-rule.ts';
import { Channel, hashWord } from '../match/index/keys.ts';
import { isDenialByOtherHook } from './duplicate-hooks.ts';
import type { HookEvent, HookResponse } from './event.ts';
import type { AgentLog, SessionLogRecord } from './session-log.ts';

type StepsRecord = Extract<SessionLogRecord, { event: 'steps' }>;

const hashCallId = (callId: string): number => hashWord(Channel.line, callId);

export function recordFinishSteps(
  { callId, observations }: HookEvent,
  log: AgentLog,
  steps: FinishStep[],
  { denial, question }: HookResponse,
): void {
  if (denial && !question) return;
  // This hook's response is empty if another hook has denied the call.
  const isDenial = (record: SessionLogRecord): boolean => record.event === 'denied' && record.denial !== 'ask';
  if (log.readRecords().some((record) => isDenial(record) && isDenialByOtherHook(record, callId))) return;
  const command = observations.find((observation) => observation.kind === 'call')?.command;
  const callHashes = [callId, command].filter((id) => id !== undefined).map(hashCallId);
  log.append({ event: 'steps', steps, callHashes, isShell: command !== undefined });
}

/** If `failedCallIds` is undefined, the host does not say which call failed, and the latest command is assumed. */
export function recordFailedCalls({ failedCallIds }: HookEvent, log: AgentLog): void {
  const recorded = log.readRecords().filter((record) => record.event === 'steps');
  const callHashes =
    failedCallIds?.map(hashCallId) ??
    recorded
      .slice(-1)
      .filter(({ isShell }) => isShell)
      .flatMap((record) => record.callHashes);
  for (const callHash of callHashes)
    if (recorded.some((record) => record.callHashes.includes(callHash))) log.append({ event: 'failed', callHash });
}

/** Returns the rules whose last step in `records` is an edit. */
export function listPendingRuleIds(records: readonly SessionLogRecord[]): number[] {
  const calls: StepsRecord[] = [];
  for (const record of records) {
    if (record.event === 'steps') calls.push({ ...record });
    if (record.event !== 'failed') continue;
    const call = calls.findLast(
      ({ callHashes, agent, hook }) =>
        callHashes.includes(record.callHash) && agent === record.agent && hook === record.hook,
    );
    // A shell line may have written a file before it failed.
    if (call) call.steps = call.steps.filter(({ kind }) => kind === 'edited' && call.isShell);
  }
  const lastKinds = new Map(calls.flatMap(({ steps }) => steps.map(({ ruleId, kind }) => [ruleId, kind])));
  return [...lastKinds].flatMap(([ruleId, kind]) => (kind === 'edited' ? [ruleId] : []));
}
