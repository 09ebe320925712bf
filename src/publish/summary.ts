// The markdown that `validate` and `test` write for a pull request.
import { type Diagnostic, isError } from '../format/diagnostic.ts';
import type { BaseComparison } from '../library/changes/item-change.ts';
import { formatInlineCode, renderChangeSections, renderDocument, truncateRows } from '../library/changes/markdown.ts';
import type { TestReport } from './test-lessons.ts';

export function renderValidationSummary(comparison: BaseComparison, diagnostics: Diagnostic[]): Promise<string> {
  const errors = diagnostics.filter(isError);
  const problems = [...errors, ...diagnostics.filter((diagnostic) => !isError(diagnostic))].map(
    ({ file, line, severity, rule, message }) =>
      `- ${severity} (${rule}) at ${formatInlineCode(`${file}:${line}`)}: ${formatInlineCode(message)}`,
  );
  const totals = `Errors: ${errors.length}. Warnings: ${diagnostics.length - errors.length}.`;
  return renderDocument(renderChangeSections(comparison), ['### Validation'], [totals], truncateRows(problems));
}

export function renderTestSummary(
  comparison: BaseComparison,
  { examples, failures, replay }: TestReport,
  { listsChanges }: { listsChanges: boolean },
): Promise<string> {
  const failed = failures.map(
    ({ file, line, message }) => `- ${formatInlineCode(`${file}:${line}`)}: ${formatInlineCode(message)}`,
  );
  const changed = new Set(comparison.changes.map(({ file }) => file));
  const rates = replay?.lessons
    .filter(({ file }) => changed.has(file))
    .flatMap(({ id, fired, rate, samples }) => [
      `- ${formatInlineCode(id)}: ${fired} of ${replay.calls} calls (${formatPercent(rate)})`,
      ...samples.map(({ command }) => `  - ${formatInlineCode(command)}`),
    ]);
  return renderDocument(
    listsChanges ? renderChangeSections(comparison) : [],
    ['### Tests'],
    [`Examples: ${examples}. Failures: ${failures.length}.`],
    truncateRows(failed),
    rates?.length ? ['### Firing rates', '', ...truncateRows(rates)] : [],
  );
}

export const formatPercent = (rate: number): string => `${Number((100 * rate).toPrecision(2))}%`;
