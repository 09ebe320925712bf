import { type Diagnostic, isError } from '../format/diagnostic.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { FoundItem } from '../format/layout.ts';
import { limits } from '../format/limits.ts';
import { readEach } from '../format/read-each.ts';
import { type ReadItem, readItem } from '../format/read-item.ts';
import { foldPath } from '../format/safe-path.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { checkItem } from '../lint/check-item.ts';
import { applyLevel, type Levels } from '../lint/levels.ts';
import { redactDiagnostics } from '../lint/redact-diagnostics.ts';
import { checkNearDuplicates, computeFingerprint, type Fingerprinted } from '../lint/review/near-duplicate.ts';
import { reviewItem } from '../lint/review-item.ts';
import { checkDuplicateIds } from '../lint/rules/duplicate-id.ts';
import { checkDuplicateNames } from '../lint/rules/duplicate-name.ts';
import { checkPortablePaths, checkSkillId } from '../lint/rules/unsafe-path.ts';
import { getSourceKey, type IdGroup, partitionIntoBuckets } from './buckets.ts';
import { FileLoader, getMarkdownBytes, type LoadedFiles } from './load-files.ts';
import { createTrigramFilter } from './near-duplicate-prefilter.ts';
import { mapWithCache, type ResultCache } from './result-cache.ts';

export interface ValidationScope {
  snapshot: Snapshot;
  /** The items to validate. */
  found: readonly FoundItem[];
  /** The other items of the registry, used only for duplicate detection and dependency lookup. */
  others?: readonly FoundItem[];
  /** Gives the declared names of `others`, so that only a skill whose name may be a duplicate is read. */
  discovery?: Pick<Discovery, 'headers'>;
  levels: Levels;
  /** The warnings of discovery, which concern the registry as a whole. */
  discoveryWarnings?: Diagnostic[];
  /** Returns true if skill `id` exists outside the snapshot. */
  hasExternalSkill?(id: string): boolean;
  /** For a process that validates a whole registry repeatedly. */
  cache?: ValidationCache;
}

/** The result of the rules that concern only the items of one id. */
interface GroupResult {
  checks: Diagnostic[];
  reviews: Diagnostic[];
  compared?: Compared;
  /** The answers of `hasSkill` on which `reviews` depends. */
  skillLookups: [id: string, exists: boolean][];
}

export type ValidationCache = ResultCache<GroupResult>;

/** The data that the cross-item rules need. */
type Compared = { skill?: Parameters<typeof checkDuplicateNames>[0][number]; lesson?: Fingerprinted };

type ComparedItem = Pick<ReadItem, 'item' | 'frontmatter' | 'body'> & { found: FoundItem };

// With more items than this, the trigram prefilter is no faster than a full comparison.
const MAX_PREFILTER_ITEMS = 4;

/** Applies all lint rules: those that clients also apply, and the review-only rules. */
export async function validateItems(scope: ValidationScope): Promise<Diagnostic[]> {
  const { snapshot, found, others = [], levels } = scope;
  const skillIds = new Set([...found, ...others].flatMap(({ type, id }) => (type === 'skill' ? [id] : [])));
  const hasSkill = (id: string): boolean => skillIds.has(id) || (scope.hasExternalSkill?.(id) ?? false);
  const bodies: string[] | undefined = others.length > 0 && found.length <= MAX_PREFILTER_ITEMS ? [] : undefined;
  const checkGroups = async (groups: readonly IdGroup[]): Promise<GroupResult[]> => {
    const results: GroupResult[] = [];
    for await (const group of new FileLoader(snapshot).load(groups))
      results.push(await checkGroup(group, hasSkill, bodies));
    return results;
  };
  const cacheOptions = {
    cache: scope.cache,
    getKey: (group: IdGroup) => getSourceKey(group, snapshot),
    isFresh: ({ skillLookups }: GroupResult) => skillLookups.every(([id, exists]) => hasSkill(id) === exists),
  };
  const results = await mapWithCache(partitionIntoBuckets(found).flat(), cacheOptions, checkGroups);
  const checks = [scope.discoveryWarnings ?? [], ...results.map((result) => result.checks)];
  const reviews = results.map((result) => result.reviews);
  const checked = results.flatMap(({ compared }) => compared ?? []);
  const unchecked = await readOtherItems(scope, checked, bodies);
  const files = new Set(found.map(({ main }) => main));
  const skills = [...unchecked, ...checked].flatMap(({ skill }) => skill ?? []);
  reviews.push([...checkDuplicateNames(skills)].filter(({ file }) => files.has(file)));
  const listLessons = (items: Compared[]): Fingerprinted[] => items.flatMap(({ lesson }) => lesson ?? []);
  reviews.push([...checkNearDuplicates(listLessons(checked), listLessons(unchecked))]);

  const diagnostics = [
    ...checks
      .flat()
      .flatMap((diagnostic) => (isError(diagnostic) ? [{ ...diagnostic }] : applyLevel(diagnostic, levels))),
    ...reviews.flat().flatMap((diagnostic) => applyLevel(diagnostic, levels)),
  ];
  const secrets = reviews.flat().filter(({ rule }) => rule === 'secret');
  return redactDiagnostics(diagnostics, secrets);
}

