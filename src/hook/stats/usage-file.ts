// The file that one machine shares with a registry (schemas/usage.schema.json). Any writer of the repository can forge one.
import { LessonsError } from '../../format/errors.ts';
import type { UsageFile, UsageWeek } from '../../format/generated/usage.ts';
import validateUsageFile from '../../format/generated/usage.validate.cjs';
import { compareText } from '../../format/item.ts';
import { COUNTERS, countFirings, sumTallies, type Tally } from './tally.ts';
import { formatWeek, getFirstRetainedWeek, getWeekStart, WEEK_MS } from './weeks.ts';

export type { UsageWeek };
export type UsageRow = [id: string, ...counts: number[]];

export const MAX_USAGE_FILE_BYTES = 2 * 1024 * 1024;

const COLUMNS = ['id', ...COUNTERS].join(' ') as UsageFile['columns'];

export const rowToTally = ([id, ...counts]: UsageRow): Tally => {
  const tally: Tally = { id };
  for (const [index, counter] of COUNTERS.entries()) tally[counter] = counts[index];
  return tally;
};

/** Throws `bad-file`. The message quotes nothing of `bytes`. */
export function parseUsageFile(bytes: Uint8Array, now = Date.now()): UsageWeek[] {
  const createError = (reason: string): LessonsError => new LessonsError('bad-file', reason);
  let file: unknown;
  try {
    file = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw createError('It is not JSON');
  }
  if (!validateUsageFile(file)) {
    const [{ instancePath = '', message = '' } = {}] = validateUsageFile.errors ?? [];
    throw createError(`${instancePath || 'It'} ${message}`);
  }
  for (const [index, { week }] of file.weeks.entries()) {
    const time = Date.parse(week);
    if (Number.isNaN(time) || formatWeek(time) !== week) throw createError(`/weeks/${index}/week must be a Monday`);
    // One week allows for clocks that differ at the turn of a week.
    if (time > getWeekStart(now) + WEEK_MS) throw createError(`/weeks/${index}/week is in the future`);
  }
  return file.weeks;
}

/** Writes one row on each line. Omits the oldest weeks that would exceed `MAX_USAGE_FILE_BYTES`. */
export function serializeUsageFile(weeks: readonly UsageWeek[]): string {
  const formatWeekEntry = ({ week, conversations, rows }: UsageWeek): string =>
    `{"week":"${week}","conversations":${conversations},"rows":[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]}`;
  const text = `{"version":1,\n"columns":"${COLUMNS}",\n"weeks":[${weeks.map(formatWeekEntry).join(',\n')}]}\n`;
  return Buffer.byteLength(text) > MAX_USAGE_FILE_BYTES ? serializeUsageFile(weeks.slice(1)) : text;
}

/**
 * Returns the retained weeks of `conversations`, oldest first. A row of `previousWeeks` that has more firings is kept,
 * so that deleting logs does not take back what was shared.
 */
export function buildUsageWeeks(
  conversations: Tally[][],
  previousWeeks: readonly UsageWeek[],
  now = Date.now(),
): UsageWeek[] {
  const weeks = new Map<string, { conversations: number; tallies: Map<string, Tally> }>();
  const getWeek = (time = 0) => {
    if (time < getFirstRetainedWeek(now) || getWeekStart(time) > getWeekStart(now)) return undefined;
    const week = weeks.get(formatWeek(time)) ?? { conversations: 0, tallies: new Map<string, Tally>() };
    weeks.set(formatWeek(time), week);
    return week;
  };
  for (const tally of sumTallies(conversations.flat(), ({ id, at = 0 }) => `${getWeekStart(at)} ${id}`))
    getWeek(tally.at)?.tallies.set(tally.id, tally);
  for (const tallies of conversations) {
    const week = getWeek(tallies.reduce((latest, { at = 0 }) => Math.max(latest, at), 0));
    if (week) week.conversations++;
  }
  for (const previous of previousWeeks) {
    const week = getWeek(Date.parse(previous.week));
    for (const tally of previous.rows.map(rowToTally)) {
      if (!week || countFirings(tally) <= countFirings(week.tallies.get(tally.id) ?? {})) continue;
      week.tallies.set(tally.id, tally);
      week.conversations = Math.max(week.conversations, previous.conversations);
    }
  }
  const toRow = (tally: Tally) =>
    [tally.id, ...COUNTERS.map((counter) => tally[counter] ?? 0)] as UsageWeek['rows'][number];
  return [...weeks]
    .sort(([a], [b]) => compareText(a, b))
    .map(([week, { conversations, tallies }]) => ({
      week,
      conversations,
      rows: [...tallies.values()].sort((a, b) => compareText(a.id, b.id)).map(toRow),
    }));
}
