const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]?|\{,\d+\}|[$^]/gs;

interface Anchors {
  /** The JavaScript for `^` and `\A`. */
  start?: string;
  /** The JavaScript for `$`, which in Python also matches before a final line feed. */
  end?: string;
}

/** Translates the Python syntax that JavaScript would accept with another meaning. `flags` are its leading inline flags. */
export function translatePythonRegex(
  pattern: string,
  { start = '^', end = '$' }: Anchors = {},
): { source: string; flags: string } {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const anchors: Record<string, string> = flags.includes('m')
    ? { '\\A': '(?<![^])', '\\Z': '(?![^])' }
    : { '\\A': start, '\\Z': '$', '^': start, $: end };
  const source = pattern
    .slice(prefix.length)
    .replace(TOKEN, (token) => anchors[token] ?? token.replace(/^\{,/, '{0,').replace(/^(\[\^?)\]/, '$1\\]'));
  return { source, flags };
}
