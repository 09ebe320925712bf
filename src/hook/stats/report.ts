// The report that one machine's logs and a team's files have in common.
import type { Item } from '../../format/item.ts';
import { tryStat } from '../../home/read-file.ts';
import { rankTallies, toUse, type Use } from '../usage.ts';
import { type Recommendation, recommendArchive, recommendChange } from './recommend.ts';
import { DAY_MS, sumTallies, type Tally } from './tally.ts';
import { formatWeek, getWeekStart } from './weeks.ts';

export interface Usage {
  tallies: Tally[];
  /** `at` is the time of a conversation's last firing, or 0 if that is unknown. */
  conversations: { at: number; count: number }[];
  /** Each `at` is the start of a week. Only a team's usage is weekly. */
  isWeekly?: boolean;
}

/** The items of a report, by the id of their tallies. `path` is the installed file. */
export type ReportItems = ReadonlyMap<string, { item: Item; path: string | null }>;

export interface Report {
  /** What to do, the best supported first. */
  recommendations: Recommendation[];
  overall: { conversations: number; lessons: Use[] };
  /** Active lessons that have a trigger and were not used in the period. */
  neverFired: string[];
}

export interface WeeklyUse extends Use {
  /** The date of its Monday, in UTC. */
  week: string;
}

const RECENT_DAYS = 90;
/** With fewer recent conversations than this, a lesson's silence says nothing. */
const MIN_RECENT_CONVERSATIONS = 10;

/** Returns the part of `usage` from `since` on. A week is included if any of it is. */
export function selectPeriod(usage: Usage, since: number | undefined): Usage {
  if (since === undefined) return usage;
  const start = usage.isWeekly ? getWeekStart(since) : since;
  const isInPeriod = ({ at = 0 }: { at?: number }): boolean => at >= start;
  return { ...usage, tallies: usage.tallies.filter(isInPeriod), conversations: usage.conversations.filter(isInPeriod) };
}

const countConversations = ({ conversations }: Usage): number =>
  conversations.reduce((sum, { count }) => sum + count, 0);

const canFire = ({ status, match }: Item): boolean => status === 'active' && Object.values(match).flat().some(Boolean);

export function buildReport(usage: Usage, items: ReportItems, since?: number): Report {
  const period = selectPeriod(usage, since);
  const totals = rankTallies(period.tallies);
  const usedIds = new Set(totals.map(({ id }) => id));
  const recentStart = Date.now() - RECENT_DAYS * DAY_MS;
  const evidence = since === undefined ? rankTallies(selectPeriod(usage, recentStart).tallies) : totals;
  const changes = evidence.flatMap((tally) => {
    const item = items.get(tally.id)?.item;
    return (item && recommendChange(item, tally)) ?? [];
  });
  const archivals = listStaleIds(usage, items, recentStart).map((id) =>
    recommendArchive(id, RECENT_DAYS, usage.isWeekly ?? false),
  );
  return {
    recommendations: [...changes, ...archivals],
    overall: { conversations: countConversations(period), lessons: totals.map(toUse) },
    neverFired: [...items].flatMap(([id, { item }]) => (canFire(item) && !usedIds.has(id) ? [id] : [])).sort(),
  };
}

/** A guard is exempt: it protects against a mistake however rare that is. */
function listStaleIds(usage: Usage, items: ReportItems, recentStart: number): string[] {
  const recent = selectPeriod(usage, recentStart);
  const coversPeriod = usage.conversations.some(({ at }) => at > 0 && at < recentStart);
  if (!coversPeriod || countConversations(recent) < MIN_RECENT_CONVERSATIONS) return [];
  // An undated tally may be recent.
  const activeIds = new Set(
    [...recent.tallies, ...usage.tallies.filter(({ at }) => at === undefined)].map(({ id }) => id),
  );
  const firedIds = new Set(usage.tallies.map(({ id }) => id));
  const isOldFile = (path: string | null): boolean =>
    path !== null && (tryStat(path)?.mtimeMs ?? Infinity) < recentStart;
  return [...items]
    .filter(
      ([id, { item }]) => item.type === 'lesson' && item.action === 'advise' && canFire(item) && !activeIds.has(id),
    )
    .filter(([id, { path }]) => firedIds.has(id) || isOldFile(path))
    .map(([id]) => id)
    .sort();
}

/** Returns one use for each item and week, oldest first. */
export function listWeeklyUses(tallies: readonly Tally[]): WeeklyUse[] {
  return sumTallies(
    tallies.filter(({ at }) => at !== undefined),
    ({ id, at = 0 }) => `${getWeekStart(at)} ${id}`,
  )
    .sort((a, b) => (a.at ?? 0) - (b.at ?? 0))
    .map((tally) => Object.assign({ week: formatWeek(tally.at ?? 0) }, toUse(tally)));
}
