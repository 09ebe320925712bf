import { compareText } from '../format/item.ts';
import { toSingleLine } from '../match/frame.ts';
import { HOOK_ID } from './duplicate-hooks.ts';
import { openAgentLog, readSessionLog } from './session-log.ts';
import { countFirings, sumTallies, type Tally, tallyRecords } from './stats/tally.ts';

/** What happened after the firings of one item. These are observations, not proof of cause. */
export interface Outcomes {
  /** Denials after which the agent went on without repeating the call. */
  followed: number;
  /** Denials after which the agent repeated the call. */
  overridden: number;
  /** Advice on a failure, after which the program succeeded. */
  resolved: number;
  /** Advice after which the same error came back, or the same rule matched another call. */
  recurred: number;
}

/** How often one item was used. */
export interface Use {
  /** `SOURCE:ID`, after `skill:` for a skill. */
  id: string;
  advised: number;
  paused: number;
  /** Pauses after which the agent repeated the call. */
  repeated: number;
  blocked: number;
  /** Calls that needed the user's approval. Omitted if 0. */
  asked?: number;
  /** Turns that ended with a `finish` rule unmet. Omitted if 0. */
  unfinished?: number;
  /** The part of `advised` that automatic recall found. Omitted if 0. */
  recalled?: number;
  /** Calls that loaded the skill. Omitted if 0. */
  invoked?: number;
  outcomes: Outcomes;
  /** The text that the hooks added to the agent's context. */
  bytes: number;
  /** An ISO time; for a team, the start of the week. Null if it was not recorded. */
  lastFiredAt: string | null;
}

export function toUse({
  id,
  registryHash: _registryHash,
  at,
  advised = 0,
  paused = 0,
  repeated = 0,
  blocked = 0,
  bytes = 0,
  ...counts
}: Tally): Use {
  const { followed = 0, overridden = 0, resolved = 0, recurred = 0, ...optionalCounts } = counts;
  const outcomes = { followed, overridden, resolved, recurred };
  const lastFiredAt = at === undefined ? null : new Date(at).toISOString();
  return { id, advised, paused, repeated, blocked, ...optionalCounts, outcomes, bytes, lastFiredAt };
}

/** Returns one total per item, in descending order of use. */
export function rankTallies(tallies: Iterable<Tally>): Tally[] {
  return sumTallies(tallies).sort((a, b) => countFirings(b) - countFirings(a) || compareText(a.id, b.id));
}

/** Returns a notice of the lessons used since the last `reported` record in `file`, and appends that record. */
export function summarizeTurn(file: string): string | undefined {
  const records = readSessionLog(file);
  const names = rankTallies(tallyRecords(records.slice(records.findLastIndex(({ event }) => event === 'reported') + 1)))
    .filter((tally) => countFirings(tally) > (tally.invoked ?? 0))
    .map(({ id, paused, blocked, asked }) => {
      const suffix = blocked ? ' (blocked a call)' : asked ? ' (required approval)' : paused ? ' (paused a call)' : '';
      return toSingleLine(id, 200) + suffix;
    });
  if (names.length === 0) return undefined;
  openAgentLog(file, '').append({ event: 'reported' });
  // Of two hooks that summarize the same turn, only the first to append does.
  const firstReport = readSessionLog(file)
    .slice(records.length)
    .find(({ event }) => event === 'reported');
  if (firstReport && firstReport.hook !== HOOK_ID) return undefined;
  return `Lessons used: ${names.join(', ')}`;
}
