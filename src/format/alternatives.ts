// The words of a `command` or of its `unless`, in which `a|b` means either alternative.

/** The number of plain commands that one entry may stand for. */
export const MAX_COMMAND_VARIANTS = 256;

const removeQuotes = (text: string): string => text.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');

/** Returns the alternatives of each word, without quotes. A `|` in quotes is literal. */
export function splitAlternatives(source: string): string[][] {
  return (source.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => {
    const alternatives = (word.match(/(?:"[^"]*"|'[^']*'|[^|])+/g) ?? [word]).map(removeQuotes);
    // In `--env=prod|staging`, the alternatives are values of the flag.
    let flag = '';
    return alternatives.map((text) => {
      if (!text.startsWith('-')) return flag + text;
      flag = text.slice(0, text.indexOf('=') + 1);
      return text;
    });
  });
}

export const countVariants = (source: string): number =>
  splitAlternatives(source).reduce((count, { length }) => count * length, 1);

/** Returns the words of each plain command that `source` stands for. */
export function expandAlternatives(source: string): string[][] {
  return splitAlternatives(source).reduce<string[][]>(
    (variants, alternatives) => variants.flatMap((words) => alternatives.map((word) => [...words, word])),
    [[]],
  );
}

/** Programs that read a pipe, and that are rarely a subcommand. */
const CONSUMER =
  /^(?:(?:ba|z|da|k)?sh|sudo|xargs|tee|[ef]?grep|rg|[jy]q|wc|awk|sed|tr|cut|sort|uniq|head|tail|less|more|base64|pbcopy|xclip)$/;
/** Programs that print, and that have no subcommands. */
const PRODUCER = /^(?:curl|wget|cat|echo|printf|printenv|yes|ls|ps|find|grep|base64)$/;
const INTERPRETER = /^(?:python[\d.]*|node|ruby|perl|php|pwsh|iex|fish|tar)$/;

/** Returns true if a `|` without spaces in `source` is probably a pipe. Only the words around it can tell. */
export function hasUnspacedPipe(source: string): boolean {
  const [programs = [], ...words] = source.split(/\s+/).map((word) => word.split('|'));
  const [program = '', ...otherPrograms] = programs;
  if (/^(?:curl|wget)$/.test(program) && otherPrograms.some((name) => CONSUMER.test(name) || INTERPRETER.test(name)))
    return true;
  return words.some(([first = '', ...others]) => {
    const isPipeSource = !first.includes('=') && (PRODUCER.test(program) || first.includes('://'));
    return others.some((name) => CONSUMER.test(name) || (isPipeSource && /^[a-z][\w-]*$/.test(name)));
  });
}
