import type { ItemRef } from '../item.ts';

/** What discovery needs from the frontmatter of a `SKILL.md`, or of a `.md` file in a rule directory. */
export interface FileHeader {
  /** Equal for files with the same bytes. */
  hash: string;
  name?: string;
  isInternal?: true;
  /** The frontmatter has `globs` or `alwaysApply`. */
  isCursorRule?: true;
  /** The frontmatter has the keys of a Claude Code rule, of Copilot instructions or of a hookify rule. */
  isHostRule?: true;
}

/** Headers by a hash of the file's path and version. */
export type HeaderCache = Record<string, FileHeader>;

export interface DiscoveryInput {
  /** Every path of the source, after symbolic links are resolved, sorted by `compareText`. */
  paths: readonly string[];
  /** `Snapshot.location`. */
  location: string;
  /** The text of each plugin or marketplace manifest, by path. */
  manifests: ReadonlyMap<string, string>;
  headers: ReadonlyMap<string, FileHeader>;
  /** The target of each path that exists through a symbolic link. */
  linkTargets: ReadonlyMap<string, string>;
}

/** A skill, lesson or Cursor rule in a source, published or not. Plain JSON. */
export interface ItemLocation extends ItemRef {
  /** The skill's directory (`.` for the root), or the lesson's file. */
  path: string;
  /** The item's markdown file. */
  main: string;
  /** The `name` that a skill declares. */
  name?: string;
}

export interface PassedOverItem extends ItemLocation {
  /** `duplicate` is a published item that differs from the one that was given its name. */
  reason: 'unpublished' | 'internal' | 'copy' | 'duplicate';
  /** For a `copy` or `duplicate`, the `path` of the item that has its name. */
  preferredPath?: string;
}

/** The items of one type. `published` is in order of preference, and may repeat a name. */
export interface Candidates {
  all: ItemLocation[];
  published: ItemLocation[];
}
