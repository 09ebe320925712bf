import type { CallRule } from '../../format/item.ts';
import { Channel } from '../index/keys.ts';
import { requireExpandedLiterals, requireLiterals } from '../index/requirements.ts';
import { compileLessonRegex } from '../search-text.ts';
import type { Condition } from './condition.ts';
import { seesShellWrites } from './rule-files.ts';

export const createContentCondition = (pattern: string, rule: CallRule): Condition => ({
  evaluate({ file, search }) {
    if (file?.content === undefined) return undefined;
    const text = search(compileLessonRegex(pattern), file.content);
    return text === undefined ? undefined : { text, subjects: [file.content] };
  },
  getIndexKeys(extractRegexLiterals) {
    const literals = extractRegexLiterals(pattern);
    const shellWriteKeys = seesShellWrites(rule) ? requireExpandedLiterals(literals) : [];
    return [[...requireLiterals(Channel.content, literals), ...shellWriteKeys]];
  },
  regexes: [pattern],
  exceptionSyntax: 'regex',
  isBroad: () => false,
  description: ['writes text that matches ', { code: pattern }],
  covers: (other) => other.content === pattern && (seesShellWrites(rule) || !seesShellWrites(other)),
});
