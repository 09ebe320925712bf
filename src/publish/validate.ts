// Resolves paths on disk to the items that they name, and validates those items.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { createNoItemsError } from '../build/buckets.ts';
import { type ValidationCache, type ValidationScope, validateItems } from '../build/validate-items.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { type Discovery, discoverItems, listAllItems } from '../format/discovery/discover.ts';
import { LessonsError } from '../format/errors.ts';
import { compareText } from '../format/item.ts';
import { createFoundLesson, isLessonFile, isRootSkill, SKILL_FILE } from '../format/layout.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { readMarkdownFile, readText, tryStat } from '../home/read-file.ts';
import { discoverCheckoutItems } from '../library/includes/add-included.ts';
import { type Levels, parseLevels, REGISTRY_CONFIG } from '../lint/levels.ts';
import { checkPassedOverDuplicates } from '../lint/rules/duplicate-id.ts';
import { createDirectorySnapshot } from '../sources/directory/directory-snapshot.ts';
import type { ItemChange } from './changes.ts';
import { checkRevocations } from './check-revocations.ts';

export interface Validation {
  /** How many items were checked. */
  items: number;
  /** Sorted by file and line. Files are relative to the working directory. */
  diagnostics: Diagnostic[];
  changes?: ItemChange[];
  /** Markdown for a pull request. */
  summary?: string;
}

interface Scope extends Omit<ValidationScope, 'levels'> {
  /** What the snapshot's paths start from. */
  root: string;
  /** Undefined if the scope is one file or one skill of a registry. */
  discovery?: Discovery;
}

/** With `base` or `changed`, `paths` must be one registry's directory. */
export async function validateTargets(
  paths: readonly string[],
  cwd: string,
  { base, changed, isPreview }: { base?: string; changed?: boolean; isPreview?: boolean },
): Promise<Validation> {
  const targets = [...new Set(paths.map((path) => resolveTarget(resolve(cwd, path), cwd)))];
  const scopes = await Promise.all(targets.map((target) => resolveValidationScope(target, cwd)));
  if (base === undefined && !changed) {
    if (scopes.every(({ found }) => found.length === 0)) throw createNoItemsError(targets.join(', '));
    return validateScopes(scopes, cwd, isPreview ? undefined : []);
  }

  const [scope] = scopes;
  if (!scope?.discovery || targets.length > 1)
    throw new LessonsError('usage', "--base and --changed take one registry's directory");
  const { compareWithBase, narrowToChanged } = await import('./changes.ts');
  const comparison = await compareWithBase(scope.root, scope.discovery, base ?? 'HEAD');
  if (scope.found.length + comparison.changes.length === 0) throw createNoItemsError(scope.root);
  const part = changed ? await narrowToChanged(scope, comparison) : undefined;
  const validation = await validateScopes([{ ...scope, ...part }], cwd, comparison.changes);
  if (base === undefined) return validation;
  const { renderValidationSummary } = await import('./summary.ts');
  const summary = await renderValidationSummary(comparison, validation.diagnostics);
  return { ...validation, changes: comparison.changes, summary };
}

/** With `changes`, also reads the revocations at the tip of each include. */
/** Returns what `validateTargets` reports for `dir`. It checks only the items whose results `cache` lacks. */
export async function revalidateDirectory(
  dir: string,
  discovery: Discovery,
  cache: ValidationCache,
): Promise<Diagnostic[]> {
  return (await validateScopes([{ ...(await createDirectoryScope(dir, discovery)), cache }], dir)).diagnostics;
}

async function validateScopes(scopes: Scope[], cwd: string, changes?: ItemChange[]): Promise<Validation> {
  const diagnostics: Diagnostic[][] = [];
  for (const { root, ...scope } of scopes) {
    const { snapshot, found, others = [], discovery } = scope;
    const levels = readLevels(root);
    const revocationProblems = await checkRevocations({ root, snapshot, found: [...found, ...others] });
    const problems = [...(await validateItems({ ...scope, levels })), ...revocationProblems];
    if (changes && discovery && [...discovery.found, ...changes].some(({ includedFrom }) => includedFrom)) {
      const { checkUpstreamRevocations } = await import('./upstream-revocations.ts');
      problems.push(...(await checkUpstreamRevocations(root, discovery, changes)));
    }
    diagnostics.push(relativizeDiagnostics(problems, root, cwd));
  }
  return {
    items: scopes.reduce((sum, { found }) => sum + found.length, 0),
    diagnostics: sortDiagnostics(diagnostics.flat()),
  };
}

