// Finds the files that `import` can read, and the format of each.
import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { isUnpublishedTopic } from '../../format/discovery/paths.ts';
import { LessonsError } from '../../format/errors.ts';
import { isCursorRule, isLessonFile, SKILL_FILE } from '../../format/layout.ts';
import { limits } from '../../format/limits.ts';
import { decodeText, splitFences } from '../../format/markdown.ts';
import { detectRuleFormat, getRuleFormatByPath, getRuleId, type RuleFormat } from '../../format/rule-files/detect.ts';
import { listParentPaths } from '../../format/safe-path.ts';
import { resolveRealPath } from '../../home/paths.ts';
import { readMarkdownFile, tryStat } from '../../home/read-file.ts';

export interface ImportFile {
  file: string;
  /** `unknown` is a markdown file that is named, or is in a rule directory, and has no known keys.
   * `sample` is a rule file in a skill, or in a fixture, template or deprecated directory. */
  format: RuleFormat | 'cursor' | 'plugin' | 'prose' | 'unknown' | 'sample';
  /** The rule's path below its rule directory, without affixes. */
  name: string;
  /** The user named the file, and not a directory above it. */
  isNamed: boolean;
}

/** Cursor applied this file to the whole project. */
export const LEGACY_RULES_FILE = '.cursorrules';

const PROSE_FILE =
  /^(?:(?:CLAUDE|AGENTS?|GEMINI|QWEN)(?:\.local|\.override)?\.md|copilot-instructions\.md|\.(?:windsurf|cline)rules|\.goosehints)$/;
const RULE_DIRECTORY = /(?:^|\/)\.?(?:cline)?(?:rules|instructions)\//;
/** Dependencies, installed lessons, and other checkouts or plugins that Claude Code keeps. */
const SKIPPED_DIRECTORY = /\/(?:node_modules|\.git|\.venv|\.agents\/\.?lessons|\.claude\/(?:worktrees|plugins))$/;

const toPosixPath = (path: string): string => path.replaceAll(sep, '/');

/** Throws if `path` is missing or has nothing to import. `outputDirectory` is not searched. */
export function listImportFiles(path: string, outputDirectory: string): ImportFile[] {
  const stats = tryStat(path);
  if (!stats) throw new LessonsError('not-found', `There is no file or directory ${path}`);
  const base = stats.isDirectory() ? path : dirname(path);
  const paths = stats.isDirectory() ? listFiles(path, outputDirectory) : [path];
  const skillDirectories = new Set(
    paths.filter((file) => basename(file) === SKILL_FILE).map((file) => toPosixPath(relative(base, dirname(file)))),
  );
  const files = paths.flatMap((file): ImportFile[] => {
    const format = detectFormat(file, file === path, base);
    if (!format) return [];
    // Below a rule directory, "templates" is a topic.
    const directory = toPosixPath(relative(base, dirname(file)));
    const isInSkill = listParentPaths(`${directory}/${basename(file)}`).some(
      (parent) => parent !== '' && skillDirectories.has(parent),
    );
    const isSample =
      isInSkill ||
      (!RULE_DIRECTORY.test(`${basename(base)}/`) &&
        isUnpublishedTopic(`${directory}/`.split(RULE_DIRECTORY)[0] ?? ''));
    return [{ file, format: isSample ? 'sample' : format, name: getRuleName(file, base), isNamed: file === path }];
  });
  if (files.length > 0) return files;
  throw new LessonsError('no-items', `There is nothing to import in ${path}`, {
    hint: 'Name a project, a CLAUDE.md or AGENTS.md, rules of Claude Code, Copilot, Cursor or hookify, or a .json file of the lessons-learned plugin.',
  });
}

function detectFormat(file: string, isNamed: boolean, base: string): ImportFile['format'] | undefined {
  const name = basename(file);
  if (name.startsWith('._')) return undefined;
  if (isCursorRule(name) || name === LEGACY_RULES_FILE) return 'cursor';
  if (isNamed && /\.json$/i.test(name)) return 'plugin';
  const format = getRuleFormatByPath(toPosixPath(file)) ?? (PROSE_FILE.test(name) ? 'prose' : undefined);
  if (format) return format;
  const isInRuleDirectory = RULE_DIRECTORY.test(toPosixPath(relative(dirname(base), file)));
  const mayBeRule = isLessonFile(name) && name !== SKILL_FILE && (isInRuleDirectory || name.endsWith('.local.md'));
  if (!(isNamed ? /\.md$/i.test(name) : mayBeRule)) return undefined;
  const head = readHead(file);
  if (/^(?:globs|alwaysApply) *:/m.test(head)) return 'cursor';
  return detectRuleFormat(head) ?? (isNamed || isInRuleDirectory ? 'unknown' : undefined);
}

/** Returns '' for an unreadable file. Importing that file reports the error. */
function readHead(file: string): string {
  try {
    return splitFences(decodeText(readMarkdownFile(file))).head ?? '';
  } catch {
    return '';
  }
}

function getRuleName(file: string, base: string): string {
  const [toolPath] =
    /\.(?:cursor\/rules|claude\/rules|github\/instructions)\/.*|\.claude\/hookify\.[^/]*$/.exec(toPosixPath(file)) ??
    [];
  return getRuleId(toolPath ?? toPosixPath(relative(base, file)));
}

/** Follows a symlink to a directory only for rules, which projects share that way. */
function listFiles(root: string, outputDirectory: string): string[] {
  const files: string[] = [];
  const visitedDirectories = new Set([resolveRealPath(outputDirectory)]);
  const visit = (directory: string): void => {
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      const path = join(directory, entry.name);
      const stats = entry.isSymbolicLink() ? tryStat(path) : entry;
      if (stats?.isFile() && files.push(path) > limits.registryFiles)
        throw new LessonsError('too-large', `${root} has over ${limits.registryFiles} files`);
      if (!stats?.isDirectory() || SKIPPED_DIRECTORY.test(toPosixPath(path))) continue;
      if (entry.isSymbolicLink() && !RULE_DIRECTORY.test(`${toPosixPath(path)}/`)) continue;
      const realPath = resolveRealPath(path);
      if (visitedDirectories.has(realPath)) continue;
      visitedDirectories.add(realPath);
      visit(path);
    }
  };
  visit(root);
  return files;
}
