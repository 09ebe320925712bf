// Loading yargs takes as long as a search, so yargs-parser reads the command line and yargs loads only to format help
// and usage errors.
import type { Options } from 'yargs';
import parse from 'yargs-parser';
import { LessonsError } from '../format/errors.ts';
import type { Command, ListedCommand } from './command.ts';

type Values = Record<string, unknown> & { _: (string | number)[] };
type Parsed = { args: Parameters<Command['run']>[0] } | { help: string };

export async function parseArguments(
  name: string,
  { usage, summary }: ListedCommand,
  command: Command,
  rawArguments: string[],
): Promise<Parsed> {
  const synopsis = `lessons ${name} ${usage}`.trim();
  const throwUsageError = (message: string): never => {
    throw new LessonsError('usage', message, { hint: `Usage: ${synopsis}. See \`lessons ${name} --help\`.` });
  };
  const options: Record<string, Options> = {
    ...command.options,
    json: { type: 'boolean', describe: 'Print one JSON value' },
    help: { type: 'boolean', describe: 'Show this help' },
  };
  const configuration = {
    'boolean-negation': false,
    'camel-case-expansion': false,
    'dot-notation': false,
    'greedy-arrays': false,
    'parse-positional-numbers': false,
    'unknown-options-as-args': command.acceptsFreeText ?? false,
  };

  // No option has a space in its name, so "--help is ignored" is text.
  const argv = rawArguments.map((word) => (command.acceptsFreeText && /^-[^=\s]*\s/.test(word) ? ` ${word}` : word));
  const { argv: values, error } = parse.detailed(argv, { ...toParserOptions(options), configuration });
  const isHelpRequested = values.help || (argv.includes('-h') && (!command.acceptsFreeText || argv.length === 1));
  if (isHelpRequested || error || !matchesDeclarations(values, options)) {
    const { default: yargs } = await import('yargs/yargs');
    const parser = yargs().locale('en').help(false).version(false).options(options).parserConfiguration(configuration);
    parser
      .usage(`${synopsis}\n\n${summary}`)
      .example(command.examples)
      .wrap(Math.min(100, process.stdout.columns ?? 100));
    if (isHelpRequested) return { help: await parser.getHelp() };
    parser.strictOptions().fail(throwUsageError).parseSync(argv);
  }

  for (const [option, { array, type }] of Object.entries(options)) {
    if (!array && Array.isArray(values[option])) throwUsageError(`--${option} is given twice`);
    if (type === 'number' && Number.isNaN(values[option])) throwUsageError(`--${option} needs a number`);
  }
  const words = values._.map(String);
  const [minCount, maxCount] = command.argumentRange;
  if (words.length < minCount) throwUsageError('An argument is missing');
  if (words.length > maxCount) throwUsageError(`Unexpected argument: ${words[maxCount]}`);
  return { args: { ...values, words } };
}

function toParserOptions(options: Record<string, Options>): parse.Options {
  const entries = Object.entries(options);
  const findNames = (test: (option: Options) => unknown): string[] =>
    entries.filter(([, option]) => test(option)).map(([name]) => name);
  return {
    array: findNames(({ array }) => array),
    boolean: findNames(({ type }) => type === 'boolean'),
    number: findNames(({ type }) => type === 'number'),
    string: findNames(({ type }) => type === 'string'),
    narg: Object.fromEntries(findNames(({ requiresArg }) => requiresArg).map((name) => [name, Number.NaN])),
    default: Object.fromEntries(
      findNames((option) => 'default' in option).map((name) => [name, options[name]?.default]),
    ),
  };
}

function matchesDeclarations(values: Values, options: Record<string, Options>): boolean {
  const isSatisfied = ([name, { choices, demandOption }]: [string, Options]): boolean =>
    name in values ? (choices?.includes(values[name] as string) ?? true) : !demandOption;
  return (
    Object.keys(values).every((name) => name === '_' || Object.hasOwn(options, name)) &&
    Object.entries(options).every(isSatisfied)
  );
}
