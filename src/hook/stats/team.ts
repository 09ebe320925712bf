// Sums the files of all machines.
import { hasCode } from '../../format/errors.ts';
import { createBlobReader } from '../../sources/directory/blob-reader.ts';
import type { Usage } from './report.ts';
import { COUNTERS } from './tally.ts';
import { listMachineFiles, type SkippedFile, type UsageBranch } from './usage-branch.ts';
import { parseUsageFile, rowToTally, type UsageWeek } from './usage-file.ts';
import { getFirstRetainedWeek } from './weeks.ts';

export interface TeamUsage extends Usage {
  machines: number;
  skipped: SkippedFile[];
}

/** Git inflates this many files while one is parsed. */
const READ_AHEAD_COUNT = 8;

/** `keys` maps the id in a row to the id of its tally. Rows of other items are ignored, which also bounds the memory. */
export async function readTeamUsage(branch: UsageBranch, keys: ReadonlyMap<string, string>): Promise<TeamUsage> {
  const { files, skipped } = await listMachineFiles(branch);
  const sums = new Map<number, { count: number; rows: Map<string, Float64Array> }>();
  const firstWeek = getFirstRetainedWeek(Date.now());
  // The registries in the subdirectories of one repository share its branch.
  const isRelevant = ({ week, rows }: UsageWeek): boolean =>
    Date.parse(week) >= firstWeek && rows.some(([id]) => keys.has(id));
  const addWeek = ({ week, conversations, rows }: UsageWeek): void => {
    const at = Date.parse(week);
    const weekSum = sums.get(at) ?? { count: 0, rows: new Map<string, Float64Array>() };
    sums.set(at, weekSum);
    weekSum.count += conversations;
    for (const row of rows) {
      let sum = weekSum.rows.get(row[0]);
      if (!sum) {
        if (!keys.has(row[0])) continue;
        sum = new Float64Array(COUNTERS.length);
        weekSum.rows.set(row[0], sum);
      }
      for (let index = 0; index < sum.length; index++) sum[index] = (sum[index] as number) + (row[index + 1] as number);
    }
  };
  const readBlob = createBlobReader(branch.remote.cwd);
  const queue = files.values();
  let machines = 0;
  const readQueue = async (): Promise<void> => {
    for (const { path, oid } of queue) {
      try {
        const weeks = parseUsageFile(await readBlob(oid)).filter(isRelevant);
        weeks.forEach(addWeek);
        if (weeks.length > 0) machines++;
      } catch (error) {
        if (!hasCode(error, 'bad-file')) throw error;
        skipped.push({ path, reason: (error as Error).message });
      }
    }
  };
  await Promise.all(Array.from({ length: READ_AHEAD_COUNT }, readQueue));
  return {
    tallies: [...sums].flatMap(([at, { rows }]) =>
      [...rows].map(([id, sum]) => Object.assign(rowToTally([keys.get(id) as string, ...sum]), { at })),
    ),
    conversations: [...sums].map(([at, { count }]) => ({ at, count })),
    isWeekly: true,
    machines,
    skipped,
  };
}
