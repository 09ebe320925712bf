// Recognizes the rule files of other tools. It parses no YAML, so that discovery can call it on many files.

export type RuleFormat = 'claude' | 'copilot' | 'hookify';

/**
 * Returns the format that the keys in the frontmatter text `head` imply, or else `defaultFormat`.
 * A file with `match` is a lesson, whatever its other keys are.
 */
export function detectRuleFormat(head: string, defaultFormat?: RuleFormat): RuleFormat | undefined {
  const keys = new Set(
    head
      .match(/^["']?(?:match|paths|applyTo|pattern|conditions|event|enabled)(?=["']?[ \xa0]*:)/gim)
      ?.map((key) => key.replace(/["']/, '').toLowerCase()),
  );
  if (keys.has('match')) return undefined;
  if ((keys.has('pattern') || keys.has('conditions')) && (keys.has('event') || keys.has('enabled'))) return 'hookify';
  return keys.has('applyto') ? 'copilot' : keys.has('paths') ? 'claude' : defaultFormat;
}

/** Returns the format that the location or name of `path` implies. `path` has `/` separators. */
export function getRuleFormatByPath(path: string): RuleFormat | undefined {
  if (/(?:^|\/)hookify\.[^/]+\.local\.md$/.test(path)) return 'hookify';
  if (/\.instructions\.md$/.test(path)) return 'copilot';
  return /(?:^|\/)\.claude\/rules\/.+\.md$/.test(path) ? 'claude' : undefined;
}

/** Returns `path` without the directories and affixes that its tool requires. */
export function getRuleId(path: string): string {
  return path
    .replace(/(?<=^|\/)\.(?:cursor|claude|github)\/(?:rules\/|instructions\/)?|^(?:rules|instructions)\//, '')
    .replace(/(?<=^|\/)hookify\.(?=[^/]+\.local\.md$)/, '')
    .replace(/(?:\.instructions|\.local)?\.mdc?$/i, '');
}
