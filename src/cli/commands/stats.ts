import type { SharedStats } from '../../api/share-stats.ts';
import { getStats } from '../../api/stats.ts';
import { LessonsError } from '../../format/errors.ts';
import { defineCommand } from '../command.ts';
import { declareChoice, declareFlag, declareString } from '../options.ts';
import type { Output } from '../output.ts';
import { printStats, warnAboutSkippedFiles } from '../print-stats.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    since: declareString('Only this period: 12h, 30d, 4w or a date'),
    registry: declareString('Only this registry, or `user` or `project`'),
    team: declareFlag('Sum what all machines have shared with the registry'),
    format: declareChoice(['text', 'markdown'], 'How to print the report'),
    share: declareFlag("Push this machine's weekly counts to the registry's branch lessons-usage"),
    'dry-run': declareFlag('With --share, print what would be pushed'),
  },
  examples: [
    ['lessons stats --json', 'With every row; the text shows the first 20 of each list'],
    ['lessons stats stash --since 30d', 'One lesson, week by week'],
    ['lessons stats --share --dry-run', 'See what would leave this machine'],
    ['lessons stats --team --format markdown', "The team's report"],
  ],
  async run({ words: [id], since, registry, team, format, share, 'dry-run': dryRun }, out) {
    if (dryRun && !share) throw new LessonsError('usage', '--dry-run needs --share');
    if (share && (team || (id ?? since ?? format) !== undefined))
      throw new LessonsError('usage', '--share takes only --registry and --dry-run');
    if (format && out.isJson) throw new LessonsError('usage', '--format and --json contradict each other');
    if (share) {
      const shared = await (await import('../../api/share-stats.ts')).shareStats({ registry, dryRun });
      out.result(shared, () => printShared(shared, out));
      return;
    }
    const stats = await getStats({ id, since, registry, team });
    warnAboutSkippedFiles(stats.team?.skipped, out);
    const print = format === 'markdown' ? (await import('../print-stats-markdown.ts')).printMarkdownStats : printStats;
    out.result(stats, () => print(stats, out));
  },
});

function printShared({ outcome, registry, branch, path, content }: SharedStats, out: Output): void {
  const messages = {
    empty: `No item of ${registry} has been used, so there is nothing to share.`,
    preview: `This would be pushed as ${path} to the branch ${branch} of ${registry}:`,
    shared: `Pushed ${path} to the branch ${branch} of ${registry}.`,
    unchanged: `The branch ${branch} of ${registry} already has these counts.`,
  };
  out.line(messages[outcome]);
  if (outcome === 'preview') out.text(content);
}
