// Matches lessons against their examples, and optionally against recorded calls.

import { FileLoader } from '../build/load-files.ts';
import { type Diagnostic, isError } from '../format/diagnostic.ts';
import type { FoundItem } from '../format/layout.ts';
import { runWithTimeout } from '../format/regex-timeout.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { checkItem } from '../lint/check-item.ts';
import { redactDiagnostics } from '../lint/redact-diagnostics.ts';
import { runExamples } from '../match/examples.ts';
import type { ShellCall } from '../transcripts/events.ts';
import { type Lesson, type Replay, replayEvents } from './replay.ts';

export interface TestReport {
  lessons: number;
  examples: number;
  /** Ids of lessons that have triggers and no examples. */
  untested: string[];
  /** Failed examples, unreadable lessons, and patterns that timed out in the replay. */
  failures: Diagnostic[];
  replay?: Replay;
}

export async function testLessons(
  snapshot: Snapshot,
  found: readonly FoundItem[],
  calls?: Iterable<ShellCall>,
): Promise<TestReport> {
  const lessonItems = found.filter(({ type }) => type === 'lesson');
  const report: TestReport = { lessons: lessonItems.length, examples: 0, untested: [], failures: [] };
  const lessons: Lesson[] = [];
  for await (const { found: lesson, contents, errors } of new FileLoader(snapshot).read(lessonItems)) {
    const [bytes] = contents;
    report.failures.push(...errors);
    if (!bytes) continue;
    const file = lesson.main;
    const { item, examples = {}, frontmatter, diagnostics } = checkItem(lesson, bytes);
    report.failures.push(...diagnostics.filter(isError));
    if (!item || !frontmatter || diagnostics.some(isError)) continue;
    const results = await runExamples(item, examples, runWithTimeout);
    report.examples += results.length;
    for (const { expected, index, example, reason } of results.filter(({ passed }) => !passed)) {
      const message = `The example should ${expected === 'fires' ? 'fire' : 'stay quiet'}: ${reason}`;
      const text = typeof example === 'string' ? example : JSON.stringify(example);
      const line = frontmatter.lineOf(['examples', expected, index]);
      const remedy = 'Correct the trigger, or the example.';
      report.failures.push({ file, line, rule: 'example', severity: 'error', message, text, remedy });
    }
    if (item.status !== 'active' || Object.keys(item.match).length === 0) continue;
    if (results.length === 0) report.untested.push(item.id);
    if (calls) lessons.push({ item, file });
  }
  if (calls) report.replay = await replayEvents(lessons, calls, report.failures);
  return { ...report, failures: await redactDiagnostics(report.failures) };
}
