// hookify reads its frontmatter line by line and not as YAML: a value has no escapes, comments or flow collections.
import { unwrapValue } from '../typography.ts';

export type HookifyFields = Record<string, string | undefined>;

export interface HookifyRule {
  fields: HookifyFields;
  conditions: HookifyFields[];
  /** `head` with an empty line for each line that hookify reads. It holds any keys of a lesson, as YAML. */
  otherYaml: string;
}

const RULE_KEYS = ['name', 'enabled', 'event', 'pattern', 'conditions', 'action', 'tool_matcher'];

/** `head` is the text between the frontmatter's delimiters. */
export function parseHookifyRule(head: string): HookifyRule {
  const fields: HookifyFields = {};
  const conditions: HookifyFields[] = [];
  let currentKey = '';
  const otherLines = head.split('\n').map((line) => {
    const text = line.trim();
    if (text === '' || text.startsWith('#')) return '';
    if (/^[^\s-]/.test(line)) {
      const [key, value] = parseEntry(text);
      currentKey = key;
      if (RULE_KEYS.includes(key)) fields[key] = value;
    } else if (currentKey === 'conditions') {
      if (text.startsWith('-')) conditions.push({});
      const entries = text.startsWith('-') ? text.slice(1).split(/,(?= ?(?:field|operator|pattern):)/) : [text];
      Object.assign(conditions.at(-1) ?? {}, Object.fromEntries(entries.map(parseEntry)));
    } else if (RULE_KEYS.includes(currentKey)) fields[currentKey] += `\n${text}`;
    return RULE_KEYS.includes(currentKey) ? '' : line;
  });
  return { fields, conditions, otherYaml: otherLines.join('\n') };
}

function parseEntry(text: string): [key: string, value: string] {
  const [rawKey = '', ...parts] = text.split(':');
  const key = removeQuotes(rawKey.trim()).toLowerCase();
  const value = parts.join(':').trim();
  // Only a pattern can contain ` #`, or start and end with a backtick.
  return [key, removeQuotes(key === 'pattern' ? value : unwrapValue(value.split(/\s#/)[0] ?? ''))];
}

const removeQuotes = (text: string): string => /^(["'])(.*)\1$/s.exec(text)?.[2] ?? text;
