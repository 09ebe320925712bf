import type { Problem } from '../../format/diagnostic.ts';
import type { Subject } from '../rule.ts';

/** Reports forms that this program reads, but that make some hosts reject a skill. */
export function* checkHostCompatibility({ item, frontmatter }: Subject, bytes: Uint8Array): Iterable<Problem> {
  if (item.type !== 'skill') return;
  const warning = { rule: 'host-compatibility', severity: 'warning' } as const;
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) {
    const message = 'The file starts with a byte-order mark, so some hosts do not find its frontmatter';
    yield { ...warning, line: 1, message, remedy: 'Save it as UTF-8 without a byte-order mark.' };
  }
  if (Array.isArray(frontmatter.data['argument-hint'])) {
    const message = '`argument-hint` is a YAML list, and some hosts reject a skill unless it is a string';
    const remedy = "Quote the value: argument-hint: '[query]'";
    yield { ...warning, line: frontmatter.lineOf(['argument-hint']), message, remedy };
  }
}
