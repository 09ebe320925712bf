// Reduces markdown to text, for titles and summaries.
import markdownIt, { type Token } from 'markdown-it';

const MAX_SEARCHED_LENGTH = 4000;

const parser = markdownIt({ html: false });
const blockParser = markdownIt({ html: true }).disable('inline');

/** Returns the markdown source of the first paragraph that is not in a list or quote, and does not start with an image. */
export function extractFirstParagraph(body: string): string {
  const isProse = ({ type, level, content }: Token, index: number, tokens: Token[]): boolean =>
    type === 'inline' && level === 1 && tokens[index - 1]?.tag === 'p' && !/^\[?!\[/.test(content);
  return blockParser.parse(body.slice(0, MAX_SEARCHED_LENGTH), {}).find(isProse)?.content ?? '';
}

/** Removes inline markup, except the delimiters that belong to a glob or a name such as `__init__`. */
export function toPlainText(markdown: string): string {
  const tokens = parser.parseInline(markdown, {})[0]?.children ?? [];
  const closingDelimiters: string[] = [];
  let text = '';
  for (const [index, { type, markup, content }] of tokens.entries()) {
    if (type === 'em_open' || type === 'strong_open') {
      const isLiteral =
        markup === '__' || /[\w/.*]/.test(text.slice(-1)) || /^[./*]/.test(tokens[index + 1]?.content ?? '');
      closingDelimiters.push(isLiteral ? markup : '');
      text += closingDelimiters.at(-1);
    } else if (type === 'em_close' || type === 'strong_close') text += closingDelimiters.pop();
    else text += type.endsWith('break') ? ' ' : content;
  }
  return text.normalize().replace(/\s+/g, ' ').trim();
}
