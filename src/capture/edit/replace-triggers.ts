// Replaces a lesson's triggers, including those that another tool's keys define.
import { editKeys, type KeyEdit } from '../../format/edit-item.ts';
import { readMarkdown } from '../../format/frontmatter.ts';
import { splitFences } from '../../format/markdown.ts';
import { detectRuleFormat } from '../../format/rule-files/detect.ts';
import { parseHookifyRule } from '../../format/rule-files/hookify-parse.ts';
import { getHookifyLessonKeys } from '../../format/rule-files/read-rule.ts';

/** `paths` and `applyTo` are kept for their own tools, because `match` takes precedence over them. */
export function replaceTriggers(rawText: string, match: unknown, examples: unknown): string {
  const text = replaceHookifyKeys(rawText);
  const { alwaysApply } = readMarkdown(Buffer.from(text)).frontmatter?.data ?? {};
  // A Cursor rule's keys would add their triggers to `match`.
  return editKeys(text, [
    [['match'], match],
    [['examples'], examples],
    [['globs'], undefined],
    [['alwaysApply'], alwaysApply && false],
  ]);
}

/** Beside `match`, hookify's keys are invalid YAML or have no effect, which would enable a disabled rule. */
function replaceHookifyKeys(text: string): string {
  const { head = '' } = splitFences(text);
  if (detectRuleFormat(head) !== 'hookify') return text;
  const { fields, otherYaml } = parseHookifyRule(head);
  const otherLines = otherYaml.split('\n');
  const keptLines = head.split('\n').filter((line, index) => otherLines[index] || /^\s*(?:#|$)/.test(line));
  const lessonText = text.replace(head, () => keptLines.join('\n'));
  const keys = getHookifyLessonKeys(fields, readMarkdown(Buffer.from(lessonText)).frontmatter?.data);
  return editKeys(
    lessonText,
    Object.entries(keys).map(([key, value]): KeyEdit => [[key], value]),
  );
}
