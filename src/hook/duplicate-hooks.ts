// A host may run a user-level hook and a project's committed hook for the same event. Neither defers to the other in
// advance, because the other may not run. Each evaluates the event and appends its record, and the first record wins.

/** Identifies this hook in the session log. Undefined for an installed `lessons`, except Claude Code's fallback command. */
export const HOOK_ID = import.meta.runtimeId ? process.argv.slice(1).join(' ') : process.env.LESSONS_HOOK_ID;

/** The fields of a session log record that identify its event. */
interface RecordOrigin {
  event: string;
  agent: string;
  at: number;
  hook?: string;
  callId?: string;
  call?: number;
  denial?: string;
}

/** A compaction has no id in some hosts. Two hooks report the same one within their timeout. */
const SAME_COMPACTION_MS = 10_000;

/** Returns a stateful predicate that is true for a record of an event that another hook has already recorded. */
export function createDuplicatePredicate(): (record: RecordOrigin) => boolean {
  const firstRecords = new Map<string, RecordOrigin>();
  return (record) => {
    const { event, agent, callId, call, denial } = record;
    if (callId === undefined && event !== 'compacted') return false;
    const key = JSON.stringify([event, agent, callId, call, denial]);
    const first = firstRecords.get(key);
    const isSameEvent = first && (callId !== undefined || Math.abs(record.at - first.at) < SAME_COMPACTION_MS);
    if (isSameEvent && first.hook !== record.hook) return true;
    firstRecords.set(key, record);
    return false;
  };
}

/** Returns true if `record` is another hook's denial of the call `callId`. */
export const isDenialByOtherHook = (record: RecordOrigin, callId: string | undefined): boolean =>
  record.event === 'denied' && callId !== undefined && record.callId === callId && record.hook !== HOOK_ID;
