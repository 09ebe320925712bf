import { resolve } from 'node:path';
import { type ImportReport, type ImportSettings, importPaths } from '../capture/import/import-file.ts';
import { LessonsError } from '../format/errors.ts';
import { getTargetHome, type TargetHomeOptions } from '../home/homes.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { assertEnabled } from '../home/settings.ts';

export interface ImportOptions extends TargetHomeOptions, ImportSettings {}

/** Converts other tools' rule files into lessons, and instruction files such as CLAUDE.md into candidates. */
export async function importLessons(paths: readonly string[], options: ImportOptions = {}): Promise<ImportReport> {
  const workspace = resolveWorkspace(options);
  assertEnabled(workspace);
  if (options.to !== undefined && options.project) throw new LessonsError('usage', 'Pass --to or --project, not both');
  const to = options.to === undefined ? undefined : resolve(workspace.cwd, options.to);
  const absolutePaths = paths.map((path) => resolve(workspace.cwd, path));
  return importPaths(absolutePaths, workspace, getTargetHome(workspace, options), { to, split: options.split });
}
