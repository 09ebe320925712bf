import { applyChanges, type LessonChanges } from '../capture/edit/changes.ts';
import { type Edited, type Rewrite, rewriteItem } from '../capture/edit/rewrite.ts';
import { describeRedaction, redactFields } from '../capture/redact-fields.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { withLibrary } from '../library/open-library.ts';

export type { Edited, LessonChanges };

/** Edits fields of an item, preserving all other bytes, or replaces its text. An invalid result is rejected. */
export async function editItem(
  id: string,
  changes: LessonChanges | ((text: string) => ReturnType<Rewrite>),
  options: WorkspaceOptions = {},
): Promise<Edited> {
  const entry = await withLibrary(options, (library) => library.findEntry(id));
  if (typeof changes === 'function') return rewriteItem(entry, (text) => changes(text), options);
  const { value, redactions } = await redactFields(changes);
  const edited = await rewriteItem(entry, (text, item) => applyChanges(text, item, value), options);
  return { ...edited, redactions, advice: [...edited.advice, ...redactions.map(describeRedaction)] };
}
