// Passes the paths that `echo`, `printf` or `find` prints to the command that `xargs` runs.
import { UNKNOWN } from '../paths.ts';
import { type ExpandedCommand, type Expansion, mergeExpansions } from './expansion.ts';
import { listOperands } from './operands.ts';

/** These print a subset of their input lines, if they are given no file. */
const LINE_FILTERS = ['grep', 'sort', 'uniq', 'head', 'tail', 'tee'];

/** The `{}` of `find -exec`, and each line that `find` prints, is an unknown path below a starting point. */
export const getFoundPaths = (roots: string[]): Expansion => ({
  text: '{}',
  fields: roots.map((root) => `${root}/${UNKNOWN}`),
});

/** Returns the arguments that `xargs` would read from the output of `command`, which itself reads `input`. */
export function getOutputArguments(command: ExpandedCommand, input: Expansion | undefined): Expansion | undefined {
  const { program, positionals, expansions } = command;
  if (program === 'find') return getFoundPaths(listOperands(command));
  if (LINE_FILTERS.includes(program)) return input;
  if (program !== 'echo' && program !== 'printf') return undefined;
  const [format] = positionals;
  const formatCount = program === 'printf' && /^%s(?:\\[n0]| )?$/.test(format?.text ?? '') ? 1 : 0;
  if (program === 'printf' && formatCount === 0 && positionals.length > 1) return undefined;
  const { text, fields } = mergeExpansions(
    positionals.slice(formatCount).flatMap(({ index }) => expansions[index] ?? []),
  );
  return { text, fields: fields.flatMap((field) => field.split(/\s+|\\[n0]/)).filter(Boolean) };
}

/**
 * Returns the `expansions` of the command that `xargs` runs on `input`. Without a replacement string, `input` is one
 * more element. `reserveInput` is called before each copy of `input`, and returns false above the expansion limit.
 */
export function insertArguments(
  { flags, positionals }: ExpandedCommand,
  expansions: Expansion[],
  input: Expansion,
  reserveInput: (extraLength: number) => boolean,
): Expansion[] {
  const end = positionals[0]?.index ?? Infinity;
  const options = flags.filter(({ index }) => index < end);
  if (options.some(({ name }) => name === '-a' || name === '--arg-file')) return expansions;
  const replaceOption = options.find(({ name }) => ['-I', '-J', '-i', '--replace'].includes(name));
  if (!replaceOption) return reserveInput(0) ? [...expansions, input] : expansions;
  const placeholder = replaceOption.value || '{}';
  return expansions.map((expansion) => {
    const [field = ''] = expansion.fields;
    const [prefix, ...suffixes] = field.split(placeholder);
    if (suffixes.length === 0) return expansion;
    const suffix = suffixes.join(UNKNOWN);
    const paths = reserveInput(field.length) ? input.fields : [UNKNOWN];
    const text = field === placeholder && paths === input.fields ? input.text : expansion.text;
    return { text, fields: paths.map((path) => prefix + path + suffix) };
  });
}
