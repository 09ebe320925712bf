// The counts that the statistics are made of, and how a session log yields them. docs/stats.md defines each.
import type { Firing, SessionLogRecord } from '../session-log.ts';

/** In the order of the columns of a usage file. */
export const COUNTERS = [
  'advised',
  'paused',
  'repeated',
  'blocked',
  'asked',
  'unfinished',
  'recalled',
  'invoked',
  'followed',
  'overridden',
  'resolved',
  'recurred',
  'bytes',
] as const;

export type Counter = (typeof COUNTERS)[number];
export type Counts = Partial<Record<Counter, number>>;

/** Counts of one item. An outcome has the time of its firing. */
export interface Tally extends Counts {
  /** `SOURCE:ID`, after `skill:` for a skill. */
  id: string;
  /** Absent for a local item, and in logs that 0.1.0 wrote. */
  registryHash?: number;
  /** The latest firing, in epoch milliseconds. Absent in history that 0.1.0 wrote. */
  at?: number;
}

export const DAY_MS = 24 * 60 * 60_000;

export const countFirings = ({
  advised = 0,
  paused = 0,
  blocked = 0,
  asked = 0,
  unfinished = 0,
  invoked = 0,
}: Counts): number => advised + paused + blocked + asked + unfinished + invoked;

/** Returns one sum for each distinct result of `getKey`. */
export function sumTallies(tallies: Iterable<Tally>, getKey = (tally: Tally): string => tally.id): Tally[] {
  const sums = new Map<string, Tally>();
  for (const tally of tallies) {
    const key = getKey(tally);
    const sum = sums.get(key) ?? { id: tally.id, registryHash: tally.registryHash };
    sums.set(key, sum);
    for (const counter of COUNTERS) if (tally[counter]) sum[counter] = (sum[counter] ?? 0) + tally[counter];
    if (typeof tally.at === 'number') sum.at = Math.max(sum.at ?? 0, tally.at);
  }
  return [...sums.values()];
}

type CountedItem = Pick<Firing, 'key' | 'bytes' | 'registryHash'>;
type DenialRecord = Extract<SessionLogRecord, { event: 'denied' }>;

/** Omits the second of the two events that Cursor sends for a command that needs approval. Only the first has an id. */
function omitRepeatedQuestions(records: readonly SessionLogRecord[]): SessionLogRecord[] {
  let previous: DenialRecord | undefined;
  return records.filter((record) => {
    if (record.event !== 'denied') return true;
    const isSameCall =
      record.denial === 'ask' &&
      previous?.denial === 'ask' &&
      previous.callId !== undefined &&
      record.callId === undefined &&
      previous.shown[0]?.key === record.shown[0]?.key;
    previous = record;
    return !isSameCall;
  });
}

/** Returns one tally for each firing, repeat and skill use in the records of one conversation. */
export function tallyRecords(records: readonly SessionLogRecord[]): Tally[] {
  const tallies: Tally[] = [];
  /** The latest firings that have an outcome, by agent and key. */
  const [denials, advice] = [new Map<string, Tally & { agent: string }>(), new Map<string, Tally>()];
  /** By key. Only the record of a firing has the hash. */
  const registryHashes = new Map<string, number>();
  for (const record of omitRepeatedQuestions(records)) {
    const { agent, at } = record;
    const addTally = ({ key, bytes, registryHash }: CountedItem, counter: Counter): Tally & { agent: string } => {
      if (registryHash !== undefined) registryHashes.set(key, registryHash);
      const tally = { id: key, registryHash: registryHashes.get(key), at, agent, bytes, [counter]: 1 };
      tallies.push(tally);
      return tally;
    };
    switch (record.event) {
      case 'advised':
        for (const firing of record.shown) {
          const tally = addTally(firing, 'advised');
          if (firing.isRecalled) tally.recalled = 1;
          advice.set(`${agent} ${firing.key}`, tally);
        }
        break;
      case 'denied': {
        const { denial, paused, shown, isPrompt } = record;
        for (const key of denial === 'pause' ? paused : shown.map((firing) => firing.key)) {
          const counter = denial === 'pause' ? 'paused' : denial === 'ask' ? 'asked' : 'blocked';
          const tally = addTally(shown.find((firing) => firing.key === key) ?? { key }, counter);
          const earlier = denials.get(`${agent} ${key}`);
          // A call that is paused again was made before the agent had read the first pause.
          if (earlier?.paused && denial === 'pause' && !earlier.overridden) earlier.followed = 0;
          // The user answers a prompt, and the denials of one reply have one outcome together.
          if (isPrompt || (earlier && !earlier.followed && !earlier.overridden)) continue;
          if (earlier && !earlier.paused) Object.assign(earlier, { followed: 0, overridden: 1 });
          denials.set(`${agent} ${key}`, tally);
        }
        break;
      }
      case 'continued':
      case 'reported':
        for (const [name, tally] of denials) {
          const isTurnEnd = record.event === 'reported';
          if (!tally.overridden && (isTurnEnd || tally.agent === agent)) tally.followed = 1;
          // Only a pause can be overridden in a later turn.
          if (isTurnEnd && !tally.paused) denials.delete(name);
        }
        break;
      case 'compacted':
        for (const [name, tally] of denials) if (tally.agent === agent && tally.paused) denials.delete(name);
        break;
      case 'repeated':
        for (const key of record.keys) {
          addTally({ key }, 'repeated');
          Object.assign(denials.get(`${agent} ${key}`) ?? {}, { followed: 0, overridden: 1 });
        }
        break;
      case 'resolved':
      case 'recurred':
        for (const key of record.keys) {
          const tally = advice.get(`${agent} ${key}`);
          if (tally && !tally.recurred) Object.assign(tally, { resolved: 0, [record.event]: 1 });
        }
        break;
      case 'returned':
        for (const firing of record.shown) addTally(firing, 'unfinished');
        break;
      case 'invoked':
        addTally(record, 'invoked');
    }
  }
  return tallies;
}
