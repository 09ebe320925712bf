// What a branch changes in a registry, in the terms that a reviewer needs.

import type { Discovery } from '../format/discovery/discover.ts';
import { hasCode, LessonsError } from '../format/errors.ts';
import { findCodeInChange, isSkillDocument, type ProposedFile } from '../format/inert-content.ts';
import { compareItems, getItemKey, type Item } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';
import { limits } from '../format/limits.ts';
import { decodeText } from '../format/markdown.ts';
import { readItem } from '../format/read-item.ts';
import { foldPath } from '../format/safe-path.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { type BaseComparison, compareItemVersions, type ItemChange } from '../library/changes/item-change.ts';
import { REGISTRY_CONFIG } from '../lint/levels.ts';
import { createTreeSnapshot, findCommit } from '../sources/directory/checkout.ts';
import { runGit, tryRunGit } from '../sources/git/subprocess.ts';
import {
  discoverBaseItems,
  hasSameOtherSettings,
  listChangedIncludedPaths,
  listIncludeChanges,
} from './include-changes.ts';
import { listRevocationChanges } from './revocation-changes.ts';

export type { ItemChange };

/** An item in one version of the registry. */
export interface ItemVersion {
  snapshot: Snapshot;
  found: FoundItem;
}

const CI_FILE = /^(\.(github|gitea|forgejo)\/workflows\/|\.gitlab-ci\.yml$|\.ci\/lessons\.tgz$)/;

export interface CheckoutComparison extends BaseComparison {
  /** A rule's level or the version of lessons may have changed, so an unchanged item may have become invalid. */
  affectsAllItems: boolean;
}

/** Compares `after`, the files in `dir`, with the commit at which the checkout left `base`. */
export async function compareWithBase(dir: string, after: Discovery, base: string): Promise<CheckoutComparison> {
  const tip = await findCommit(dir, base);
  if (!tip) {
    const hint = 'Run it in a git checkout. In CI, fetch the whole history, as `fetch-depth: 0` does.';
    throw new LessonsError('unknown-ref', `${dir} has no branch, tag or commit ${base}`, { hint });
  }
  const commit = (await tryRunGit(['merge-base', tip, 'HEAD'], { cwd: dir })) ?? tip;
  const [tree, edited, untracked] = await Promise.all([
    createTreeSnapshot(dir, commit),
    runGit(['diff', '--name-only', '-z', '--no-renames', '--relative', commit, '--'], { cwd: dir }),
    runGit(['ls-files', '-z', '--others', '--exclude-standard'], { cwd: dir }),
  ]);
  const paths = new Set(`${edited}\0${untracked}`.split('\0'));
  const before = await discoverBaseItems(adoptUnchangedVersions(tree, after, paths), dir, after.headerCache);
  for (const path of listChangedIncludedPaths(before, after)) paths.add(path);
  // A linked file changes with its target, and with the link.
  for (const [path, target] of [...before.linkTargets, ...after.linkTargets])
    if (paths.has(target) || before.linkTargets.get(path) !== after.linkTargets.get(path)) paths.add(path);
  const [oldItems, newItems] = [indexByMainFile(before), indexByMainFile(after)];
  const changes: ItemChange[] = [];
  for (const file of new Set([...oldItems.keys(), ...newItems.keys()])) {
    const [previous, current] = [oldItems.get(file), newItems.get(file)];
    const isTouched = [previous, current].some((side) => !side || side.found.files.some(({ from }) => paths.has(from)));
    if (isTouched) changes.push(await describeChange(previous, current, paths));
  }
  const includeChanges = await listIncludeChanges(before, after);
  const revocationChanges = paths.has(REGISTRY_CONFIG) ? await listRevocationChanges(before, after) : [];
  const configChanged = paths.has(REGISTRY_CONFIG) && !(await hasSameOtherSettings(before, after));
  const affectsAllItems = configChanged || [...paths].some((path) => CI_FILE.test(path));
  return { changes: changes.sort(compareItems), configChanged, affectsAllItems, includeChanges, revocationChanges };
}

/** Gives each file outside `changedPaths` its version in `after`, so that discovery reuses its header and does not read it. */
function adoptUnchangedVersions(tree: Snapshot, after: Discovery, changedPaths: ReadonlySet<string>): Snapshot {
  const files = new Map(tree.files);
  for (const path of after.headers.keys()) {
    const [previous, current] = [files.get(path), after.snapshot.files.get(path)];
    if (previous?.kind === 'file' && current && !changedPaths.has(path) && !after.linkTargets.has(path))
      files.set(path, { ...previous, version: current.version });
  }
  return { ...tree, files };
}

function indexByMainFile({ snapshot, found: items }: Discovery): Map<string, ItemVersion> {
  return new Map(items.map((found) => [found.main, { snapshot, found }]));
}

/** `paths` are the files that differ. */
export async function describeChange(
  previous: ItemVersion | undefined,
  current: ItemVersion | undefined,
  paths: ReadonlySet<string>,
): Promise<ItemChange> {
  const { type, id, main: file, includedFrom } = ((current ?? previous) as ItemVersion).found;
  const [before, after] = await Promise.all([previous && loadItem(previous), current && loadItem(current)]);
  const codeFindings = current
    ? findCodeInChange(type, await readProposedFiles(current, (from) => !previous || paths.has(from)))
    : [];
  const change = !previous ? 'added' : current ? 'changed' : 'removed';
  return {
    ...compareItemVersions({ change, type, id, file, codeFindings }, before, after),
    ...(includedFrom && { includedFrom }),
  };
}

async function loadItem({ snapshot, found }: ItemVersion): Promise<Item | undefined> {
  const bytes = await tryReadFile(snapshot, found.main);
  return bytes && bytes.length <= limits.markdownBytes ? readItem(found, bytes).item : undefined;
}

async function readProposedFiles(
  { snapshot, found }: ItemVersion,
  isChanged: (from: string) => boolean,
): Promise<ProposedFile[]> {
  const files: ProposedFile[] = [];
  for (const { from, path } of found.files) {
    const bytes = isSkillDocument(path) ? await tryReadFile(snapshot, from) : undefined;
    files.push({ path, executable: snapshot.files.get(from)?.executable ?? false, isChanged: isChanged(from), bytes });
  }
  return files;
}

/** Validation reports the file that cannot be read. */
async function tryReadFile(snapshot: Snapshot, path: string): Promise<Uint8Array | undefined> {
  try {
    return await snapshot.read(path);
  } catch (error) {
    if (hasCode(error, 'too-large', 'not-a-file', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}

/** Splits the items into those that the changes may have broken, and the rest. */
export async function narrowToChanged(
  { snapshot, found }: { snapshot: Snapshot; found: readonly FoundItem[] },
  { changes, affectsAllItems }: CheckoutComparison,
): Promise<{ found: FoundItem[]; others: FoundItem[] }> {
  if (affectsAllItems) return { found: [...found], others: [] };
  const keys = new Set(changes.map((change) => foldPath(getItemKey(change))));
  const removedSkills = changes.filter(({ type, change }) => type === 'skill' && change === 'removed');
  const parts = { found: [] as FoundItem[], others: [] as FoundItem[] };
  for (const item of found) {
    const main = item.type === 'skill' && removedSkills.length > 0 ? await tryReadFile(snapshot, item.main) : undefined;
    const text = main && decodeText(main);
    const isAffected = keys.has(foldPath(getItemKey(item))) || removedSkills.some(({ id }) => text?.includes(id));
    (isAffected ? parts.found : parts.others).push(item);
  }
  return parts;
}
