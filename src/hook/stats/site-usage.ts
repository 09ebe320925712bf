// The team's report for `build --site --usage`.
import { getItemKey, type Item } from '../../format/item.ts';
import type { SiteUsage } from '../../site/shared/usage.ts';
import { buildReport } from './report.ts';
import { countFirings } from './tally.ts';
import { readTeamUsage } from './team.ts';
import { fetchCheckoutBranch, type SkippedFile } from './usage-branch.ts';
import { getRowId } from './usage-registry.ts';
import { formatWeek, getFirstRetainedWeek, RETAINED_WEEKS, WEEK_MS } from './weeks.ts';

export async function readSiteUsage(
  dir: string,
  items: readonly Item[],
): Promise<SiteUsage & { skipped: SkippedFile[] }> {
  // Each reader has another name for the registry, so commands name an item by its type.
  const itemsByKey = new Map(items.map((item) => [getItemKey(item), { item, path: null }]));
  const keys = new Map(items.map((item) => [getRowId(item), getItemKey(item)]));
  const usage = await readTeamUsage(await fetchCheckoutBranch(dir), keys);
  const { recommendations, overall } = buildReport(usage, itemsByKey);
  const firstWeek = getFirstRetainedWeek(Date.now());
  const weeklyFirings = new Map(items.map((item) => [getItemKey(item), Array<number>(RETAINED_WEEKS).fill(0)]));
  for (const tally of usage.tallies) {
    const counts = weeklyFirings.get(tally.id) as number[];
    // A machine whose clock is ahead may report next week.
    const index = Math.min(RETAINED_WEEKS - 1, ((tally.at ?? 0) - firstWeek) / WEEK_MS);
    counts[index] = (counts[index] ?? 0) + countFirings(tally);
  }
  const uses = new Map(overall.lessons.map((use) => [use.id, use]));
  const getItem = (key: string | null): Item => itemsByKey.get(key ?? '')?.item as Item;
  const activeKeys = items.filter(({ status }) => status === 'active').map(getItemKey);
  return {
    machines: usage.machines,
    skipped: usage.skipped,
    conversations: overall.conversations,
    firstWeek: formatWeek(firstWeek),
    recommendations: recommendations.map(({ id, message, command }) => ({ item: getItem(id), message, command })),
    rows: [...new Set([...uses.keys(), ...activeKeys])].map((key) => {
      const { outcomes, bytes = 0, lastFiredAt } = uses.get(key) ?? {};
      return {
        item: getItem(key),
        weeklyFirings: weeklyFirings.get(key) ?? [],
        outcomes,
        bytes,
        lastWeek: lastFiredAt?.slice(0, 10),
      };
    }),
  };
}
