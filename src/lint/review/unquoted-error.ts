import type { Problem } from '../../format/diagnostic.ts';
import { isErrorLine } from '../../format/error-lines.ts';
import { isCursorItem } from '../../format/layout.ts';
import type { Subject } from '../rule.ts';

/** Reports a failure, unlike advice on "error handling". */
const FAILURE_REPORT = /\b(?:fail(?:s|ed)|crash(?:es|ed)|(?:an|the|this) (?:error|exception)\b(?! handl))\b/i;
/** A code block, a code span, quoted text, or a line that starts with a label such as `fatal:` or `KeyError:`. */
const QUOTATION =
  /^ *(?:```|~~~)[\s\S]*?^ *(?:```|~~~)|`[^`\n]+`|"[^"\n]+"|“[^”\n]+”|^(?: {4}|>).*|(?:error|exception|fatal|failed): .+/gim;
const INTRODUCTION_LENGTH = 300;

/** Applies to a lesson that only recall can deliver at a failure. */
export function* checkErrorQuotation({ found, item, body }: Subject): Iterable<Problem> {
  const { errors, calls, always, finish, keywords = [] } = item.match;
  if (item.type !== 'lesson' || item.status !== 'active' || isCursorItem(found)) return;
  if (errors?.length || calls?.length || finish?.length || always) return;
  if (!FAILURE_REPORT.test(`${item.title}\n${item.description}\n${body.slice(0, INTRODUCTION_LENGTH)}`)) return;
  // A quoted keyword of several words is a message, even without a word such as "error".
  const isQuotedError = (text: string): boolean =>
    isErrorLine(text) || keywords.some((keyword) => keyword.includes(' ') && text.includes(keyword));
  if (`${item.description}\n${body}`.match(QUOTATION)?.some(isQuotedError)) return;
  yield {
    rule: 'unquoted-error',
    severity: 'warning',
    line: 1,
    message: 'The lesson describes a failure but quotes no error, so a failed call will seldom recall it',
    remedy: 'Paste the error line verbatim in backticks, or add it under `match.errors`.',
  };
}
