import { UNKNOWN } from '../paths.ts';
import type { Arguments, Flag } from './arguments.ts';

export interface Expansion {
  /** The word without quotes, with the variables that the line assigns replaced. Others stay as typed. */
  text: string;
  /** The arguments that the word can become, with `UNKNOWN` for each part that the line does not determine. */
  fields: string[];
}

export interface ExpandedCommand extends Arguments {
  /** Parallel to `words`. */
  expansions: Expansion[];
}

export const createLiteral = (text: string): Expansion => ({ text, fields: [text] });
export const createUnknown = (text: string): Expansion => ({ text, fields: [UNKNOWN] });

/** Returns the value of an array or a loop variable, which stands for each of `values`. */
export function mergeExpansions(values: Expansion[]): Expansion {
  return { text: values.map(({ text }) => text).join(' '), fields: values.flatMap(({ fields }) => fields) };
}

/** Returns `words`, with each word that the line fully determines replaced by its value. */
export const listKnownWords = ({ words, expansions }: ExpandedCommand): string[] =>
  words.map((word, index) => {
    const { text, fields } = expansions[index] ?? createLiteral(word);
    return index > 0 && fields.length === 1 && fields[0] === text ? text : word;
  });

/** Returns the expanded value of `flag`, which is in the flag's own word or in the next. A loop variable is unknown. */
export function getFlagField({ words, expansions }: ExpandedCommand, flag: Flag): string {
  const word = words[flag.index] ?? '';
  const value = flag.value ?? '';
  const isAttached = word.length > value.length && word.endsWith(value) && words[flag.index + 1] !== value;
  const fields = expansions[isAttached ? flag.index : flag.index + 1]?.fields ?? [];
  const [field] = fields;
  if (field === undefined || fields.length > 1) return UNKNOWN;
  return isAttached ? field.slice(word.length - value.length) : field;
}
