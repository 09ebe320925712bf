import lessonSchema from '../../../schemas/lesson.schema.json' with { type: 'json' };
import { editItem, type LessonChanges } from '../../api/edit.ts';
import { LessonsError } from '../../format/errors.ts';
import { isRunByAgent } from '../../home/agent.ts';
import { defineCommand } from '../command.ts';
import { editInEditor } from '../editor.ts';
import { LESSON_OPTIONS } from '../lesson-options.ts';
import { declareChoice, declareFlag, declareList, declareNumber } from '../options.ts';
import type { Output } from '../output.ts';
import { printAdvice } from '../print-saved.ts';

export default defineCommand({
  argumentRange: [1, 1],
  // So that `--unless -u` has a value.
  acceptsFreeText: true,
  options: {
    ...LESSON_OPTIONS,
    untag: declareList('Remove a tag (repeatable)'),
    confidence: declareNumber('From 0 to 1'),
    status: declareChoice(lessonSchema.properties.status.enum, 'Only active lessons fire'),
    scope: declareList('Limit it to the project with this directory name or remote OWNER/NAME (repeatable)'),
    global: declareFlag('Let it apply in all projects'),
  },
  examples: [
    ['lessons edit stash', 'Open it in $VISUAL or $EDITOR'],
    ['lessons edit stash --action pause --priority 8', 'Change only these'],
  ],
  async run({ words: [id = ''], tag: addTags, untag: removeTags, global, scope, ...args }, out) {
    if (global && scope) throw new LessonsError('usage', '--global and --scope contradict each other');
    const { description, body, trigger, unless, kind, priority, action, confidence, status } = args;
    const fields = { description, body, trigger, unless, kind, priority, action, confidence, status };
    const changes: LessonChanges = { ...fields, addTags, removeTags, scope: global ? [] : scope };
    const hasFieldChanges = Object.values(changes).some((value) => value !== undefined);
    const edited = await (hasFieldChanges ? editItem(id, changes) : editInEditor(id, getEditorCommand(out)));
    out.result(edited, () => {
      out.line(edited.changed ? `Changed ${edited.path}` : 'Nothing changed.');
      printAdvice(edited.advice, out);
    });
  },
});

function getEditorCommand(out: Output): string {
  const editor =
    process.env.VISUAL || process.env.EDITOR || (out.canPrompt && (process.platform === 'win32' ? 'notepad' : 'vi'));
  if (editor && !isRunByAgent()) return editor;
  throw new LessonsError('usage', 'There is no editor to open here', {
    hint: 'Name the fields to change; see `lessons edit --help`.',
  });
}
