// The patterns of `only`, `except` and `include`. docs/sync.md lists their forms.
import picomatch from 'picomatch';
import type { ItemRef } from '../../format/item.ts';

export interface PatternSubject extends ItemRef {
  /** The path of the markdown file in the source. */
  main?: string;
  name?: string;
  tags?: string[];
}

export type ItemPredicate = (item: PatternSubject) => boolean;

/** A pattern that matches the id or declared name of one of `items` is not also read as a source directory or an id suffix. */
export function compilePattern(pattern: string, items: readonly PatternSubject[]): ItemPredicate {
  const [, qualifier, rest = ''] = /^(tag|lesson|skill):(.+)/s.exec(pattern) ?? [];
  if (qualifier === 'tag') {
    const matches = compileGlob(rest.toLowerCase());
    return ({ tags = [] }) => tags.some((tag) => matches(tag.toLowerCase()));
  }
  if (qualifier) {
    const matches = compilePattern(rest, items);
    return (item) => item.type === qualifier && matches(item);
  }
  // An id may contain brackets or braces.
  const isId = items.some(({ id }) => id === pattern);
  const matches = isId ? (text: string): boolean => text === pattern : compileGlob(pattern);
  const idPrefix = pattern.replace(/\/?$/, '/');
  const isExactPath = compileExactPath(pattern);
  const isExactLesson: ItemPredicate = ({ type, id }) => type === 'lesson' && `${id}.md` === pattern;
  if (!isId && pattern.endsWith('.md') && items.some(isExactLesson))
    return (item) => isExactLesson(item) || isExactPath(item);
  const matchesName: ItemPredicate = ({ id, name }) =>
    matches(id) || id.startsWith(idPrefix) || (!isId && name !== undefined && matches(name));
  if (items.some(matchesName)) return (item) => matchesName(item) || (pattern.includes('/') && isExactPath(item));

  const path = normalizePath(pattern);
  // Without a slash, a glob such as `s*` would match everything in `skills/`.
  const matchesGlob = pattern.includes('/') ? compileGlob(path) : () => false;
  return (item) =>
    matchesName(item) ||
    item.id.endsWith(`/${pattern}`) ||
    (item.type === 'skill' && getItemPath(item).endsWith(`/${pattern}`)) ||
    isExactPath(item) ||
    (item.main !== undefined &&
      (item.main.startsWith(`${path}/`) || matchesGlob(item.main) || matchesGlob(getItemPath(item))));
}

/** Matches the one item whose directory or markdown file is `pattern`. */
export function compileExactPath(pattern: string): ItemPredicate {
  const path = normalizePath(pattern);
  return (item) => item.main !== undefined && (item.main === path || getItemPath(item) === path);
}

function getItemPath({ type, main = '' }: PatternSubject): string {
  if (type === 'lesson') return main;
  return main.includes('/') ? main.slice(0, main.lastIndexOf('/')) : '.';
}

function normalizePath(pattern: string): string {
  return pattern.replaceAll('\\', '/').replace(/^\.?\/|\/$/g, '') || '.';
}

function compileGlob(glob: string): (text: string) => boolean {
  return /[*?[{]/.test(glob) ? picomatch(glob, { bash: true, dot: true, nonegate: true }) : (text) => text === glob;
}

/** The patterns that can select a passed-over item, in ascending precedence. */
export function listReachingPatterns({ only = [], include = [] }: { only?: string[]; include?: string[] }): string[] {
  return [...only, ...include].filter(Boolean);
}
