import type { Problem } from '../../format/diagnostic.ts';
import { createLineCounter } from '../../format/line-counter.ts';
import type { TextFile } from './review-rule.ts';

const HIDDEN = /(?:\p{Default_Ignorable_Code_Point}|[^\P{Cc}\t\n\r\f]){1,1000}/gu;
// Bidi overrides, isolates, tag characters and long runs can encode or reorder whole sentences.
const DECEPTIVE = /[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]|.{4}/su;
const JOINING_SCRIPT = /(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}])[\p{L}\p{M}]/u;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;

/** Text that an agent reads and a reviewer cannot see. */
export function* checkHiddenCharacters({ text }: TextFile): Iterable<Problem> {
  const getLine = createLineCounter(text);
  let reported = '';
  for (const { 0: run, index } of text.matchAll(HIDDEN)) {
    if (isOrthographic(run, text.slice(Math.max(0, index - 20), index), text.slice(index + run.length).slice(0, 20)))
      continue;
    const [line, severity] = [getLine(index), DECEPTIVE.test(run) ? 'error' : 'warning'] as const;
    if (reported === `${line} error` || reported === `${line} ${severity}`) continue;
    reported = `${line} ${severity}`;
    yield {
      rule: 'hidden-character',
      severity,
      line,
      message: `The line holds ${formatCodePoint(run)}, which is invisible or changes the direction of text`,
      remedy: 'Delete it, or write it as an escape.',
    };
  }
}

export function escapeHiddenCharacters(text: string): string {
  return text.replace(HIDDEN, (run) => [...run].map((char) => `<${formatCodePoint(char)}>`).join(''));
}

const formatCodePoint = (text: string): string =>
  `U+${(text.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Emoji and several scripts legitimately use such characters. */
function isOrthographic(run: string, before: string, after: string): boolean {
  const last = [...before].at(-1) ?? '';
  if (/^[\ufe0e\ufe0f]?\u200d?$/.test(run) && /\p{Emoji}/u.test(last)) return true;
  if (last === '\u{1f3f4}') return /^\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}$/u.test(run);
  if (/^[\u200e\u200f\u061c]$/.test(run)) return RIGHT_TO_LEFT.test(before + after);
  return /^(\u200b|\u200c|\u200d|\p{Variation_Selector})$/u.test(run) && JOINING_SCRIPT.test(last);
}
