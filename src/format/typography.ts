// Reverts the substitutions that word processors, chat clients and web pages make in typed text.

/** Returns `text` in NFC. The test skips the normalizer for Latin-1 text, which is always NFC. */
export const toNfc = (text: string): string => (/[\u0300-\uffff]/.test(text) ? text.normalize() : text);

/** Returns `path` in NFC, with no-break spaces as spaces. Globs and touched paths are both compared in this form. */
export const normalizePathText = (path: string): string => toNfc(path).replace(/[\xa0\u202f]/g, ' ');

/** Trims `text`, and removes invisible separators and one enclosing pair of typographic quotes or backticks. */
export function unwrapValue(text: string): string {
  const visible = text.replace(/[\xad\u200b\u2060\ufeff]/g, '').trim();
  const enclosed = /^(?:[“”„«]([^“”„«»]+)[“”»]|[‘’‚]([^‘’‚]+)[‘’]|`([^`]+)`)$/.exec(visible);
  return toNfc(enclosed?.slice(1).join('').trim() ?? visible);
}

/** Text between straight quotes, which is literal in a shell command. */
export const QUOTED_TEXT = /"[^"]*"|'[^']*'/g;

/**
 * Returns the shell text that `text` stands for. A dash before several letters is kept, because it can be either
 * `-` (`–rf`) or `--` (`–force`); callers reject it.
 */
export function normalizeCommand(text: string): string {
  return unwrapValue(text)
    .replace(/^[$%❯]\s+/, '')
    .replace(/"[^"]*"|'[^']*'|[“”„]([^“”„]*)[“”]|[‘’‚]([^‘’‚]*)[‘’]/g, (quoted, double, single) =>
      double !== undefined ? `"${double}"` : single !== undefined ? `'${single}'` : quoted,
    )
    .replace(/"[^"]*"|'[^']*'|([\u2010\u2011\u2212]|(?<!\S)[–—](?=\w(?!\S)))|([^\S\n])/g, (quoted, hyphen, space) =>
      hyphen ? '-' : space ? ' ' : quoted,
    );
}
