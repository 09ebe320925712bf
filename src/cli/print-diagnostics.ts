import { appendFileSync } from 'node:fs';
import type { Diagnostic } from '../format/diagnostic.ts';
import { LessonsError } from '../format/errors.ts';
import type { Output } from './output.ts';

export function printDiagnostics(diagnostics: readonly Diagnostic[], out: Output): void {
  for (const { file, line, rule, severity, message, text, remedy } of diagnostics) {
    // A CI runner would interpret a line that starts with "::" as a command.
    out.line(
      ['bold', `${file.replace(/^\s*:/, './$&')}:${line}`],
      ' ',
      [severity === 'error' ? 'red' : 'yellow', severity],
      ` ${message} `,
      ['dim', `[${rule}]`],
    );
    if (text) out.line(['dim', '  | '], text);
    out.line(['cyan', `  ${remedy}`]);
    out.line();
  }
}

/** GitHub's workflow commands, which show each problem on its line in a pull request. */
export function printAnnotations(diagnostics: readonly Diagnostic[], out: Output): void {
  const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
  const escapeProperty = (text: string): string => escapeData(text).replace(/[:,]/g, encodeURIComponent);
  for (const { file, line, rule, severity, message, text, remedy } of diagnostics) {
    const body = [message, text, remedy].filter(Boolean).join('\n');
    out.line(
      `::${severity} file=${escapeProperty(file)},line=${line},title=${escapeProperty(rule)}::${escapeData(body)}`,
    );
  }
}

/** Prints a pull-request summary, and appends it to `summaryFile` or to $GITHUB_STEP_SUMMARY. */
export function printSummary(summary: string | undefined, summaryFile: string | undefined, out: Output): void {
  if (summary === undefined && summaryFile) throw new LessonsError('usage', '--summary needs --base');
  if (summary === undefined) return;
  const file = summaryFile ?? process.env.GITHUB_STEP_SUMMARY;
  if (file) appendFileSync(file, `${summary}\n`);
  out.text(summary);
}