/** Reads the nearest config file at or above `dir`, up to the root of the checkout. */
function readLevels(dir: string): Levels {
  const file = join(dir, REGISTRY_CONFIG);
  const text = readText(file);
  if (text !== undefined) return parseLevels(text, file);
  return dir === dirname(dir) || existsSync(join(dir, '.git')) ? {} : readLevels(dirname(dir));
}

/** Makes the files of a registry's diagnostics relative to the working directory. */
export function relativizeDiagnostics(diagnostics: readonly Diagnostic[], base: string, cwd: string): Diagnostic[] {
  const prefix = relative(cwd, base).replaceAll(sep, '/');
  return sortDiagnostics(
    diagnostics.map((entry) => ({ ...entry, file: prefix ? `${prefix}/${entry.file}` : entry.file })),
  );
}

const sortDiagnostics = (diagnostics: Diagnostic[]): Diagnostic[] =>
  diagnostics.sort((a, b) => compareText(a.file, b.file) || a.line - b.line);

/** A file inside a skill resolves to the directory of that skill. */
function resolveTarget(path: string, cwd: string): string {
  const stats = tryStat(path);
  if (!stats) throw new LessonsError('not-found', `There is no file or directory ${path}`);
  for (let dir = dirname(path); !stats.isDirectory(); dir = dirname(dir)) {
    if (isSkillDirectory(dir)) return dir;
    if (dir === cwd || dir === dirname(dir) || existsSync(join(dir, '.git'))) break;
  }
  return path;
}

export async function resolveValidationScope(path: string, cwd: string): Promise<Scope> {
  const target = resolveTarget(path, cwd);
  if (!tryStat(target)?.isDirectory()) return createFileScope(target);
  return createDirectoryScope(target, await discoverCheckoutItems(createDirectorySnapshot(target), target));
}

/** Directly in `skills/NAME/`, the skill's file may be spelled in another case, as in `skill.md`. */
function hasSkillFileVariant(dir: string): boolean {
  if (basename(dirname(dir)) !== 'skills' || !tryStat(dir)?.isDirectory()) return false;
  return readdirSync(dir).some((name) => /^skill\.md$/i.test(name));
}

const isSkillDirectory = (dir: string): boolean => existsSync(join(dir, SKILL_FILE)) || hasSkillFileVariant(dir);

async function createDirectoryScope(dir: string, discovery: Discovery): Promise<Scope> {
  const { snapshot, found } = discovery;
  const hasRootSkill = found.length > 0 ? found.some(isRootSkill) : discovery.passedOver.some(isRootSkill);
  const isSkill = hasRootSkill || hasSkillFileVariant(dir);
  if (!isSkill || existsSync(join(dir, '.git')))
    return {
      root: dir,
      discovery,
      snapshot,
      found,
      discoveryWarnings: [...discovery.diagnostics, ...checkPassedOverDuplicates(discovery.passedOver)],
    };
  // `dir` is one skill of a larger registry, so the paths must include the directories that identify it.
  const root = resolve(dir, hasRootSkill ? '..' : '../..');
  const prefix = `${relative(root, dir).replaceAll(sep, '/')}/`;
  const files = new Map([...snapshot.files].map(([path, file]) => [prefix + path, file]));
  const fromParent: Snapshot = { ...snapshot, files, read: (path) => snapshot.read(path.slice(prefix.length)) };
  const hasSiblingSkill = (id: string): boolean => isSkillDirectory(join(dirname(dir), id));
  return {
    root,
    snapshot: fromParent,
    found: listAllItems(await discoverItems(fromParent)),
    hasExternalSkill: hasSiblingSkill,
  };
}

function createFileScope(file: string): Scope {
  const name = basename(file);
  const files: Snapshot['files'] = new Map([[name, { kind: 'file', executable: false, version: '' }]]);
  const snapshot: Snapshot = { commit: null, location: file, files, read: async () => readMarkdownFile(file) };
  return { root: dirname(file), snapshot, found: isLessonFile(name) ? [createFoundLesson(name, name)] : [] };
}
