import { LessonsError } from './errors.ts';
import type { ItemRef } from './item.ts';

/** `source` is a registry's name, or `user` or `project` for a local item. */
export interface NamedItem extends ItemRef {
  source: string;
}

/** The prefixes of a qualified id, other than registry names. */
export const QUALIFIERS = ['user', 'project', 'lesson', 'skill'];

/** Returns a pattern for `--only` or `--include`. The id alone would also select a directory or another type's item. */
export function formatExactPattern({ type, id }: ItemRef): string {
  return type === 'skill' ? `skill:${id}` : `${id}.md`;
}

export function formatQualifiedId({ source, id }: Omit<NamedItem, 'type'>): string {
  return `${source}:${id}`;
}

/** Returns `rawId` without its qualifiers and file extension. */
export function stripQualifiers(rawId: string): string {
  return rawId.slice(rawId.lastIndexOf(':') + 1).replace(/\.mdc?$/, '');
}

/** Finds the one item that `[TYPE:][SOURCE:]ID`, or an unambiguous suffix of an id, names. */
export function resolveId<T extends NamedItem>(rawId: string, candidates: readonly T[]): T {
  const id = stripQualifiers(rawId);
  const qualifiers = rawId.split(':').slice(0, -1);
  const eligible = candidates.filter(({ source, type }) =>
    qualifiers.every((name) => name === source || name === type),
  );
  const tiers = [
    candidates.filter((item) => item.id === rawId),
    eligible.filter((item) => item.id === id),
    eligible.filter((item) => item.id.endsWith(`/${id}`)),
    eligible.filter((item) => id !== '' && item.id.endsWith(id)),
  ];
  const [first, ...others] = tiers.find((tier) => tier.length > 0) ?? [];
  const hint = 'Find it with `lessons search` or `lessons list`.';
  if (!first) throw new LessonsError('unknown-id', `No item is named "${rawId}"`, { hint });
  if (others.length === 0) return first;
  const showType = others.some(({ type }) => type !== first.type);
  const formatName = (item: T): string => (showType ? `${item.type}:` : '') + formatQualifiedId(item);
  throw new LessonsError('ambiguous-id', `"${rawId}" names ${others.length + 1} items`, {
    hint: `Choose one: ${[first, ...others].slice(0, 10).map(formatName).join(', ')}`,
  });
}
