import { LessonsError } from '../format/errors.ts';
import type { Action, IncludeOrigin, ItemType } from '../format/item.ts';
import { getEffectiveAction } from '../match/effective-action.ts';
import type { LibraryEntry } from './library.ts';

/** An item in the results of `list` and `search`. */
export interface Listing {
  id: string;
  type: ItemType;
  title: string;
  /** The markdown file, or null if the item is not installed. */
  path: string | null;
  description: string;
  tags: string[];
  kind: string | null;
  status: string;
  priority: number;
  /** As the lesson declares it. */
  action: Action;
  /** The strongest action that its status and triggers allow, or null if it never fires. */
  effectiveAction: Action | null;
  /** The SOURCE of `SOURCE:ID`: the registry's name, or `user` or `project` for local items. */
  source: string;
  registry: string | null;
  commit: string | null;
  /** Set if `registry` includes the item from another repository. */
  includedFrom?: IncludeOrigin;
  home: 'user' | 'project';
  installed: boolean;
  /** The installed file is not the registry's current version. */
  edited: boolean;
  /** The qualified ids of the items that this one shadows. */
  shadows: string[];
}

export interface Filters {
  type?: ItemType;
  /** An item must have every tag. */
  tags?: string[];
  kind?: string;
  /** Archived items are returned only if this is `archived`. */
  status?: string;
  /** A registry's name, or `user` or `project`. */
  registry?: string;
}

export function assertLimit(limit: number): void {
  if (!Number.isInteger(limit) || limit < 1)
    throw new LessonsError('usage', `limit must be an integer >= 1, received ${limit}`);
}

export function toListing({ item, origin, source, path, shadows }: LibraryEntry): Listing {
  const { id, type, title, description, tags, kind = null, status, priority, action, includedFrom } = item;
  const { registry, commit, home, edited = false } = origin;
  const itemFields = { id, type, title, path, description, tags, kind, status, priority, action };
  const effectiveAction = getEffectiveAction(item);
  const originFields = { source, registry, commit, ...(includedFrom && { includedFrom }), home };
  return { ...itemFields, effectiveAction, ...originFields, installed: path !== null, edited, shadows };
}
