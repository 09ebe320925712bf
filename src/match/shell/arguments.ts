import { getProgramName, getValueOptions, hasClusters } from './options.ts';

export interface Flag {
  /** Includes the dashes. A cluster yields one flag per letter, and `--` is also a flag. */
  name: string;
  value?: string;
  /** The index in `words`. */
  index: number;
}

export interface Positional {
  text: string;
  index: number;
  /** The preceding flag, if this word might be its value. */
  precedingFlag?: string;
}

export interface Arguments {
  /** With quotes removed. */
  words: string[];
  program: string;
  flags: Flag[];
  positionals: Positional[];
}

/** Classifies the `words` of a simple command. If `isRule`, an option may lack its value. */
export function readArguments(words: string[], isRule = false): Arguments {
  const program = getProgramName(words[0] ?? '');
  const clusters = hasClusters(program);
  const flags: Flag[] = [];
  const positionals: Positional[] = [];
  let valueOptions = getValueOptions(program) ?? [];
  for (let index = 1; index < words.length; index++) {
    const text = words[index] ?? '';
    const last = flags.at(-1);
    if (last?.name === '--' || !/^(?:--$|--?\w)/.test(text)) {
      const follows = last?.index === index - 1 && last.name !== '--' && last.value === undefined;
      positionals.push({ text, index, precedingFlag: follows ? last.name : undefined });
      if (positionals.length === 1) valueOptions = getValueOptions(program, text) ?? [];
      continue;
    }
    const isCluster = clusters && text[1] !== '-';
    for (const flag of isCluster ? readCluster(text, index, valueOptions) : [readLongOption(text, index)])
      flags.push(flag);
    const flag = flags.at(-1);
    const needsValue = flag && flag.value === undefined && valueOptions.includes(flag.name);
    if (needsValue && !(isRule && words[index + 1]?.startsWith('-'))) flag.value = words[++index];
    // `find -fprintf FILE FORMAT` takes two values.
    if (!isRule && program === 'find' && text === '-fprintf') index++;
  }
  return { words, program, flags, positionals };
}

function readLongOption(text: string, index: number): Flag {
  const equals = text.indexOf('=');
  return equals < 0 ? { name: text, index } : { name: text.slice(0, equals), value: text.slice(equals + 1), index };
}

function readCluster(text: string, index: number, valueOptions: string[]): Flag[] {
  if (/^-\d+$/.test(text)) return [{ name: text, index }];
  // A cluster contains no space or dash: this is a quoted value, or a long option with one dash.
  const letters = /^-(\w+)/.exec(text)?.[1] ?? '';
  const end = [...letters].findIndex((letter) => valueOptions.includes(`-${letter}`)) + 1;
  if (end === 0 && letters.length > 1 && /[-\s]/.test(text[letters.length + 1] ?? ''))
    return [readLongOption(text, index)];
  const names = [...(end > 0 ? letters.slice(0, end) : letters)];
  const value = text.slice(names.length + 1).replace(/^=/, '') || undefined;
  return names.map((letter, letterIndex) => ({
    name: `-${letter}`,
    value: letterIndex === names.length - 1 ? value : undefined,
    index,
  }));
}
