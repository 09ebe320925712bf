import type { Problem } from '../../format/diagnostic.ts';
import { isCursorItem } from '../../format/layout.ts';
import type { Subject } from '../rule.ts';

/** Reports YAML that only the lenient parser accepts, or that may not mean what its author intended. */
export function* checkLooseYaml({ found, frontmatter }: Subject): Iterable<Problem> {
  const warning = { rule: 'loose-yaml', severity: 'warning', remedy: 'Put the value in single quotes.' } as const;
  for (const { line, key, value } of frontmatter.unquoted) {
    // Cursor itself writes globs without quotes.
    if (isCursorItem(found) && (key === 'globs' || (!key && value.startsWith('*')))) continue;
    yield { ...warning, line, message: 'Read as the text typed, but it is not valid YAML, and strict hosts reject it' };
  }
  for (const line of frontmatter.cutByComment) {
    yield { ...warning, line, message: 'YAML reads the # and all after it as a comment' };
  }
  const keywords = (frontmatter.data.match as { keywords?: unknown } | undefined)?.keywords;
  if (typeof keywords === 'string' && keywords.includes(',')) {
    const message = 'This is one keyword with a comma in it, not a list';
    const line = frontmatter.lineOf(['match', 'keywords']);
    yield { ...warning, line, message, remedy: 'Put square brackets around it.' };
  }
}
