import type { CallRule } from '../../format/item.ts';
import { requireExpandedLiterals } from '../index/requirements.ts';
import { compileLessonRegex } from '../search-text.ts';
import type { SimpleCommand } from '../shell/parse.ts';
import type { Condition } from './condition.ts';
import { createCommandsResult, getMatchedCommands } from './matched-commands.ts';

export const createArgsCondition = (pattern: string, { command, unless = [] }: CallRule): Condition => ({
  async evaluate(context) {
    const hasMatch = (regex: RegExp, { command }: { command: SimpleCommand }): boolean =>
      context.search(regex, getArgumentText(command)) !== undefined;
    const candidates = await getMatchedCommands(context);
    if (candidates.length === 0) return undefined;
    const regex = compileLessonRegex(pattern);
    const matches = candidates.filter((match) => hasMatch(regex, match));
    if (command) return createCommandsResult(matches, candidates, 'its arguments and input do not match `args`');
    // An exception applies to one command, not to the whole line.
    const exceptions = unless.map((exception) => compileLessonRegex(exception));
    const remaining = matches.filter((match) => !exceptions.some((exception) => hasMatch(exception, match)));
    return createCommandsResult(remaining, matches, 'its arguments or input match `unless`');
  },
  getIndexKeys: (extractRegexLiterals) => [requireExpandedLiterals(extractRegexLiterals(pattern))],
  regexes: [pattern],
  exceptionSyntax: 'regex',
  isBroad: () => false,
  description: ['passes arguments or input that match ', { code: pattern }],
  covers: (other) => other.args === pattern,
});

/** The arguments, separated by spaces, and then the standard input on a new line. */
function getArgumentText({ expansions, stdin }: SimpleCommand): string {
  const texts = expansions.slice(1).map(({ text }) => text);
  return [texts.join(' '), stdin?.trimEnd()].filter(Boolean).join('\n');
}
