// Tracks the firings whose outcome can still change. docs/stats.md defines
// the outcomes. This file is loaded with every hook; outcome-log.ts only while a firing awaits an observation.
import { Channel, hashWord } from '../match/index/keys.ts';
import type { Firing, SessionLogRecord } from './session-log.ts';

/** A denial that the agent has not yet reacted to, or advice that has not recurred. */
export interface OpenFiring extends Pick<Firing, 'key' | 'on' | 'rule'> {
  mark?: string;
  callId?: string;
  /** The agent has read the lesson. */
  isSeen?: boolean;
  isResolved?: boolean;
  /** For advice on a failure: the hashes of the programs that failed, and of the error. */
  programs?: number[];
  error?: number;
}

export const hashText = (text: string): number => hashWord(Channel.line, text);

/** `records` are those of one agent. */
export function listOpenFirings(records: readonly SessionLogRecord[]): OpenFiring[] {
  let firings: OpenFiring[] = [];
  for (const record of records) {
    if (record.event === 'denied' || record.event === 'advised') {
      const { event, shown, mark, callId } = record;
      firings = firings.filter(({ key }) => !shown.some((firing) => firing.key === key));
      for (const { key, on, rule } of shown)
        if (on || event === 'denied') firings.push({ key, on, rule, mark, callId });
    } else if (record.event === 'seen' || record.event === 'continued') {
      for (const firing of firings) firing.isSeen = true;
      if (record.event === 'continued') firings = firings.filter(({ on }) => on);
    } else if (record.event === 'compacted') firings = [];
    else if (record.event === 'recurred') firings = firings.filter(({ key }) => !record.keys.includes(key));
    else if (record.event === 'resolved' || record.event === 'failure') {
      for (const firing of firings.filter(({ key }) => record.keys.includes(key))) {
        if (record.event !== 'failure') firing.isResolved = true;
        else [firing.programs, firing.error] = [record.programs, firing.error ?? record.error];
      }
    }
  }
  return firings;
}
