export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Compiles a lesson's regular expression, given bare or as `/…/i`. Throws a SyntaxError for an invalid one. */
export function compileRegex(pattern: string, { ignoreCase = false } = {}): RegExp {
  // A bare `/tmp/` is a path far more often than a literal, so slashes count only before flags.
  // Python's leading `(?i)` is here because gptme lessons use it.
  const { source = pattern, flags = '' } =
    (/^\/(?<source>.+)\/(?<flags>[ims]{1,3})$/s.exec(pattern) ?? /^\(\?(?<flags>[ims]+)\)(?<source>.*)$/s.exec(pattern))
      ?.groups ?? {};
  const translated = source.replaceAll('(?P<', '(?<').replace(/\(\?P=(\w+)\)/g, '\\k<$1>');
  return new RegExp(translated, [...new Set(ignoreCase ? `${flags}i` : flags)].join(''));
}
