// Validates `revoked` in a registry's config. A misspelled id would otherwise revoke nothing, without any error.
import { posix } from 'node:path';
import { listNamedVersions, type NamedVersion } from '../build/revoked-items.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { type FoundItem, REGISTRY_CONFIG, SKILL_FILE } from '../format/layout.ts';
import { readRevocations } from '../format/read-revocations.ts';
import { parseRevokedId, type Revocation } from '../format/revocation.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { findClosestMatch } from '../format/suggest.ts';
import { tryRunGit } from '../sources/git/subprocess.ts';

interface RegistryItems {
  root: string;
  snapshot: Snapshot;
  /** Every item, also the included ones and those that are not being validated. */
  found: readonly FoundItem[];
}

interface History {
  /** The paths of all markdown files in any commit, each with a leading slash. */
  paths: string[];
  /** No item can have existed outside `paths`. */
  isComplete: boolean;
}

export async function checkRevocations(registry: RegistryItems): Promise<Diagnostic[]> {
  const { revoked = [], lines, errors } = await readRevocations(registry.snapshot);
  const versions = await listNamedVersions(registry, revoked);
  const diagnostics = [...errors];
  let history: History | undefined;
  for (const [index, revocation] of revoked.entries()) {
    if (listMatches(revocation, versions).length > 0) continue;
    history ??= await readHistory(registry.root);
    if (wasInHistory(revocation, history)) continue;
    const suggestion = suggestId(revocation, registry.found);
    // Without a similar id, a file of that name may have been an item in a layout that has since changed.
    const isCertain = history.isComplete && (suggestion !== undefined || !mayHaveExisted(revocation, history));
    const diagnostic: Diagnostic = {
      file: REGISTRY_CONFIG,
      line: lines[index] ?? 1,
      rule: 'unknown-revocation',
      severity: isCertain ? 'error' : 'warning',
      message: `"${revocation.id}" is revoked, but no item has ${isCertain ? 'or had ' : ''}that id`,
      text: revocation.id,
      remedy: suggestion
        ? `Did you mean "${suggestion}"?`
        : 'Give the full id, as `lessons list` prints it. Keep the entry if it names a deleted item.',
    };
    diagnostics.push(diagnostic);
  }
  return diagnostics;
}

/** Returns the current versions of the items that `revocation` names, whatever its digest. */
export function listMatches(revocation: Revocation, versions: readonly NamedVersion[]): NamedVersion[] {
  const { type, id } = parseRevokedId(revocation.id);
  return versions.filter((version) => version.id === id && version.type === (type ?? version.type));
}

async function readHistory(root: string): Promise<History> {
  const runGit = (...args: string[]): Promise<string | undefined> => tryRunGit(args, { cwd: root });
  const [paths, isShallow, includeCommit] = await Promise.all([
    runGit('log', '--format=', '--name-only', '-z', '--no-renames', '--diff-filter=A', '--', '*.md', '*.mdc'),
    runGit('rev-parse', '--is-shallow-repository'),
    // The items that an earlier pin included are in another repository's history.
    runGit('log', '-1', '--format=%H', '-S"includes"', '--', REGISTRY_CONFIG),
  ]);
  return {
    paths: paths?.split('\0').map((path) => `/${path.trim()}`) ?? [],
    isComplete: paths !== undefined && isShallow === 'false' && !includeCommit,
  };
}

/** A lesson's id starts at a lessons directory, so a bare file name does not count. */
function wasInHistory(revocation: Revocation, { paths }: History): boolean {
  const { type, id } = parseRevokedId(revocation.id);
  const suffixes = [
    ...(type === 'skill' ? [] : ['lessons', 'rules'].flatMap((name) => [`/${name}/${id}.md`, `/${name}/${id}.mdc`])),
    ...(type === 'lesson' ? [] : [`/${id}/${SKILL_FILE}`]),
  ];
  return paths.some((path) => suffixes.some((suffix) => path.endsWith(suffix)));
}

/** A skill's id may be its declared name, which no path contains, so a `digest` counts as evidence too. */
function mayHaveExisted({ id, digest }: Revocation, { paths }: History): boolean {
  const name = posix.basename(parseRevokedId(id).id);
  return digest !== undefined || paths.some((path) => path.includes(`/${name}.`));
}

/** Recognizes a misspelling, a suffix of an id, a path, and a registry's name as a prefix. */
function suggestId(revocation: Revocation, items: readonly FoundItem[]): string | undefined {
  const text = revocation.id.replace(/^.*:|\.mdc?$|\/SKILL\.md$|\/$/g, '');
  const ids = items.map(({ id }) => id);
  return findClosestMatch(text, ids) ?? ids.find((id) => id.endsWith(`/${text}`) || text.endsWith(`/${id}`));
}
