import type { Problem } from '../../format/diagnostic.ts';
import { isCursorItem } from '../../format/layout.ts';
import type { Subject } from '../rule.ts';

const MAX_LINES = 100;

/** A Cursor rule is a whole style guide by design. */
export function* checkLessonLength({ found, item, body }: Subject): Iterable<Problem> {
  if (item.type !== 'lesson' || item.status !== 'active' || isCursorItem(found)) return;
  const lineCount = body.trim().split('\n').length;
  if (lineCount <= MAX_LINES) return;
  yield {
    rule: 'long-lesson',
    severity: 'warning',
    line: 1,
    message: `The lesson has ${lineCount} lines below its frontmatter; over ${MAX_LINES} crowd an agent's context`,
    remedy: 'Keep the rule and one example. Split the rest off, or make it a skill.',
  };
}
