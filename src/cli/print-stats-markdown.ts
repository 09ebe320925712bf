import type { Stats } from '../api/stats.ts';
import { formatInlineCode } from '../library/changes/markdown.ts';
import type { Output, Part } from './output.ts';
import { describeResult, listSections, type Section } from './print-stats.ts';

/** Prints every row. What an author wrote is in code spans, so it cannot link, mention or end a cell. */
export function printMarkdownStats(stats: Stats, out: Output): void {
  const formatCell = (cell: Part): string =>
    typeof cell === 'string' ? cell : formatInlineCode(cell[1]).replaceAll('|', '\\|');
  const formatRow = (cells: Part[]): string => `| ${cells.map(formatCell).join(' | ')} |`;
  const formatTable = ({ heading, columns, rows }: Section): string =>
    [`## ${heading}\n`, ...[columns, columns.map(() => '---'), ...rows].map(formatRow)].join('\n');
  const actions = stats.recommendations.map(
    ({ id, message, command }) => `- ${id ? `${formatInlineCode(id)}: ` : ''}${message} ${formatInlineCode(command)}`,
  );
  const skippedRows =
    stats.team?.skipped.map(({ path, reason }): Part[] => [
      ['cyan', path],
      ['dim', reason],
    ]) ?? [];
  const blocks = [
    `# Lesson usage${stats.team ? ` in ${formatInlineCode(stats.team.registry)}` : ''}`,
    actions.length > 0 && `## What to do\n\n${actions.join('\n')}`,
    ...listSections(stats).map(formatTable),
    skippedRows.length > 0 && formatTable({ heading: 'Skipped files', columns: ['File', 'Reason'], rows: skippedRows }),
    describeResult(stats),
  ];
  out.text(blocks.filter(Boolean).join('\n\n'));
}
