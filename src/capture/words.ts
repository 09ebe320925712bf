import { getPathError } from '../format/safe-path.ts';

/** Equal for texts that differ only in case, spacing and punctuation. The dashes of flags count. */
export function normalizeWords(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}_-]+/gu) ?? [text]).join(' ');
}

/** Returns the Jaccard index of two word sets. */
export function computeWordOverlap(left: ReadonlySet<string>, right: ReadonlySet<string>): number {
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared / (left.size + right.size - shared || 1);
}

/** Returns one line of at most `length` characters, truncated at a word boundary where possible. */
export function truncateText(text: string, length: number): string {
  const characters = [
    ...text
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, 2 * length + 2),
  ];
  if (characters.length <= length) return characters.join('');
  return `${characters
    .slice(0, length - 1)
    .join('')
    .replace(/ \S{0,20}$/, '')}…`;
}

export function getFirstSentence(text: string, length: number): string {
  const [line = ''] = text.replace(/^[\s#>*-]+\s/, '').split('\n');
  return truncateText(line.split(/(?<=\w{3}|[`)])\.(?: |$)/)[0] ?? '', length);
}

/** Returns a slug that is a valid file name on every platform. */
export function toFileName(text: string): string {
  const words =
    text
      .normalize('NFC')
      .toLowerCase()
      .replace(/['’]/g, '')
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = truncateText(words.join(' '), 60).replace('…', '').replaceAll(' ', '-');
  return getPathError(slug) ? `lesson-${slug}`.replace(/-$/, '') : slug;
}

export const formatInlineCode = (text: string): string => `\`${text}\``;
