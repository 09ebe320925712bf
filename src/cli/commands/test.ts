import { type TestResult, testRegistry } from '../../api/test.ts';
import { NOISY_RATE } from '../../publish/replay.ts';
import { formatPercent } from '../../publish/summary.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag, declareList, SUMMARY_OPTIONS } from '../options.ts';
import { formatCount, type Output } from '../output.ts';
import { printAnnotations, printDiagnostics, printSummary } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    against: declareList('Replay JSON lines of {command, output, failed}, a transcript, or a directory of them'),
    transcripts: declareFlag("Replay your own agents' transcripts"),
    changed: declareFlag('Test only the lessons that differ from --base, or from HEAD'),
    ...SUMMARY_OPTIONS,
  },
  examples: [
    ['lessons test', "Run every lesson's examples"],
    ['lessons test --transcripts', 'See how often each would have fired in your own work'],
  ],
  async run({ words: [dir], against, transcripts, base, changed, summary: file }, out) {
    const result = await testRegistry({ dir, against, transcripts, base, changed });
    const { lessons, examples, untested, failures, replay } = result;
    printSummary(result.summary, file, out);
    out.result(result, () => {
      (process.env.GITHUB_ACTIONS === 'true' ? printAnnotations : printDiagnostics)(failures, out);
      if (replay) printReplay(replay, out);
      const without = untested.length > 0 ? ` (${untested.length} without examples)` : '';
      out.line(
        `${formatCount(lessons, 'lesson')}${without}, ${formatCount(examples, 'example')}: ${formatCount(failures.length, 'failure')}`,
      );
    });
    if (result.skippedLines?.count) printSkippedLines(result.skippedLines, out);
    return failures.length > 0 ? EXIT.failed : EXIT.done;
  },
});

function printReplay({ calls, lessons }: NonNullable<TestResult['replay']>, out: Output): void {
  const firing = lessons.filter(({ fired }) => fired > 0);
  for (const { id, fired, denied, rate, samples } of firing) {
    const share = `${formatPercent(rate).padStart(7)}  `;
    const counts = `: ${fired} of ${formatCount(calls, 'call')}${denied > 0 ? `, denying ${denied}` : ''}`;
    out.line(rate >= NOISY_RATE ? ['yellow', share] : share, ['bold', id], counts);
    for (const { command, trigger, text } of samples)
      out.line('         $ ', command, ['dim', trigger === 'calls' || !text ? '' : `  (${trigger}: ${text})`]);
  }
  out.line(
    `Replayed ${formatCount(calls, 'call')}: ${firing.length} of ${formatCount(lessons.length, 'lesson')} fired.`,
  );
}

function printSkippedLines({ count: lineCount, samples }: NonNullable<TestResult['skippedLines']>, out: Output): void {
  for (const { file, line, reason } of samples) out.note(['yellow', 'skipped: '], `${file}:${line}: ${reason}`);
  out.note(`The replay skipped ${formatCount(lineCount, 'line')} that could not be parsed.`);
}
