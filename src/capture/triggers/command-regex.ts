// Regular expressions for typed shell text that a `command` condition cannot express.
import { escapeRegex } from '../../match/phrases.ts';

/** Replaces a placeholder while a line is parsed. */
export const WILDCARD = '__any__';

const OPERATOR = String.raw`\d?(?:>&\d|>>?|<{1,3})|&&|\|\||&>|[|&;\n]`;
const TOKEN = new RegExp(String.raw`${OPERATOR}|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s|&;<>])+`, 'g');

const COMMAND_START = String.raw`(?:^|[;&|(\n]|\b(?:then|do) )[ \t]*(?:sudo )?`;
const EXTRA_FLAGS = String.raw`(?: +-\S*)* +`;
const EXTRA_ARGUMENTS = String.raw`[^|&;\n]*`;
const WORD_END = String.raw`(?![^\s|&;<>)])`;

export const splitShellTokens = (line: string): string[] => line.match(TOKEN) ?? [];

/** Removes each `# comment` that is outside quotes. */
export const stripComments = (line: string): string => line.replace(/("[^"]*"|'[^']*')|[ \t]+# .*/g, '$1');

export const isOperator = (token: string): boolean => new RegExp(`^(?:${OPERATOR})$`).test(token);

/** Matches the tokens of `line` in order. Like a `command` condition, it accepts further flags and trailing operands. */
export function createLineRegex(line: string): string {
  const tokens = splitShellTokens(line);
  const sources = tokens.map((token, index) => {
    const followsWord = index > 0 && !isOperator(tokens[index - 1] ?? '');
    if (isOperator(token)) {
      const prefix = followsWord ? WORD_END + EXTRA_ARGUMENTS : '';
      return String.raw`${prefix}${token === '\n' ? '[;\\n]' : escapeRegex(token)}\s*${/[<>]/.test(token) ? '' : '(?:sudo )?'}`;
    }
    const value = token.replace(/^(["'])([^"']*)\1$/, '$2');
    const source = escapeRegex(value).replaceAll(WILDCARD, value === token ? '\\S+' : '.+');
    // Operands are often quoted; programs and flags are not.
    const isQuotable = value !== token || (followsWord && !value.startsWith('-') && value !== WILDCARD);
    return (followsWord ? EXTRA_FLAGS : '') + (isQuotable ? `["']?${source}["']?` : source);
  });
  return COMMAND_START + sources.join('') + (isOperator(tokens.at(-1) ?? '') ? '' : WORD_END);
}

/** Matches `text` as whole words anywhere in a line. */
export function createWordsRegex(text: string): string {
  const source = escapeRegex(text).replace(/\s+/g, '\\s+').replaceAll(WILDCARD, '\\S+');
  return `${/^[\w-]/.test(text) ? '(?<![\\w-])' : ''}${source}${/\w$/.test(text) ? '(?![\\w-])' : ''}`;
}
