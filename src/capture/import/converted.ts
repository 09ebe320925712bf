import type { LessonFrontmatter } from '../../format/generated/lesson.ts';
import { toFileName } from '../words.ts';

/** A rule of another tool, converted to the lesson format. */
export interface ConvertedLesson {
  slug: string;
  /** `importedFrom` distinguishes a repeated import of this rule from another rule of the same name. */
  keys: Omit<LessonFrontmatter, 'importedFrom' | 'archivedReason'> & { importedFrom: string; archivedReason?: string };
  body: string;
  /** Features that the conversion dropped. */
  losses: string[];
}

/** Returns an id with the directories of `rulePath`, which has `/` separators. */
export const toLessonId = (rulePath: string): string => rulePath.split('/').map(toFileName).join('/');

export function listAttachmentLosses(body: string): string[] {
  return /^@[\w./-]+\.\w+\s*$/m.test(body) ? ['Files that it names with @ are not attached'] : [];
}
