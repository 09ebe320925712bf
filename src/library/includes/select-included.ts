// Applies an include's `only` and `except` patterns, which have the same forms as a subscription's.
import { FileLoader } from '../../build/load-files.ts';
import { omitRevokedItems } from '../../build/revoked-items.ts';
import type { Discovery } from '../../format/discovery/discover.ts';
import type { Item } from '../../format/item.ts';
import type { FoundItem } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import { readRevocations } from '../../format/read-revocations.ts';
import { applyPatterns } from '../registries/passed-over.ts';
import { compilePattern, type PatternSubject } from '../registries/patterns.ts';

export interface IncludeSelection {
  found: FoundItem[];
  unmatchedPatterns: string[];
}

type Subject = PatternSubject & Pick<Item, 'depends'> & { found: FoundItem };

/**
 * Returns the items that the patterns select, and the skills that those depend on unless `except` matches them. Omits
 * the items that the included registry revokes at the pinned commit.
 */
export async function selectIncludedItems(
  discovery: Discovery,
  only: readonly string[],
  except: readonly string[],
): Promise<IncludeSelection> {
  const patterns = [...only, ...except];
  const { snapshot } = discovery;
  const { revoked } = await readRevocations(snapshot);
  if (patterns.length === 0) return { found: await omitRevokedItems(discovery, revoked), unmatchedPatterns: [] };
  const needsTags = patterns.some((pattern) => pattern.includes('tag:'));
  const subjects = await readSubjects(discovery, applyPatterns(discovery, only), needsTags);
  const matches = new Map(patterns.map((pattern) => [pattern, subjects.filter(compilePattern(pattern, subjects))]));
  const listMatches = (list: readonly string[]): Subject[] => list.flatMap((pattern) => matches.get(pattern) ?? []);
  const excluded = new Set(listMatches(except));
  const selected = new Set((only.length > 0 ? listMatches(only) : subjects).filter((item) => !excluded.has(item)));
  const skills = new Map(subjects.filter(({ type }) => type === 'skill').map((skill) => [skill.id, skill]));
  // Iteration also visits the entries that it adds.
  for (const { depends = [] } of selected)
    for (const skill of depends.flatMap((id) => skills.get(id) ?? [])) if (!excluded.has(skill)) selected.add(skill);
  return {
    found: await omitRevokedItems({ snapshot, found: [...selected].map(({ found }) => found) }, revoked),
    unmatchedPatterns: patterns.filter((pattern) => matches.get(pattern)?.length === 0),
  };
}

/** Parses each skill, and with `needsTags` each lesson. An item that cannot be parsed matches by id and path only. */
async function readSubjects({ snapshot }: Discovery, items: FoundItem[], needsTags: boolean): Promise<Subject[]> {
  const markdownOnly = items
    .filter(({ type }) => needsTags || type === 'skill')
    .map((item) => ({ ...item, files: item.files.filter(({ from }) => from === item.main) }));
  const parsedItems = new Map<string, Item | undefined>();
  for await (const { found, contents } of new FileLoader(snapshot).read(markdownOnly))
    parsedItems.set(found.main, contents[0] && readItem(found, contents[0]).item);
  return items.map((found) => {
    const { name, tags, depends } = parsedItems.get(found.main) ?? {};
    return { type: found.type, id: found.id, main: found.main, name, tags, depends, found };
  });
}
