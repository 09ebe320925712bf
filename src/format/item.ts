import type { Diagnostic } from './diagnostic.ts';
import type { CallRule, FinishRule, LessonFrontmatter, When } from './generated/lesson.ts';
import type { IncludeOrigin, ItemFile, ManifestItem } from './generated/manifest.ts';

export type { CallRule, FinishRule, IncludeOrigin, ItemFile, When };
export type ItemType = ManifestItem['type'];
export type Action = NonNullable<LessonFrontmatter['action']>;
export type Triggers = NonNullable<LessonFrontmatter['match']>;

/** A lesson, Cursor rule or skill as parsed, with defaults applied. Plain JSON. */
export interface Item {
  id: string;
  type: ItemType;
  title: string;
  description: string;
  tags: string[];
  kind?: string;
  /** Only `active` items fire. */
  status: string;
  priority: number;
  confidence: number;
  action: Action;
  /** Projects that the lesson is limited to; empty means all. */
  scope: string[];
  /** Conditions on state that apply to every trigger. */
  when?: When;
  /** Empty for a skill, which fires by its name. */
  match: Triggers;
  /** The name under which hosts list a skill. */
  name?: string;
  depends?: string[];
}

/** An item with the exact files that make it up. */
export interface BuiltItem extends Item {
  digest: string;
  files: ItemFile[];
  /** Errors that disabled a part of the item, such as one call rule. */
  errors?: Diagnostic[];
  /** Each file of a skill that is not installed, with the reason. */
  omittedFiles?: string[];
  /** Set for an item of an included registry. It has the same id as there, and counts as an item of the includer. */
  includedFrom?: IncludeOrigin;
}

export type ItemRef = Pick<Item, 'type' | 'id'>;

/** A lesson and a skill may share an id, so maps use this key. */
export function getItemKey({ type, id }: ItemRef): string {
  return `${type}:${id}`;
}

/** Orders by code unit, so that builds and locks do not depend on the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function compareItems(a: ItemRef, b: ItemRef): number {
  return compareText(a.type, b.type) || compareText(a.id, b.id);
}

/** Increment it when the same file would be parsed or validated differently, so that mirrors and indexes are rebuilt. */
export const READER_VERSION = 9;
