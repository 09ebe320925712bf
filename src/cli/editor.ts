import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Edited, editItem } from '../api/edit.ts';
import { LessonsError, toFailure } from '../format/errors.ts';

/** Opens a temporary copy of the item in `editor`, so that agents never read a partially edited file. */
export async function editInEditor(id: string, editor: string): Promise<Edited> {
  const dir = mkdtempSync(join(tmpdir(), 'lessons-edit-'));
  const copy = join(dir, 'lesson.md');
  let isChanged = false;
  try {
    const edited = await editItem(id, (text) => {
      writeFileSync(copy, text);
      // As for git, the setting is a shell command, which may have arguments of its own.
      const line = `${editor} ${process.platform === 'win32' ? '"%LESSONS_FILE%"' : '"$LESSONS_FILE"'}`;
      const { status } = spawnSync(line, {
        shell: true,
        stdio: ['inherit', process.stderr, 'inherit'],
        env: { ...process.env, LESSONS_FILE: copy },
      });
      const changed = readFileSync(copy, 'utf8');
      isChanged = changed !== text;
      if (status !== 0) throw new LessonsError('editor-failed', `The editor, ${editor}, ended with status ${status}`);
      return changed;
    });
    isChanged = false;
    return edited;
  } catch (error) {
    if (!isChanged) throw error;
    const { code, message, hint = '' } = toFailure(error);
    throw new LessonsError(code, message, { hint: `${hint} Nothing was changed. Your text is in ${copy}`.trim() });
  } finally {
    if (!isChanged) rmSync(dir, { recursive: true });
  }
}
