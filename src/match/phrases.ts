// Matches keywords and skill names against lowercase text.
import type { Item } from '../format/item.ts';
import { escapeRegex } from '../format/regex.ts';
import type { RegexSearch } from './search-text.ts';
import type { TriggerResult } from './trigger-result.ts';

// Scripts that put spaces between words. In Chinese, Japanese or Thai, a word may start anywhere.
const LETTER = '\\w\\u00c0-\\u0dff\\u1e00-\\u1fff';
const WILDCARD = `[${LETTER}\\u0e00-\\u0eff\\u3040-\\ud7ff]*`;
const STARTS_WITH_LETTER = new RegExp(`^[*${LETTER}]`);

export { escapeRegex };

/** Splits `keyword` at the characters that are not matched literally: `*`, quotes and typographic dashes. */
export const getKeywordLiterals = (keyword: string): string[] => keyword.toLowerCase().split(/[*'‘’"“”–—\u2011]/);

export function matchKeyword(keyword: string, lowercaseText: string, search: RegexSearch): TriggerResult | undefined {
  const literals = getKeywordLiterals(keyword).flatMap((literal) => literal.split(/\s+/));
  if (!/[^*\s]/.test(keyword) || !literals.every((literal) => lowercaseText.includes(literal))) return undefined;
  const phrase = keyword.trim().toLowerCase();
  const source = phrase
    .split(/\*+/)
    .map(escapeRegex)
    .join(WILDCARD)
    .replace(/\s+/g, '\\s+')
    .replace(/['‘’]/g, "['‘’]")
    .replace(/["“”]/g, '["“”]')
    .replace(/[–—\u2011]/g, '(?:--?|[–—\u2011])');
  const regex = new RegExp(STARTS_WITH_LETTER.test(phrase) ? `(?<![${LETTER}])${source}` : source);
  const text = phrase.includes('*') ? search(regex, lowercaseText) : regex.exec(lowercaseText)?.[0];
  if (text !== undefined) return { text };
  return lowercaseText.includes(phrase)
    ? { text: phrase, mismatchReason: 'it starts in the middle of a word' }
    : undefined;
}

export const splitSkillName = ({ name, id }: Item): string[] =>
  (name ?? id)
    .toLowerCase()
    .split(/[-_\s]+/)
    .filter(Boolean);

export function matchSkillName(words: string[], lowercaseText: string): TriggerResult | undefined {
  if (words.length === 0 || !words.every((word) => lowercaseText.includes(word))) return undefined;
  const name = words.map(escapeRegex).join('(?:[-_]|\\s+)');
  const findWord = (source: string): string | undefined =>
    new RegExp(`(?<![-${LETTER}])(?:${source})(?![${LETTER}]|-\\w)`).exec(lowercaseText)?.[0];
  const bare = findWord(name);
  if (bare === undefined) return undefined;
  // `/name` must not be part of a path or a URL.
  const text = words.length > 1 ? bare : findWord(`(?<![/.~:])[/$]${name}(?![/.]\\w|/)|${name}[\`'"]?\\s+skill`);
  return text
    ? { text }
    : { text: bare, mismatchReason: `a one-word name fires only as /${bare}, $${bare} or "${bare} skill"` };
}
