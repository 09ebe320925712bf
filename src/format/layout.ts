import type { IncludeOrigin, ItemRef } from './item.ts';

export const SKILL_FILE = 'SKILL.md';
export const REGISTRY_CONFIG = 'lessons.config.json';

/** The location of an item in a snapshot. */
export interface FoundItem extends ItemRef {
  /** The markdown file that describes the item. */
  main: string;
  /** `from` is the path in the snapshot; `path` is relative to the skill's directory, or to the lessons directory. */
  files: { from: string; path: string }[];
  includedFrom?: IncludeOrigin;
  /** For an installed file that is read in place: `main` of the registry's version. */
  sourcePath?: string;
}

const NOT_LESSONS = new Set(['README.md', 'TODO.md', 'TEMPLATE.md']);

export function isLessonFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  // macOS leaves a binary `._NAME` beside each file that it copies to a non-Apple file system or archive.
  // Emacs keeps the lock `.#NAME`, a dangling symlink, beside each file that has unsaved changes.
  return /\.mdc?$/i.test(name) && !NOT_LESSONS.has(name) && !/^\.[_#]/.test(name);
}

export function isCursorRule(path: string): boolean {
  return /\.mdc$/i.test(path);
}

/** A Cursor rule that its source saves as `.md` is installed as `.mdc`. */
export function isCursorItem({
  main,
  files,
}: Pick<FoundItem, 'main'> & { files?: readonly { path: string }[] }): boolean {
  return isCursorRule(main) || (files?.length === 1 && isCursorRule(files[0]?.path ?? ''));
}

/** A skill at the root has no directory, so its frontmatter names it. */
export function isRootSkill(found: Pick<FoundItem, 'main'>): boolean {
  return found.main === SKILL_FILE;
}

export function createFoundLesson(from: string, path: string): FoundItem {
  return { type: 'lesson', id: path.replace(/\.mdc?$/i, ''), main: from, files: [{ from, path }] };
}

/** Returns the markdown file that describes `item`. */
export function getMainFile<File extends { path: string }>(item: ItemRef & { files: readonly File[] }): File {
  return item.files.find(({ path }) => item.type === 'lesson' || path === SKILL_FILE) as File;
}
