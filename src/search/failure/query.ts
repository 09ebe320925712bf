import { extractErrorLines } from '../../format/error-lines.ts';
import { isStopWord, stemWord } from '../stemmer.ts';
import { splitRuns, splitWords } from '../tokenizer.ts';

export interface Failure {
  output: string;
  /** The shell line that failed, if known. */
  command?: string;
}

/** A word of an error line that can identify the error. */
export interface FailureWord {
  term: string;
  /** An error code or class name, such as `EEXIST`, `TS2835` or `JSONDecodeError`. */
  isIdentifier: boolean;
  /** The line's text from the previous word to this one, and from this one to the next, as `normalizeText` gives it. */
  phrases: string[];
}

export interface FailureQuery {
  lines: FailureWord[][];
  /** Undefined if the command is unknown. */
  commandTerms?: string[];
}

const MAX_LINES = 8;
const MAX_WORDS = 48;
const MAX_COMMAND_WORDS = 8;
const MAX_COMMAND_LENGTH = 300;

/**
 * Words that occur in failures of any cause. They count only as the other half of a phrase. The list is fixed, because
 * a small library cannot show which words are common.
 */
const GENERIC_WORDS = new Set(
  `error errors err errno fatal warning warnings fail fails failed failure failures exception exceptions traceback
  valueerror typeerror assertionerror attributeerror keyerror nameerror indexerror runtimeerror oserror syntaxerror
  referenceerror assert test tests passed skipped line lines file files directory found exit code status command
  commands invalid unknown unexpected expected missing exist exists unable usage use used using run running try help
  see hint note please information details name named value type object attribute argument arguments option options
  defined required none true false got get set new make one call last recent check done ok yes py js`.split(/\s+/),
);

const IDENTIFIER = /^(?=.{5})(?:[A-Z][a-z]*[A-Z]|[A-Z]+\d)/;
/** Numbers differ between occurrences of one error, except for an HTTP status. */
const NUMBER = /^(?![45]\d\d$)\d/;

/** A lesson about `python3` or `pip3.12` usually names the program without its version. */
const VERSION_SUFFIX = /(?<=[a-z])\d[\d.]*(?!\S)/g;

/** Returns the lowercase words of `text`, each between single spaces. */
export const normalizeText = (text: string): string => ` ${splitRuns(text).join(' ').toLowerCase()} `;

/** A query that a person or an agent typed is one line, and has no `LABEL: MESSAGE` form. */
export const isProgramOutput = (query: string): boolean => /\n|: /.test(query.trim());

export function parseFailure({ output, command }: Failure): FailureQuery {
  let remainingCount = MAX_WORDS;
  const lines = extractErrorLines(output, MAX_LINES).map((line) => {
    // A path or URL is particular to one machine.
    const words = parseWords(line.replace(/(?<!\S)\S*[/\\]\S*/g, ' ')).slice(0, remainingCount);
    remainingCount -= words.length;
    return words;
  });
  const commandLine = command?.trimStart().slice(0, MAX_COMMAND_LENGTH).split('\n')[0]?.replace(VERSION_SUFFIX, '');
  const commandTerms = commandLine ? [...new Set(parseWords(commandLine).map(({ term }) => term))] : undefined;
  return { lines: lines.filter((words) => words.length > 0), commandTerms: commandTerms?.slice(0, MAX_COMMAND_WORDS) };
}

function parseWords(line: string): FailureWord[] {
  const runs = splitRuns(line);
  const words = runs.map((run) => splitWords(run)[0] ?? '');
  const indexes = words.flatMap((word, index) =>
    word.length < 2 || NUMBER.test(word) || isStopWord(word) ? [] : index,
  );
  const getPhrase = (first?: number, last?: number): string[] =>
    first === undefined || last === undefined
      ? []
      : [
          ` ${runs
            .slice(first, last + 1)
            .join(' ')
            .toLowerCase()} `,
        ];
  return indexes.flatMap((index, position) => {
    const word = words[index] as string;
    if (GENERIC_WORDS.has(word)) return [];
    const phrases = [...getPhrase(indexes[position - 1], index), ...getPhrase(index, indexes[position + 1])];
    return { term: stemWord(word), isIdentifier: IDENTIFIER.test(runs[index] as string), phrases };
  });
}
