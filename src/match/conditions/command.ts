import { expandAlternatives } from '../../format/alternatives.ts';
import type { CallRule } from '../../format/item.ts';
import { Channel } from '../index/keys.ts';
import { getTokenKeys, requireKeys } from '../index/requirements.ts';
import { getCommandTokens, matchCommand } from '../shell/command-rule.ts';
import type { Condition } from './condition.ts';
import { listAlternatives } from './phrase.ts';

export const COMMON_PROGRAMS = 'bash cat cd echo find git grep head ls node npm python python3 sed'.split(' ');

export function createCommandCondition(value: string | string[], { unless = [] }: CallRule): Condition {
  const sources = [value].flat();
  return {
    evaluate: ({ line, explaining }) => matchCommand(sources, unless, line, explaining),
    getIndexKeys() {
      const variants = getCommandTokens(sources);
      const listKeys = (kind: 'plain' | 'flags'): number[][] =>
        [...new Set(variants.map((tokens) => tokens[kind].join(' ')))].map((text) => getTokenKeys([text]));
      const plainKeys = listKeys('plain').map((keys) => requireKeys(Channel.line, keys));
      return variants.every(({ flags }) => flags.length > 0) ? [plainKeys, listKeys('flags')] : [plainKeys];
    },
    regexes: [],
    exceptionSyntax: 'arguments',
    isBroad: () => sources.flatMap(expandAlternatives).some((words) => COMMON_PROGRAMS.includes(words.join(' '))),
    description: ['runs ', ...listAlternatives(sources)],
    covers(other) {
      const prefixes = sources.flatMap(expandAlternatives);
      const isCovered = (words: string[]): boolean =>
        prefixes.some((prefix) => prefix.every((word, index) => word === words[index]));
      return other.command !== undefined && [other.command].flat().flatMap(expandAlternatives).every(isCovered);
    },
  };
}
