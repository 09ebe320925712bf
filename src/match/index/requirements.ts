import { Channel, hashLiteral, hashTextTokens, hashWord } from './keys.ts';

/** Alternatives, each a list of elements that must all be present. `[[]]` is always satisfied. */
export type Requirements<T> = T[][];

export const getTokenKeys = (tokens: string[]): number[] => [...hashTextTokens(tokens.join(' '))];

/** If `keys` is empty, requires only that the observation has `channel`. */
export const requireKeys = (channel: Channel, keys: number[]): number[] =>
  keys.length > 0 ? keys : [hashWord(channel)];

export function requireLiterals(channel: Channel, alternatives: Requirements<string>): Requirements<number> {
  const getKeys = (literal: string): number[] => hashLiteral(channel, literal);
  return alternatives.map((literals) => requireKeys(channel, literals.flatMap(getKeys)));
}

/** Returns the keys of a shell line that can produce one of `alternatives` after quote removal and expansion. */
export function requireExpandedLiterals(alternatives: Requirements<string>): Requirements<number> {
  // Quotes may separate the words of a literal in the line.
  const getKeys = (literal: string): number[] =>
    (literal.match(/\w+/g) ?? []).flatMap((word) => hashLiteral(Channel.prose, word));
  const literalKeys = alternatives.map((literals) => requireKeys(Channel.line, literals.flatMap(getKeys)));
  return [...literalKeys, [hashWord(Channel.expansion)]];
}
