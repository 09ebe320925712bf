// Replays recorded shell commands, as text only, against the starter lessons.
import { join } from 'node:path';
import { createTempDirectory } from '../support/files.ts';
import { createDirtyProject, createStarterMatcher, formatShare, isDenial, readTables } from './recorded-commands.ts';

const incrementCount = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
const formatRows = (counts: Map<string, number>) =>
  [...counts].sort((a, b) => b[1] - a[1]).map(([cells, count]) => `| ${cells} | ${count} |`);

export async function measureNoise(dataDirectory: string): Promise<string> {
  const home = createTempDirectory();
  const matchStarter = createStarterMatcher(home, createDirtyProject(home));
  const commands = readTables(join(dataDirectory, 'commands')).flatMap(({ rows }) => rows);
  const totals = { command: 0, either: 0, denied: 0 };
  const byLesson = new Map<string, number>();
  const denials = new Map<string, number>();
  for (const row of commands) {
    const matches = await matchStarter(row);
    const denying = matches.filter(isDenial);
    if (matches.some(({ on }) => on === 'call')) totals.command++;
    if (matches.length > 0) totals.either++;
    if (denying.length > 0) totals.denied++;
    for (const { item } of matches) incrementCount(byLesson, item.id);
    for (const { item, text } of denying) incrementCount(denials, `${item.id} | \`${text.replace(/[\s`|]+/g, ' ')}\``);
  }
  return [
    `The starter lessons on ${commands.length} recorded commands, in a project with uncommitted changes.`,
    '',
    '| Outcome | Commands |\n|---|---|',
    `| A lesson fires on the command | ${formatShare(totals.command, commands.length)} |`,
    `| A lesson fires on the command or on its failure | ${formatShare(totals.either, commands.length)} |`,
    `| Denied or asked, taking each as the first of its conversation | ${formatShare(totals.denied, commands.length)} |`,
    '',
    '| Lesson | Fires |\n|---|---|',
    ...formatRows(byLesson),
    '',
    '| Lesson | Simple command that it denies | Times |\n|---|---|---|',
    ...formatRows(denials),
    '',
  ].join('\n');
}
