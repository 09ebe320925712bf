import type { CallRule } from '../../format/item.ts';
import { Channel, hashWord } from '../index/keys.ts';
import { requireLiterals } from '../index/requirements.ts';
import type { Call } from '../observation.ts';
import { formatPath, getRelativePath, isAbsolute, resolveCallPath, resolvePath, UNKNOWN } from '../paths.ts';
import type { CommandMatch } from '../shell/command-rule.ts';
import { compileGlob } from '../state.ts';
import type { Condition, ConditionContext, ConditionResult } from './condition.ts';
import {
  createCommandsResult,
  describeOperandMismatch,
  getMatchedCommands,
  getMatchedOperands,
} from './matched-commands.ts';
import { listAlternatives } from './phrase.ts';
import { extractGlobLiterals, hasGlobLiterals, hasOperands, seesShellWrites } from './rule-files.ts';

type BaseDirectories = Pick<Call, 'cwd' | 'root' | 'home'>;

const MAX_OPERAND_GLOB_LENGTH = 256;
/** A rule is evaluated once for each file that a call touches. */
const globRegexes = new Map<string, RegExp>();

export function createPathCondition(value: string | string[], rule: CallRule): Condition {
  const globs = [value].flat();
  const isOperandRule = hasOperands(rule);
  return {
    evaluate: (context) => (isOperandRule ? matchOperands(globs, context) : matchFile(globs, context)),
    getIndexKeys() {
      if (isOperandRule) return [];
      const composedKeys = seesShellWrites(rule) ? [[hashWord(Channel.expansion, 'path')]] : [];
      return [[...requireLiterals(Channel.path, globs.flatMap(extractGlobLiterals)), ...composedKeys]];
    },
    regexes: [],
    exceptionSyntax: 'regex',
    isBroad: () => globs.some((glob) => /^[*/]+(\.\*)?$/.test(glob) && !(isOperandRule && glob.startsWith('/'))),
    description: [`${isOperandRule ? 'names a path' : 'touches a file'} that matches `, ...listAlternatives(globs)],
    covers: (other) =>
      other.path !== undefined &&
      [other.path].flat().every((glob) => globs.includes(glob)) &&
      hasOperands(other) === isOperandRule,
  };
}

async function matchFile(globs: string[], context: ConditionContext): Promise<ConditionResult | undefined> {
  const { call, file, line } = context;
  if (!file) return undefined;
  const directories = line.source ? line.directories : call;
  const path = line.source ? file.path : resolveCallPath(file.path, call);
  for (const glob of globs.filter((text) => hasGlobLiterals(path, text))) {
    const projectPath = (await compilePathGlob(glob, directories, context))(path);
    if (projectPath === undefined) continue;
    const text = formatPath(projectPath);
    return { text, subjects: [text, `/${text}`], ambiguityReason: file.ambiguityReason };
  }
  return undefined;
}

async function matchOperands(globs: string[], context: ConditionContext): Promise<ConditionResult | undefined> {
  const candidates = await getMatchedCommands(context);
  const matchers = await Promise.all(globs.map((glob) => createOperandMatcher(glob, context)));
  const matches: CommandMatch[] = [];
  for (const match of candidates) {
    const operands = getMatchedOperands(match).filter((operand) => {
      const path = resolvePath(match.command.cwd, operand);
      return matchers.some((isMatch) => isMatch(path));
    });
    if (operands.length > 0) matches.push({ ...match, operands });
  }
  return createCommandsResult(matches, candidates, describeOperandMismatch(candidates, 'matches `path`'));
}

async function createOperandMatcher(glob: string, context: ConditionContext): Promise<(path: string) => boolean> {
  const {
    line: { directories },
    search,
  } = context;
  const { default: picomatch } = await import('picomatch');
  const { root, home } = directories;
  const literalPath = resolvePath(root, glob.replace(/^~(?=\/|$)/, () => home).replace(/\/\*\*$/, ''));
  // These name one directory. As globs, they would match nothing or everything.
  const matchGlob = ['/', '~', '.', '..'].includes(glob)
    ? undefined
    : await compilePathGlob(glob, directories, context);
  return (path) => {
    if (matchGlob ? matchGlob(path) !== undefined : path === literalPath) return true;
    // The operand may itself be a glob, as in `rm -r .*`.
    if (!/[*?[]/.test(path) || path.length > MAX_OPERAND_GLOB_LENGTH || path.includes(UNKNOWN)) return false;
    return search(picomatch.makeRe(path, { windows: false, noglobstar: true }), literalPath) !== undefined;
  };
}

/** Returns a function that gives a matching path relative to its project, and undefined for any other path. */
async function compilePathGlob(
  glob: string,
  directories: BaseDirectories,
  { search, loadState }: ConditionContext,
): Promise<(path: string) => string | undefined> {
  // As in .gitignore, `build/` matches the contents of every directory with that name.
  const expandedGlob = glob.replace(/^(?!~\/$)[^/]+\/$/, '**/$&').replace(/\/$/, '/**');
  const regex = globRegexes.get(glob) ?? (await compileGlob(expandedGlob));
  globRegexes.set(glob, regex);
  const state = await loadState();
  const isRelative = !isAbsolute(glob) && !glob.startsWith('~/') && /\/./.test(expandedGlob);
  // Most globs compile to a regex that needs a timeout, which starts a thread for each search.
  const isMatch = (subject: string): boolean => hasGlobLiterals(subject, glob) && search(regex, subject) !== undefined;
  return (path) => {
    if (!isRelative && !isMatch(getGlobSubject(expandedGlob, path, directories))) return undefined;
    const projectPaths = (isAbsolute(path) && state.listProjectPaths?.(path)) || [];
    const fallback = getRelativePath(directories.root ?? directories.cwd, path);
    if (!isRelative) return projectPaths[0] ?? fallback;
    return (projectPaths.length > 0 ? projectPaths : [fallback]).find(isMatch);
  };
}

/** Returns the part of `path` to compare with a `glob` that is absolute, starts with `~/` or is a file name. */
function getGlobSubject(glob: string, path: string, { home }: BaseDirectories): string {
  if (isAbsolute(glob)) return path;
  if (glob.startsWith('~/')) return getRelativePath(home, path) === path ? path : `~/${getRelativePath(home, path)}`;
  return path.slice(path.lastIndexOf('/') + 1);
}
