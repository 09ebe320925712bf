// Tests on a line that need no parser. The index and the matcher both apply them, so they agree on shell writes.
import { type CallDirectories, getDirectories } from '../paths.ts';

const WRITE_SYNTAX = />(?!&[\d-]|\s?\/dev\/null)|\b(?:tee|cp|mv)\b/;
const IN_PLACE_FLAG = /\s(?:-[a-zA-Z]{0,8}i|--in-place)/;

/** Returns the text from which the names of written files can come, or undefined if `line` writes no file. */
export function getWrittenPathText(line: string, call: CallDirectories): string | undefined {
  if (!WRITE_SYNTAX.test(line) && !(line.includes('sed') && IN_PLACE_FLAG.test(line))) return undefined;
  const { cwd, root, home, temp } = getDirectories(call);
  return [cwd, root, home, temp, line.replace(/\\\n|['"\\]/g, '')].join(' ');
}

/** An assignment, a loop variable or a default value. */
const VARIABLE_VALUE = /(?<![\w-])\w+=|\b(?:for|select)\s+\w+\s+in\b|\$\{\w+:?[-=]/;
const PRINTED_SUBSTITUTION = /(?:\$\(|`)\s*(?:echo|printf|cat)\b/;
/** An expansion that has no separator between it and a word or another expansion. */
const JOINED_EXPANSION = /[\w})`]["']*[$`]|[})`]["'\\]*\w|\$\w+["'\\]+\w/;
/** A numeric escape, a format, or output without a final newline. */
const JOINED_OUTPUT = /\$'[^']*\\[xuU0-7]|\bprintf\b|\becho\s+-[eE]*n/;
const BRACE_LIST = /\{[^\s{},]*,|\{\w+\.\.\w/;

const hasKnownValue = (line: string): boolean => VARIABLE_VALUE.test(line) || PRINTED_SUBSTITUTION.test(line);

/** Returns true if expansion can give an argument a word that is not in `line`, with or without its quotes. */
export const canComposeWords = (line: string): boolean =>
  JOINED_OUTPUT.test(line) || (JOINED_EXPANSION.test(line) && hasKnownValue(line));

/** Returns true if expansion can give a written file a name that is not in `line`, as in `a.{ts,js}` or `a.$extension`. */
export const canComposePaths = (line: string): boolean =>
  BRACE_LIST.test(line) || (/[$`]/.test(line) && hasKnownValue(line)) || /\bxargs\s+-[IJi]/.test(line);
