// Lenient YAML: a value that strict YAML rejects, and that can only be a string, is parsed as that string.
import { parseStrictYaml, type StrictYaml, type YamlError } from './strict-yaml.ts';

export type { KeyPath } from './strict-yaml.ts';

export interface ParsedYaml extends StrictYaml {
  /** The YAML text that was parsed, after any repairs. */
  source: string;
  /** Values that were read as text although strict YAML rejects them. */
  unquoted: { line: number; key: string; value: string }[];
}

export interface UnreadableYaml {
  line: number;
  message: string;
  remedy: string;
}

// Each repair parses the whole text again.
const MAX_REPAIRS = 100;

const QUOTE_REMEDY = "Put text in single quotes, and write a quote inside it twice ('').";
const REMEDIES: [reason: RegExp, remedy: string][] = [
  [/escape|hexadecimal/, 'Use single quotes: in double quotes a backslash starts an escape.'],
  [/duplicated/, 'Keep one of the two keys.'],
  [/^tab/, 'Indent with spaces.'],
  [/alias|tag/, `Write the value out. ${QUOTE_REMEDY}`],
  [/depth/i, 'Flatten it.'],
];

export function parseLenientYaml(text: string): ParsedYaml | UnreadableYaml {
  let parsed = parseStrictYaml(text);
  if (!('error' in parsed)) return { source: text, unquoted: [], ...parsed };
  const lines = text.split('\n');
  const unquoted: ParsedYaml['unquoted'] = [];
  const quoteOnce = (line: number): ReturnType<typeof quoteValue> =>
    unquoted.some((earlier) => earlier.line === line) ? undefined : quoteValue(lines, line);
  let unclosedError: YamlError | undefined;
  for (let repairCount = 0; 'error' in parsed; repairCount++) {
    const { error } = parsed;
    const isUnderIndented = error.reason === 'deficient indentation';
    const quoted = isUnderIndented
      ? undefined
      : (quoteOnce(error.line) ?? quoteOnce(findParentLine(lines, error.line)));
    // A bracket or quote that is never closed is first reported as deficient indentation.
    if (repairCount === MAX_REPAIRS || !(isUnderIndented || quoted))
      return describeError(/end of the stream|comma/.test(error.reason) ? (unclosedError ?? error) : error);
    if (quoted) unquoted.push(quoted);
    else {
      // Inside brackets or quotes indentation has no meaning, and most parsers do not require it.
      unclosedError ??= { line: error.line - 1, reason: 'a bracket or quote is not closed' };
      lines[error.line - 1] = ' '.repeat(16) + lines[error.line - 1];
    }
    parsed = parseStrictYaml(lines.join('\n'));
  }
  return { source: lines.join('\n'), unquoted, ...parsed };
}

function describeError({ line, reason }: YamlError): UnreadableYaml {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(reason))?.[1];
  const defaultRemedy = 'Write one `key: value` a line, with a space after the colon, and check the indentation.';
  const message = `The frontmatter cannot be read: ${reason}`;
  return { line, message, remedy: remedy ?? `${defaultRemedy} ${QUOTE_REMEDY}` };
}

const getIndent = (line: string | undefined): number => line?.search(/\S/) ?? -1;

/** Returns the number of the nearest line above `line` that is less indented. */
function findParentLine(lines: string[], line: number): number {
  return lines.slice(0, line).findLastIndex((other) => getIndent(other) < getIndent(lines[line - 1])) + 1;
}

/** Quotes the value that starts on `line`. Mutates `lines` and preserves its length. */
function quoteValue(lines: string[], line: number): ParsedYaml['unquoted'][number] | undefined {
  const [, prefix = '', indent = '', key = '', first = ''] =
    /^(( *(?:- +)?)([\w.-]+):[ \t]+| *- +)(\S.*)$/.exec(lines[line - 1] ?? '') ?? [];
  const depth = key ? indent.length : prefix.indexOf('-');
  let end = line;
  while (getIndent(lines[end]) > depth) end++;
  const rest = lines.slice(line, end).map((next) => next.trim());
  const value = [first.trim(), ...rest].join(' ');
  const containsKeys = rest.some((next) => /^(- |[a-z][\w-]*:(\s|$))/.test(next));
  if (!first || containsKeys || !(key === 'globs' || canOnlyBeText(value))) return undefined;
  lines.fill('', line, end)[line - 1] = prefix + JSON.stringify(value);
  return { line, key, value };
}

function canOnlyBeText(value: string): boolean {
  const startsWithSymbol = /^([@`%]|![^!]|\*(?![\w-]+$))/;
  const containsColon = /^[^[{"'|>&*!].*:(\s|$)/;
  const continuesAfterClosing = /^(\[[^[\]]*\]|\{[^{}]*\}|"[^"\\]*"|'[^']*' ) *[^\s#,\]}]/;
  return [startsWithSymbol, containsColon, continuesAfterClosing].some((pattern) => pattern.test(value));
}
