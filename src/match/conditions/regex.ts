import type { CallRule } from '../../format/item.ts';
import { Channel, hashLiteral } from '../index/keys.ts';
import { getTokenKeys, requireKeys } from '../index/requirements.ts';
import { compileLessonRegex } from '../search-text.ts';
import type { Condition } from './condition.ts';

export const createRegexCondition = (pattern: string, { ignoreQuoted = false }: CallRule): Condition => ({
  async evaluate({ line, search, explaining }) {
    if (!line.source) return undefined;
    const regex = compileLessonRegex(pattern);
    const { visible, ambiguityReason } = await line.getMaskedLine(ignoreQuoted);
    const text = search(regex, visible);
    if (text !== undefined) return { text, ambiguityReason, subjects: [visible] };
    const maskedText = explaining && search(regex, line.source);
    const mismatchReason = `it is only in ${ignoreQuoted ? 'quotes, ' : ''}a comment or a here-document`;
    return maskedText ? { text: maskedText, mismatchReason } : undefined;
  },
  getIndexKeys: (extractRegexLiterals) => [
    extractRegexLiterals(pattern).map((literals) => requireKeys(Channel.line, literals.flatMap(getLineKeys))),
  ],
  regexes: [pattern],
  exceptionSyntax: 'regex',
  isBroad: () => false,
  description: ['runs a command that matches ', { code: pattern }, ignoreQuoted ? ' outside quotes' : ''],
  covers: (other) => other.regex === pattern && (!ignoreQuoted || other.ignoreQuoted === true),
});

/** The regex runs on the masked line, so the original is certain to contain only the parts between quotes and newlines. */
function getLineKeys(literal: string): number[] {
  return literal
    .split(/(?<=\W)(\w+)(?=\W)/)
    .flatMap((text, index) =>
      index % 2 === 1
        ? getTokenKeys([text])
        : text.split(/['"\r\n]/).flatMap((part) => hashLiteral(Channel.prose, part)),
    );
}
