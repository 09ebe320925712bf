import { importLessons } from '../../api/import.ts';
import type { ImportReport } from '../../capture/import/import-file.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag, declareString } from '../options.ts';
import { formatCount, type Output } from '../output.ts';

const MAX_LISTED_NAMES = 3;

export default defineCommand({
  argumentRange: [1, Infinity],
  options: {
    project: declareFlag("Save them in the project's .agents"),
    to: declareString('Write them into this checkout of a registry'),
    split: declareFlag('Split long `always` rules, and any markdown file that you name, into candidates'),
  },
  examples: [
    ['lessons import .', "This project's rule files, which stay limited to it"],
    ['lessons import CLAUDE.md', 'One candidate per rule, for `lessons review`'],
    ['lessons import .claude/rules --to ../team-lessons', 'Into a registry'],
    ['lessons import lesson-manifest.json', "The lessons-learned plugin's lessons"],
  ],
  async run({ words, project, to, split }, out) {
    const report = await importLessons(words, { project, to, split });
    out.result(report, () => printReport(report, out));
    if (report.lessons.length + report.candidates.length === 0 && report.failures.length > 0) return EXIT.failed;
    return report.failures.length > 0 || report.lessons.some(({ outcome }) => outcome === 'kept')
      ? EXIT.attention
      : EXIT.done;
  },
});

function printCandidates({ candidates, savedBytes }: ImportReport, out: Output): void {
  const added = candidates.filter(({ outcome }) => outcome === 'added');
  const triggerCount = added.filter(({ trigger }) => trigger.length > 0).length;
  const earlier = candidates.length > added.length ? `; ${candidates.length - added.length} were imported before` : '';
  out.line(
    `Added ${formatCount(added.length, 'candidate')}, ${triggerCount} with a suggested trigger${earlier}. Run \`lessons review\`.`,
  );
  out.line(
    `Always-loaded context that you can then delete: ${savedBytes.pending} bytes for the pending candidates with a trigger, and ${savedBytes.accepted} for the accepted ones.`,
  );
}

function printReport(report: ImportReport, out: Output): void {
  const { lessons, candidates, losses, failures } = report;
  const listIds = (expected: string): string[] =>
    lessons.filter(({ outcome }) => outcome === expected).map(({ id }) => id);
  const unchanged = listIds('unchanged').length;
  if (lessons.length > 0 || candidates.length === 0)
    out.line(
      `Imported ${formatCount(listIds('added').length, 'lesson')}${unchanged > 0 ? `; ${unchanged} were there already` : ''}.`,
    );
  if (candidates.length > 0) printCandidates(report, out);
  for (const id of listIds('kept'))
    out.line(['yellow', 'kept: '], `${id} was imported before and differs now. Delete it to import it again.`);
  for (const { from, message } of failures) out.line(['red', 'not imported: '], `${from}: ${message}`);
  for (const message of new Set(losses.map((loss) => loss.message))) {
    const names = losses.filter((loss) => loss.message === message).map(({ from }) => from);
    out.line();
    out.line(['yellow', 'note: '], message.replace(/\.?$/, '.'));
    for (const name of names.slice(0, MAX_LISTED_NAMES)) out.line(['dim', `  ${name}`]);
    if (names.length > MAX_LISTED_NAMES)
      out.line(['dim', `  and ${names.length - MAX_LISTED_NAMES} more, which --json lists`]);
  }
}
