// Splits an instruction file such as CLAUDE.md into its rules.
import markdownIt from 'markdown-it';

export interface ProseRule {
  /** The nearest heading above the rule. */
  heading: string;
  /** The paragraph that introduces the rule's list, if it has one. */
  introduction: string;
  text: string;
  /** One-based, within the body. */
  line: number;
  /** The size of the source lines that belong to this rule alone. */
  bytes: number;
}

interface Block {
  type: string;
  start: number;
  end: number;
  /** For a list, the first line of each item. */
  itemStarts: number[];
}

/** Under any other heading, a numbered list is a procedure, whose steps depend on each other. */
const RULE_HEADING =
  /\b(?:rules?|principles|conventions|guidelines|constraints|gotchas|pitfalls|standards|practices)\b/i;
/** A list of shorter items, such as a technology stack, is one statement. */
const MIN_ITEM_WORDS = 5;
const LIST_MARKER = /^ *(?:[-*+]|\d+[.)])[ \t]+/;

const parser = markdownIt({ html: true }).disable('inline');

/** Every line of `body` is in exactly one rule, except for headings, introductions, thematic breaks and comments. */
export function splitProse(body: string): ProseRule[] {
  const lines = body.split('\n');
  const getText = (start: number, end: number): string => lines.slice(start, end).join('\n').trimEnd();
  const blocks = parseBlocks(lines);
  const rules: ProseRule[] = [];
  let heading = '';
  let previousText = '';
  let current: ProseRule | undefined;
  const addRule = (text: string, start: number, introduction = ''): ProseRule => {
    const rule = { heading, introduction, text, line: start + 1, bytes: Buffer.byteLength(text) + 1 };
    rules.push(rule);
    return rule;
  };
  for (const { type, start, end, itemStarts } of blocks) {
    const text = getText(start, end);
    if (type === 'heading_open') heading = (text.split('\n')[0] ?? '').replace(/^ *#+|(?<!#)#+$/g, '').trim();
    if (type === 'heading_open' || type === 'hr') current = undefined;
    if (type === 'heading_open' || type === 'hr' || /^\s*<!--(?:(?!-->)[\s\S])*-->$/.test(text)) continue;

    const isIntroduced = current !== undefined && /(?:[:：][*_]{0,2}|^\*\*[^\n*]+\*\*)$/.test(previousText.slice(-200));
    previousText = text;
    const items = itemStarts.map((itemStart, index) => getText(itemStart, itemStarts[index + 1] ?? end));
    const isRuleList =
      (type === 'bullet_list_open' || (type === 'ordered_list_open' && RULE_HEADING.test(heading))) &&
      items.filter((item) => countWords(item) >= MIN_ITEM_WORDS).length * 2 > items.length &&
      !(isIntroduced && current?.text.includes('\n\n'));
    if (isRuleList) {
      const introduction = isIntroduced ? rules.pop()?.text : '';
      for (const [index, item] of items.entries()) addRule(item, itemStarts[index] as number, introduction);
      current = undefined;
    } else if (current && (isIntroduced || type !== 'paragraph_open')) {
      current.text += `\n\n${text}`;
      current.bytes += Buffer.byteLength(text) + 2;
    } else current = addRule(text, start);
  }
  return rules;
}

/** Chinese and Japanese have no spaces, and about two characters per word. */
const countWords = (item: string): number =>
  item.replace(LIST_MARKER, '').match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+/g)?.length ?? 0;

/** Returns the top-level blocks. Link definitions, which have no token, are blocks too. */
function parseBlocks(lines: string[]): Block[] {
  // Text pasted from a web page has no-break spaces where markdown requires U+0020.
  const tokens = parser.parse(lines.join('\n').replaceAll('\xa0', ' '), {});
  const blocks: Block[] = [];
  const addDefinitions = (end: number): void => {
    const start = blocks.at(-1)?.end ?? 0;
    const offset = lines.slice(start, end).findIndex((line) => line.trim());
    if (offset >= 0) blocks.push({ type: 'reference', start: start + offset, end, itemStarts: [] });
  };
  for (const { type, level, map } of tokens) {
    if (map && level === 1 && type === 'list_item_open') blocks.at(-1)?.itemStarts.push(map[0]);
    if (!map || level > 0) continue;
    addDefinitions(map[0]);
    blocks.push({ type, start: map[0], end: map[1], itemStarts: [] });
  }
  addDefinitions(lines.length);
  return blocks;
}

/** Returns `text` without the marker and indentation of a list item, unless it has several items. */
export function removeListMarker(text: string): string {
  const [marker = ''] = LIST_MARKER.exec(text) ?? [];
  if (!marker || /\n(?:[-*+]|\d+[.)])\s/.test(text)) return text;
  return text.slice(marker.length).replace(new RegExp(`\\n {1,${marker.length}}`, 'g'), '\n');
}
