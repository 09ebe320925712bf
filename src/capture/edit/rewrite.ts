import { LessonsError } from '../../format/errors.ts';
import type { Item, ItemRef } from '../../format/item.ts';
import type { FoundItem } from '../../format/layout.ts';
import { runWithTimeout } from '../../format/regex-timeout.ts';
import { isRunByAgent } from '../../home/agent.ts';
import { withHomeWriteLock } from '../../home/homes.ts';
import { type Home, resolveWorkspace, type WorkspaceOptions } from '../../home/paths.ts';
import { assertInProject } from '../../home/trust.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { assertGuardsPreserved, planLessonWrite } from '../../library/guards/agent-check.ts';
import type { LibraryEntry } from '../../library/library.ts';
import { checkItem } from '../../lint/check-item.ts';
import { runExamples } from '../../match/examples.ts';
import { checkText, readRawText } from '../lesson-file.ts';
import { ACTIONS } from '../lesson-input.ts';
import type { FieldRedaction } from '../redact-fields.ts';

export interface Edited extends ItemRef {
  path: string;
  changed: boolean;
  advice: string[];
  /** Present for an edit by field. */
  redactions?: FieldRedaction[];
}

/** Returns the new text of a file, given its current `text` and the `item` parsed from it. */
export type Rewrite = (text: string, item: Item) => string | Promise<string>;

/** Applies `rewrite` to the file of `entry`. Throws if the result is invalid or the file was modified concurrently. */
export async function rewriteItem(entry: LibraryEntry, rewrite: Rewrite, options: WorkspaceOptions): Promise<Edited> {
  const { item, path, origin, source } = entry;
  if (path === null)
    throw new LessonsError('not-installed', `${source}:${item.id} is not installed, so there is no file to edit`);
  const workspace = resolveWorkspace(options);
  const home = workspace[origin.home] as Home;
  if (home.scope === 'project') assertInProject(home, path);
  // `rewrite` may wait for an editor, so the mutex is taken after it returns.
  const before = readRawText(path);
  const found: FoundItem = { type: item.type, id: item.id, main: path, files: [] };
  const original = checkItem(found, Buffer.from(before));
  const text = await rewrite(before, original.item ?? item);
  const edited = { type: item.type, id: item.id, path, changed: text !== before };
  if (!edited.changed) return { ...edited, advice: [] };

  const checked = checkText(text, found);
  if (isRunByAgent() && ACTIONS.indexOf(checked.item.action) > ACTIONS.indexOf(original.item?.action ?? 'advise')) {
    throw new LessonsError('needs-person', 'Only a person can raise the action of a lesson', {
      hint: 'Ask the user to run this command in a terminal of their own.',
    });
  }
  if (item.type === 'lesson') await assertGuardsPreserved(workspace, planLessonWrite(home, item.id, path, text));
  await withHomeWriteLock(workspace, home, () => {
    if (readRawText(path) !== before)
      throw new LessonsError('changed-meanwhile', `${path} was modified during the edit and was not overwritten`, {
        hint: 'Try again.',
      });
    writeAtomic(path, text);
  });
  const failedExamples = (await runExamples(checked.item, checked.examples ?? {}, runWithTimeout)).filter(
    ({ passed }) => !passed,
  );
  const advice = [
    ...checked.diagnostics
      .filter(({ message }) => !original.diagnostics.some((previous) => previous.message === message))
      .map(({ message }) => `${message}.`),
    ...failedExamples.map(
      ({ expected, example }) => `The example ${JSON.stringify(example)} under \`${expected}\` does not hold.`,
    ),
    ...(origin.registry ? [`Sync keeps your edit. \`lessons reset ${source}:${item.id}\` undoes it.`] : []),
  ];
  return { ...edited, advice };
}
