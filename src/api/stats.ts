import { listCandidateIds } from '../capture/review/candidate-store.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import type { SessionLogRecord } from '../hook/session-log.ts';
import { readConversations } from '../hook/stats/history.ts';
import { recommendReview } from '../hook/stats/recommend.ts';
import {
  buildReport,
  listWeeklyUses,
  type Report,
  type ReportItems,
  selectPeriod,
  type Usage,
  type WeeklyUse,
} from '../hook/stats/report.ts';
import type { Tally } from '../hook/stats/tally.ts';
import type { SkippedFile } from '../hook/stats/usage-branch.ts';
import { parseSince } from '../hook/stats/weeks.ts';
import { rankTallies, toUse, type Use } from '../hook/usage.ts';
import type { Library, LibraryEntry } from '../library/library.ts';
import { getEntryKey } from '../library/match-candidates.ts';
import { withLibrary } from '../library/open-library.ts';

export interface PatternProblem {
  id: string;
  rule: string;
  reason: string;
}

export interface StatsOptions extends WorkspaceOptions {
  /** A duration such as `30d`, or a date. */
  since?: string;
  /** A registry's name, or `user` or `project`. With `team`, it defaults to the only subscription. */
  registry?: string;
  /** Report only this item, with its counts for each week. */
  id?: string;
  /** Sum what all machines have shared with the registry, instead of reading this machine's logs. */
  team?: boolean;
}

export interface Stats extends Report {
  /** The latest conversation in which a lesson fired. Null for a team. */
  last: { host: string; at: string; lessons: Use[] } | null;
  /** Patterns that a hook had to skip, and that are still in their lessons. */
  problems: PatternProblem[];
  /** Only with `id`. */
  weeks?: WeeklyUse[];
  /** Only with `team`. */
  team?: { registry: string; machines: number; skipped: SkippedFile[] };
}

interface Query {
  since?: number;
  registry?: string;
  entry?: LibraryEntry;
}

/** Reports how often each item was used and what happened next, with recommendations. */
export async function getStats({ since, registry, id, team, ...options }: StatsOptions = {}): Promise<Stats> {
  const period = since === undefined ? undefined : parseSince(since);
  return withLibrary(options, (library) => {
    const query = { since: period, registry, entry: id === undefined ? undefined : library.findEntry(id) };
    return team ? getTeamStats(library, query) : getMachineStats(library, query);
  });
}

async function getMachineStats(library: Library, query: Query): Promise<Stats> {
  const { since, registry, entry } = query;
  library.assertSource(registry);
  const { user } = library.workspace;
  const installed = library.listEntries().filter(({ path }) => path);
  const isInRegistry = (id: string): boolean =>
    registry === undefined || id.replace(/^skill:/, '').startsWith(`${registry}:`);
  const selectTallies = (tallies: Tally[]): Tally[] => tallies.filter(({ id }) => isInRegistry(id));
  const entries = new Map(
    installed.map((entry) => [getEntryKey(entry), entry] as const).filter(([id]) => isInRegistry(id)),
  );
  const { logs, conversations } = readConversations(user);
  const used = conversations.map(selectTallies).filter((tallies) => tallies.length > 0);
  const usage = {
    tallies: used.flat(),
    conversations: used.map((tallies) => ({
      at: tallies.reduce((latest, { at = 0 }) => Math.max(latest, at), 0),
      count: 1,
    })),
  };
  const report = buildQueryReport(usage, entries, query);
  if (!entry && registry === undefined && listCandidateIds(user, 'pending').length > 0) {
    const candidates = (await import('../capture/review/candidates.ts')).listPendingCandidates(user);
    report.recommendations.push(...recommendReview(candidates.map(({ conversations }) => conversations.length)));
  }
  const last = entry
    ? undefined
    : logs.find(({ changedAt, tallies }) => changedAt >= (since ?? 0) && selectTallies(tallies).length > 0);
  const problems = listPatternProblems(
    logs.flatMap(({ records }) => records),
    entries,
  );
  return {
    ...report,
    last: last
      ? {
          host: last.host,
          at: new Date(last.changedAt).toISOString(),
          lessons: rankTallies(selectTallies(last.tallies)).map(toUse),
        }
      : null,
    problems: problems.filter(({ id }) => !entry || id === getEntryKey(entry)),
  };
}

async function getTeamStats(library: Library, query: Query): Promise<Stats> {
  const { findUsageRegistry, getRowId } = await import('../hook/stats/usage-registry.ts');
  const { withUsageBranch } = await import('../hook/stats/usage-branch.ts');
  const { readTeamUsage } = await import('../hook/stats/team.ts');
  const { name, home, source, syncStore } = findUsageRegistry(library.workspace, query.registry ?? query.entry?.source);
  const entries = library.listRegistryEntries(name, home);
  const keys = new Map(entries.map((entry) => [getRowId(entry.item), getEntryKey(entry)]));
  const usage = await withUsageBranch(source, syncStore, (branch) => readTeamUsage(branch, keys));
  const report = buildQueryReport(usage, new Map(entries.map((entry) => [getEntryKey(entry), entry])), query);
  return {
    ...report,
    last: null,
    problems: [],
    team: { registry: name, machines: usage.machines, skipped: usage.skipped },
  };
}

function buildQueryReport(usage: Usage, items: ReportItems, { since, entry }: Query): Report & Pick<Stats, 'weeks'> {
  if (!entry) return buildReport(usage, items, since);
  const key = getEntryKey(entry);
  const itemUsage = { ...usage, tallies: usage.tallies.filter(({ id }) => id === key) };
  const weeks = listWeeklyUses(selectPeriod(itemUsage, since).tallies);
  return { ...buildReport(itemUsage, new Map([[key, entry]]), since), weeks };
}

function listPatternProblems(records: SessionLogRecord[], entries: Map<string, LibraryEntry>): PatternProblem[] {
  const problems = new Map<string, PatternProblem>();
  for (const record of records) {
    if (record.event !== 'problem') continue;
    const { key: id, rule, reason } = record;
    const rules = Object.values(entries.get(id)?.item.match ?? {}).flat();
    if (rules.some((declaredRule) => declaredRule === rule || JSON.stringify(declaredRule) === rule))
      problems.set(`${id} ${rule}`, { id, rule, reason });
  }
  return [...problems.values()];
}
