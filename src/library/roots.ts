// The directories that hold a home's local items, in order of precedence.
import { readdirSync, type Stats } from 'node:fs';
import { join, sep } from 'node:path';
import type { Diagnostic } from '../format/diagnostic.ts';
import { describeUtf16 } from '../format/encoding.ts';
import { toFailure } from '../format/errors.ts';
import { findClosestMatch } from '../format/suggest.ts';
import { readValidConfig } from '../home/config.ts';
import {
  getClaudeDirectory,
  type Home,
  isInside,
  resolveRealPath,
  resolveUserPath,
  type Workspace,
} from '../home/paths.ts';
import { getStatSignature, readText, tryStat } from '../home/read-file.ts';
import { readValidSettings } from '../home/settings.ts';
import type { View } from './view.ts';

export interface Root {
  dir: string;
  /** Which files outside a skill are lessons. Skills are loaded from every root. */
  lessons: 'all' | 'rules' | 'none';
}

// File timestamps are coarse, so two writes within this interval may have the same signature.
const TIMESTAMP_RESOLUTION_MS = 10;
/** Equals no stat signature. */
export const UNSETTLED = 'unsettled';

/** Records the stat signature of each path that a view depends on. Call `track` before reading the path. */
export class DependencyTracker {
  readonly #signatures = new Map<string, string>();

  track(path: string): Stats | undefined {
    const stats = tryStat(path);
    const isSettled = !stats || Math.abs(Date.now() - stats.ctimeMs) > TIMESTAMP_RESOLUTION_MS;
    if (!this.#signatures.has(path)) this.#signatures.set(path, isSettled ? getStatSignature(stats) : UNSETTLED);
    return stats;
  }

  /** Like `track`, but returns the recorded signature, which is `UNSETTLED` if `path` cannot be read. */
  trackSignature(path: string): string {
    try {
      this.track(path);
    } catch {
      this.#signatures.set(path, UNSETTLED);
    }
    return this.#signatures.get(path) as string;
  }

  listDependencies(): View['dependencies'] {
    return [...this.#signatures];
  }
}

export interface ScanContext {
  workspace: Workspace;
  tracker: DependencyTracker;
  /** If set, no path outside this directory is read. */
  boundary?: string;
  problems: Diagnostic[];
  reportError(file: string, message: string): void;
}

export function createScanContext(workspace: Workspace): ScanContext {
  const problems: Diagnostic[] = [];
  const reportError = (file: string, message: string): void => {
    problems.push({ file, line: 1, rule: 'unreadable', severity: 'error', message, text: '', remedy: 'Correct it.' });
  };
  return { workspace, tracker: new DependencyTracker(), problems, reportError };
}

const getStandardRoots = (dir: string): Root[] => [
  { dir: join(dir, 'lessons'), lessons: 'all' },
  { dir: join(dir, 'skills'), lessons: 'none' },
];

export async function listRoots(home: Home, context: ScanContext): Promise<Root[]> {
  if (home.scope === 'user') {
    const gptme = join(process.env.XDG_CONFIG_HOME || join(home.root, '.config'), 'gptme');
    const claudeSkills: Root = { dir: join(getClaudeDirectory(home), 'skills'), lessons: 'none' };
    reportIgnoredDirs(home, context);
    const configuredRoots = resolveConfiguredRoots(readValidSettings(context.workspace).dirs, context);
    return [...[home.dir, gptme].flatMap(getStandardRoots), claudeSkills, ...configuredRoots];
  }
  const cursor = join(home.root, '.cursor');
  return [
    ...[home.dir, home.root, join(home.root, '.gptme')].flatMap(getStandardRoots),
    { dir: join(cursor, 'rules'), lessons: 'rules' },
    { dir: cursor, lessons: 'rules' },
    ...(await listGptmeRoots(home, context)),
  ];
}

/** An empty lessons.json and a misspelled key both parse, but would disable the guards in the directories of `dirs`. */
function reportIgnoredDirs(user: Home, { reportError }: ScanContext): void {
  if (isBlankFile(user.config))
    reportError(
      user.config,
      'The file is empty, so any `dirs` that it had are not loaded. Restore it, or write {} in it',
    );
  for (const key of Object.keys(readValidConfig(user)))
    if (key !== 'dirs' && findClosestMatch(key, ['dirs']))
      reportError(user.config, `The key "${key}" is ignored. Did you mean "dirs"?`);
}

function isBlankFile(file: string): boolean {
  try {
    return readText(file)?.trim() === '';
  } catch {
    // `readConfig` reports an unreadable file.
    return false;
  }
}

/** A faster `canRead` for per-file loops. `realPath` must be normalized and contain no symlink. */
export function canReadRealPath(realPath: string, { boundary }: ScanContext): boolean {
  return boundary === undefined || realPath.startsWith(boundary + sep) || isInside(realPath, boundary);
}

export function canRead(path: string, { boundary }: ScanContext): boolean {
  return boundary === undefined || isInside(resolveRealPath(path), boundary);
}

/** Resolves the setting `dirs`. Each directory either has the layout of a registry or holds lessons directly. */
export function resolveConfiguredRoots(
  paths: string[],
  { workspace: { user }, tracker, reportError }: ScanContext,
): Root[] {
  return paths.flatMap((path): Root[] => {
    const dir = resolveUserPath(path, user.root, user);
    try {
      const layouts = [join(dir, 'registry'), dir].map(getStandardRoots);
      const layout = layouts.find((roots) => roots.some((root) => tracker.track(root.dir)));
      if (!layout && !tracker.track(dir)?.isDirectory())
        reportError(dir, 'The setting `dirs` lists it, but it is not a directory');
      return layout ?? [{ dir, lessons: 'all' }];
    } catch (error) {
      reportError(dir, toFailure(error).message);
      return [];
    }
  });
}

async function listGptmeRoots(project: Home, context: ScanContext): Promise<Root[]> {
  const file = join(project.root, 'gptme.toml');
  try {
    if (!canRead(file, context) || !context.tracker.track(file)) return [];
    const { parse } = await import('smol-toml');
    const text = readText(file) ?? '';
    const encodingError = describeUtf16(text);
    if (encodingError) throw new Error(`The file ${encodingError}`);
    const { lessons, plugins } = parse(text) as Record<string, { dirs?: unknown; paths?: unknown } | undefined>;
    const resolveDirectories = (paths: unknown): string[] =>
      [paths ?? []]
        .flat()
        .map((entry) => resolveUserPath(String(entry), project.root, context.workspace.user))
        .filter((dir) => canRead(dir, context) && context.tracker.track(dir)?.isDirectory());
    // A path under `plugins` is one plugin, or a directory of plugins.
    const pluginRoots = resolveDirectories(plugins?.paths)
      .flatMap((dir) => [dir, ...readdirSync(dir).map((name) => join(dir, name))])
      .flatMap(getStandardRoots);
    return [...resolveDirectories(lessons?.dirs).map((dir): Root => ({ dir, lessons: 'all' })), ...pluginRoots];
  } catch (error) {
    context.reportError(file, toFailure(error).message.split('\n')[0] ?? '');
    return [];
  }
}
