import { splitFrame } from '../match/frame.ts';
import type { Match } from '../match/match.ts';
import type { Injectable, Shown } from '../match/select.ts';
import type { HookEvent } from './event.ts';
import { hashText, listOpenFirings } from './firings.ts';
import type { AgentLog, Firing } from './session-log.ts';

type LessonMatch = Match<Injectable>;

/** Adds to each of `shown` its share of `text`, and what it is advice on. */
export function describeFirings(shown: Shown[], text: string, matches: readonly LessonMatch[] = []): Firing[] {
  const entries = splitFrame(text).slice(1);
  const entryBytes = shown.map((_, index) =>
    entries.length === shown.length ? Buffer.byteLength(entries[index] ?? '') : 0,
  );
  const sharedBytes = entryBytes.reduce((rest, bytes) => rest - bytes, Buffer.byteLength(text));
  return shown.map((entry, index) => {
    const firing = { ...entry, bytes: (entryBytes[index] ?? 0) + Math.round(sharedBytes / shown.length) };
    const match = matches.find(({ data }) => data.key === entry.key);
    if (match?.on !== 'call' && match?.on !== 'failure') return firing;
    if (match.trigger === 'recall') return { ...firing, on: 'failure', isRecalled: true };
    // A `tools` trigger matches every call of the tool, so a second match is no mistake.
    return match.trigger === 'tools' ? firing : { ...firing, on: match.on, rule: hashText(match.rule) };
  });
}

/** Records the advice whose rule matches again after the agent has read it. */
export function recordRecurrences(hookEvent: HookEvent, log: AgentLog, matches: readonly LessonMatch[]): void {
  // Some hosts report a call again with its result, and a failure again with the next call.
  const kind = hookEvent.phase === 'call' ? 'call' : 'failure';
  const keys = listOpenFirings(log.readRecords())
    .filter(({ isSeen, on }) => isSeen && on === kind)
    .filter(({ key, rule }) =>
      matches.some((match) => match.data.key === key && match.on === kind && hashText(match.rule) === rule),
    )
    .map(({ key }) => key);
  if (keys.length > 0) log.append({ event: 'recurred', keys });
}
