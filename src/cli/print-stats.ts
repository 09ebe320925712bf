import type { Stats } from '../api/stats.ts';
import { formatBytes } from '../format/limits.ts';
import type { SkippedFile } from '../hook/stats/usage-branch.ts';
import type { Use } from '../hook/usage.ts';
import { formatCount, type Output, type Part } from './output.ts';

export interface Section {
  heading: string;
  columns: string[];
  /** A styled cell has text of a lesson or a registry. */
  rows: Part[][];
}

const MAX_ROWS = 20;
const USE_COLUMNS = ['Firings', 'Outcomes', 'Context', 'Last fired'];
const CAVEAT = 'Outcomes are observations, not proof of cause.';

function formatCounts(counts: object): string {
  return (
    Object.entries(counts)
      .flatMap(([name, count]) => (count ? [`${name} ${count}`] : []))
      .join(', ') || '-'
  );
}

function formatUse({
  advised,
  recalled,
  paused,
  repeated,
  blocked,
  asked,
  unfinished,
  invoked,
  ...use
}: Use): string[] {
  const firings = formatCounts({ advised, recalled, paused, repeated, blocked, asked, unfinished, invoked });
  return [
    firings,
    formatCounts(use.outcomes),
    use.bytes ? formatBytes(use.bytes) : '-',
    use.lastFiredAt?.slice(0, 10) ?? '-',
  ];
}

export function listSections({ last, overall, neverFired, problems, weeks = [], team }: Stats): Section[] {
  const createUseSection = (heading: string, uses: Use[]): Section => ({
    heading,
    columns: ['Item', ...USE_COLUMNS],
    rows: uses.map((use) => [['cyan', use.id], ...formatUse(use)]),
  });
  const scope = [
    ...(team ? [formatCount(team.machines, 'machine')] : []),
    formatCount(overall.conversations, 'conversation'),
  ];
  const sections: Section[] = [
    createUseSection(
      last ? `Last conversation (${last.host}, ${new Date(last.at).toLocaleString()})` : '',
      last?.lessons ?? [],
    ),
    createUseSection(`Overall (${scope.join(', ')})`, overall.lessons),
    {
      heading: 'By week',
      columns: ['Week', ...USE_COLUMNS],
      rows: weeks.toReversed().map((use) => [use.week, ...formatUse(use)]),
    },
    {
      heading: 'Skipped patterns',
      columns: ['Item', 'Pattern', 'Reason'],
      rows: problems.map(({ id, rule, reason }) => [
        ['cyan', id],
        ['dim', rule],
        ['dim', reason],
      ]),
    },
    { heading: `Never fired (${neverFired.length})`, columns: ['Item'], rows: neverFired.map((id) => [['cyan', id]]) },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}

export function describeResult({ overall, team }: Stats): string {
  if (overall.lessons.length > 0) return CAVEAT;
  if (team?.machines === 0)
    return `No machine has shared its counts with ${team.registry}. Each runs \`lessons stats --share\`.`;
  return team || overall.conversations > 0
    ? 'No firing was recorded.'
    : 'No firing was recorded. `lessons doctor` checks the hooks.';
}

export function warnAboutSkippedFiles(files: SkippedFile[] | undefined, out: Output): void {
  for (const { path, reason } of files ?? []) out.failure('warning', { message: `Skipped ${path}: ${reason}` });
}

export function printStats(stats: Stats, out: Output): void {
  const printRemainder = ({ length }: unknown[]): void => {
    if (length > MAX_ROWS) out.line(['dim', `  and ${length - MAX_ROWS} more`]);
  };
  if (stats.recommendations.length > 0) out.line(['bold', 'What to do']);
  // Not a table, which would truncate the command.
  for (const { id, message, command } of stats.recommendations.slice(0, MAX_ROWS)) {
    out.line('  ', ['cyan', id ? `${id}: ` : ''], message);
    out.line('    ', ['green', command]);
  }
  printRemainder(stats.recommendations);
  for (const { heading, columns, rows } of listSections(stats)) {
    out.line(['bold', heading]);
    const header = columns.length > 1 ? [columns.map((column): Part => ['dim', column])] : [];
    out.table([...header, ...rows.slice(0, MAX_ROWS)].map((row) => ['', ...row]));
    printRemainder(rows);
  }
  out.line(describeResult(stats));
}
