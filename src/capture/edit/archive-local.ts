// A local item is archived in its own frontmatter.
import { editKeys } from '../../format/edit-item.ts';
import type { WorkspaceOptions } from '../../home/paths.ts';
import type { LibraryEntry } from '../../library/library.ts';
import { readLesson } from '../lesson-file.ts';
import { rewriteItem } from './rewrite.ts';

export async function archiveLocalItem(
  entry: LibraryEntry,
  options: WorkspaceOptions & { reason?: string },
): Promise<void> {
  await rewriteItem(entry, (text) => markArchived(text, options.reason), options);
}

export async function restoreLocalItem(entry: LibraryEntry, options: WorkspaceOptions): Promise<void> {
  await rewriteItem(entry, unmarkArchived, options);
}

const readFrontmatter = (text: string): Record<string, unknown> => readLesson(text).frontmatter?.data ?? {};

/** Records the previous status in `archivedFrom`, so that restoring reproduces the original bytes. */
function markArchived(text: string, reason: string | undefined): string {
  const { status, archivedFrom, archivedReason } = readFrontmatter(text);
  return editKeys(text, [
    [['status'], 'archived'],
    [['archivedFrom'], status === 'archived' ? archivedFrom : status],
    [['archivedReason'], reason ?? archivedReason],
  ]);
}

function unmarkArchived(text: string): string {
  return editKeys(text, [
    [['archivedReason'], undefined],
    [['archivedFrom'], undefined],
    [['status'], readFrontmatter(text).archivedFrom],
  ]);
}
