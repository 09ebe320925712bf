// Scripts are listed as ranges, because `\p{L}` takes milliseconds to compile and differs between Node versions.
const HAN = '\\u3005-\\u3007\\u3400-\\u9fff\\uf900-\\ufaff';
/** Thai, Lao, Myanmar, Khmer, kana, Hangul and Han, in which spaces do not delimit every word. */
const UNSPACED = `\\u0e01-\\u0eff\\u1000-\\u1049\\u1780-\\u17d3\\u3041-\\u30fa\\u30fc-\\u30ff\\uac00-\\ud7a3\\uff66-\\uff9f${HAN}`;
const SPACED =
  'A-Za-z0-9\\xb5\\xc0-\\xd6\\xd8-\\xf6\\xf8-\\u037d\\u0388-\\u0588\\u0591-\\u05bd\\u05bf-\\u05f2\\u0620-\\u0669' +
  '\\u066e-\\u06d3\\u06d5-\\u0963\\u0966-\\u0dff\\u0f40-\\u0fbc\\u10a0-\\u135f\\u13a0-\\u166c\\u1c90-\\u1fff' +
  '\\ufb00-\\ufdfb\\ufe70-\\ufefc\\uff10-\\uff19\\uff21-\\uff3a\\uff41-\\uff5a';

/** Longer runs are truncated, which bounds the cost of a hash or base64 data. */
export const MAX_WORD_LENGTH = 64;

/** A run is a raw token: a dotted number such as `127.0.0.1`, a word (including `c++` and `c#`), or unspaced text. */
const RUN = new RegExp(
  `[0-9]+(?:\\.[0-9]+){1,7}|[${SPACED}]+(?:(?:\\+\\+|#(?<=\\b[A-Za-z]#))(?![A-Za-z+#]))?|[${UNSPACED}]+`,
  'g',
);
const PLAIN = /^[A-Z]?[a-z]*$/;
const ASCII = /^[ -~]*$/;
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`);
const IS_HAN = new RegExp(`[${HAN}]`);
const PART = /[A-Z]{2,}s?(?![a-z])|[A-Z][a-z]+|[a-z]{2,}|[0-9]+/g;
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g;
/** Accented Latin, Greek and Cyrillic letters, and full-width ones. */
const FOLDABLE =
  /[\xc0-\u024f\u0386-\u0390\u03aa-\u03b0\u03c2\u03ca-\u03ce\u0400-\u040eЙй\u0450-\u045e\u1e00-\u1fff\uff10-\uff5a]/g;
/** Letters and ligatures that have no Unicode decomposition. */
const BASE_LETTERS: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', đ: 'd', ł: 'l', ı: 'i', ς: 'σ' };

export function splitRuns(text: string): string[] {
  // Normalizes to NFC, so text with combining accents or jamo splits identically.
  return text.normalize().match(RUN) ?? [];
}

export function findFirstRun(text: string): string {
  const run = RUN.exec(text)?.[0] ?? '';
  RUN.lastIndex = 0;
  return run;
}

/** Returns the runs of `text` with their offsets. `text` must be in NFC. */
export function findRuns(text: string): Iterable<RegExpExecArray> {
  return text.matchAll(RUN);
}

/** Lowercases `text` and strips accents, preserving the offset of every character. */
export function foldKeepingOffsets(text: string): string {
  return text.replace(FOLDABLE, (letter) => foldWord(letter)[0] ?? letter).toLowerCase();
}

/** Returns `run` lowercased and without accents, followed by the parts of an identifier such as `readFileSync`. */
export function splitWords(run: string): string[] {
  if (run.length <= MAX_WORD_LENGTH && PLAIN.test(run)) return [run.toLowerCase()];
  if (isUnspaced(run)) return splitBigrams(run.normalize('NFKC'));
  const isAscii = ASCII.test(run);
  const truncated = run.slice(0, MAX_WORD_LENGTH);
  const whole = isAscii ? truncated.toLowerCase() : foldWord(truncated);
  if (!isAscii || run.length > MAX_WORD_LENGTH) return whole ? [whole] : [];
  const parts = (run.match(PART) ?? []).filter((part) => part !== run);
  return [whole, ...parts.map((part) => part.toLowerCase())];
}

export function isUnspaced(run: string): boolean {
  return !ASCII.test(run) && STARTS_UNSPACED.test(run);
}

function foldWord(word: string): string {
  return word
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(/[ßæœøđłıς]/g, (letter) => BASE_LETTERS[letter] ?? letter)
    .slice(0, MAX_WORD_LENGTH);
}

/** Returns the overlapping bigrams of `run`, and each Han character, which is often a word by itself. */
function splitBigrams(run: string): string[] {
  const words: string[] = [];
  for (let i = 0; i < run.length; i++) {
    if (i + 1 < run.length) words.push(run.slice(i, i + 2));
    if (run.length === 1 || IS_HAN.test(run.charAt(i))) words.push(run.charAt(i));
  }
  return words;
}