/** Appends the body of each lesson to `bodies`. */
async function checkGroup(
  group: LoadedFiles[],
  findSkill: (id: string) => boolean,
  bodies?: string[],
): Promise<GroupResult> {
  const [checks, reviews]: [Diagnostic[][], Diagnostic[][]] = [[checkDuplicateIds(group)], []];
  const skillLookups: GroupResult['skillLookups'] = [];
  const hasSkill = (id: string): boolean => {
    const exists = findSkill(id);
    skillLookups.push([id, exists]);
    return exists;
  };
  let compared: Compared | undefined;
  for (const loaded of group) {
    const { found, contents, errors } = loaded;
    const markdown = getMarkdownBytes(loaded);
    const { item, frontmatter, body = '', diagnostics = [] } = (markdown && checkItem(found, markdown)) ?? {};
    checks.push(errors, diagnostics, loaded.omissions, [...checkPortablePaths(found)]);
    if (!item || !frontmatter) continue;
    if (item.type === 'skill') checks.push([...checkSkillId(item.id, found.main)]);
    reviews.push(await reviewItem({ found, item, frontmatter, body, hasSkill }, contents));
    if (loaded === group[0]) compared = toCompared({ found, item, frontmatter, body });
    if (item.type === 'lesson') bodies?.push(body);
  }
  return { checks: checks.flat(), reviews: reviews.flat(), compared, skillLookups };
}

function toCompared({ found: { main: file }, item, frontmatter, body }: ComparedItem): Compared {
  if (item?.type === 'skill') return { skill: { item, file, nameLine: frontmatter?.lineOf(['name']) ?? 1 } };
  return item?.status === 'active' ? { lesson: { file, fingerprint: computeFingerprint(body) } } : {};
}

/** `bodies` holds the validated lessons, if there are at most `MAX_PREFILTER_ITEMS` items. */
async function readOtherItems(scope: ValidationScope, checked: Compared[], bodies?: string[]): Promise<Compared[]> {
  const { snapshot, found, others = [] } = scope;
  const types = new Set(found.map(({ type }) => type));
  const names = new Set(checked.flatMap(({ skill }) => (skill ? foldPath(skill.item.name ?? skill.item.id) : [])));
  const mayShareName = ({ id, main }: FoundItem): boolean => {
    const name = scope.discovery?.headers.get(main)?.name;
    return name === undefined || names.has(foldPath(name)) || names.has(foldPath(id));
  };
  const isCandidate = (other: FoundItem): boolean =>
    types.has(other.type) && (other.type === 'lesson' || mayShareName(other));
  const candidates = new Map(others.filter(isCandidate).map((other) => [other.main, other]));
  const mayBeDuplicate = bodies && createTrigramFilter(bodies);
  const comparison: Compared[] = [];
  // An item that cannot be read is not installed, so nothing duplicates it.
  await readEach(snapshot, [...candidates.keys()], (path, bytes) => {
    const other = candidates.get(path) as FoundItem;
    if (bytes.length <= limits.markdownBytes && (other.type === 'skill' || !mayBeDuplicate || mayBeDuplicate(bytes)))
      comparison.push(toCompared({ found: other, ...readItem(other, bytes) }));
  });
  return comparison;
}
