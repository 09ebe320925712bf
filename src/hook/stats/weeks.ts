import { LessonsError } from '../../format/errors.ts';
import { DAY_MS } from './tally.ts';

export const WEEK_MS = 7 * DAY_MS;
/** The number of weeks that a usage file covers, including the current one. */
export const RETAINED_WEEKS = 26;

const FIRST_MONDAY = Date.UTC(1970, 0, 5);
const UNIT_MS: Record<string, number> = { h: DAY_MS / 24, d: DAY_MS, w: WEEK_MS };

/** Returns the start of the Monday, in UTC, of the week that contains `time`. */
export const getWeekStart = (time: number): number =>
  FIRST_MONDAY + Math.floor((time - FIRST_MONDAY) / WEEK_MS) * WEEK_MS;

export const formatWeek = (time: number): string => new Date(getWeekStart(time)).toISOString().slice(0, 10);

export const getFirstRetainedWeek = (now: number): number => getWeekStart(now) - (RETAINED_WEEKS - 1) * WEEK_MS;

/** Converts a duration such as `30d`, or a date in UTC, to epoch milliseconds. */
export function parseSince(since: string): number {
  const [, count, unit = ''] = /^(\d{1,5}) *(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)$/i.exec(since.trim()) ?? [];
  if (count) return Date.now() - Number(count) * (UNIT_MS[unit.charAt(0).toLowerCase()] as number);
  const time = Date.parse(since);
  if (!Number.isNaN(time) && new Date(time).toISOString().slice(0, 10) === since) return time;
  throw new LessonsError(
    'usage',
    `since must be a duration such as 12h, 30d or 4w, or a date such as 2026-01-31, received "${since}"`,
  );
}
