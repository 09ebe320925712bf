import { resolve } from 'node:path';
import { createNoItemsError } from '../build/buckets.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import { LessonsError } from '../format/errors.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { compareWithBase, type ItemChange, narrowToChanged } from '../publish/changes.ts';
import { openRecordedCalls } from '../publish/replay.ts';
import { renderTestSummary } from '../publish/summary.ts';
import { type TestReport, testLessons } from '../publish/test-lessons.ts';
import { relativizeDiagnostics, resolveValidationScope } from '../publish/validate.ts';
import type { SkippedLine } from '../transcripts/transcript.ts';

export interface TestOptions extends WorkspaceOptions {
  /** The registry, or one lesson's file. Defaults to the working directory. */
  dir?: string;
  /** Files to replay: JSON lines of `{command, output, failed}`, hosts' transcripts, or directories of either. */
  against?: string[];
  /** Replay the user's own transcripts. */
  transcripts?: boolean;
  /** A git ref to compare the registry with, for `changes` and `summary`. */
  base?: string;
  /** Test only the lessons that differ from `base`, or from HEAD. The summary then omits the list of changes. */
  changed?: boolean;
}

export interface TestResult extends TestReport {
  /** With a replay: how many input lines could not be parsed, and the first 20 of them. */
  skippedLines?: { count: number; samples: SkippedLine[] };
  changes?: ItemChange[];
  /** Markdown for a pull request. */
  summary?: string;
}

/** Runs each lesson's examples through the matcher, and measures how often it fires on recorded calls. */
export async function testRegistry(options: TestOptions = {}): Promise<TestResult> {
  const { cwd = process.cwd(), against = [], transcripts, base, changed } = options;
  const dir = resolve(cwd, options.dir ?? '.');
  const { root, discovery, ...scope } = await resolveValidationScope(dir, cwd);
  const baseRef = base ?? (changed ? 'HEAD' : undefined);
  if (baseRef !== undefined && !discovery)
    throw new LessonsError('usage', "--base and --changed take a registry's directory");
  const comparison = baseRef === undefined ? undefined : await compareWithBase(dir, discovery as Discovery, baseRef);
  if (scope.found.length === 0 && !comparison?.changes.length) throw createNoItemsError(dir);
  const { found } = comparison && changed ? await narrowToChanged(scope, comparison) : scope;
  const recorded =
    against.length > 0 || transcripts ? openRecordedCalls({ ...resolveWorkspace(options), cwd }, options) : undefined;
  const report = await testLessons(scope.snapshot, found, recorded?.calls);
  const failures = relativizeDiagnostics(report.failures, root, cwd);
  const result = { ...report, failures, ...(recorded && { skippedLines: recorded.skippedLines }) };
  if (!comparison || base === undefined) return result;
  return {
    ...result,
    changes: comparison.changes,
    summary: await renderTestSummary(comparison, result, { listsChanges: !changed }),
  };
}
