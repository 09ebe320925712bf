import type { CallRule } from '../../format/item.ts';
import { Channel, hashWord } from '../index/keys.ts';
import { containsPath, type Directories, expandHome, formatPath, resolvePath, UNKNOWN } from '../paths.ts';
import type { CommandMatch } from '../shell/command-rule.ts';
import type { Condition } from './condition.ts';
import {
  createCommandsResult,
  describeOperandMismatch,
  getMatchedCommands,
  getMatchedOperands,
} from './matched-commands.ts';
import { hasOperands } from './rule-files.ts';

const SYSTEM_TEMP_DIRECTORY = /^(?:\/private)?\/(?:tmp|var\/tmp|var\/folders\/[^/]+\/[^/]+\/T)(?:\/|$)/;
const UNRESOLVED = 'the line does not determine the path';

export const createOutsideProjectCondition = (_: boolean, rule: CallRule): Condition => ({
  async evaluate(context) {
    const { directories } = context.line;
    if (!hasOperands(rule)) {
      if (!context.file) return undefined;
      const path = resolvePath(directories.cwd, expandHome(context.file.path, directories.home));
      if (path.startsWith(UNKNOWN) || !isOutsideProject(path, directories)) return undefined;
      return { text: formatPath(path), subjects: [path], ambiguityReason: context.file.ambiguityReason };
    }
    const candidates = await getMatchedCommands(context);
    const matches: CommandMatch[] = [];
    for (const match of candidates) {
      // If the variable in `$DIR/*` is empty, the operand is the root directory.
      const paths = getMatchedOperands(match).map((operand) =>
        ['/', '/*'].some((suffix) => operand === UNKNOWN + suffix) ? '/' : resolvePath(match.command.cwd, operand),
      );
      if (paths.some((path) => !path.startsWith(UNKNOWN) && isOutsideProject(path, directories))) matches.push(match);
      else if (paths.some((path) => path.startsWith(UNKNOWN)))
        matches.push({ ...match, ambiguityReason: match.ambiguityReason ?? UNRESOLVED });
    }
    const expectation = 'is outside the project and the temporary directory';
    return createCommandsResult(matches, candidates, describeOperandMismatch(candidates, expectation));
  },
  getIndexKeys: () => (hasOperands(rule) ? [] : [[[hashWord(Channel.path)]]]),
  regexes: [],
  exceptionSyntax: 'regex',
  isBroad: () => false,
  description: [hasOperands(rule) ? 'names a path outside the project' : 'touches a file outside the project'],
  covers: (other) => other.outsideProject === true && hasOperands(other) === hasOperands(rule),
});

function isOutsideProject(path: string, { root, home, temp }: Directories): boolean {
  // `directory/*` removes as much as `directory`.
  const directory = path.replace(/(?<=.)\/\*$/, '');
  // The home directory and its ancestors are not a project, even if the agent works there.
  if (containsPath(directory, home)) return true;
  if (containsPath(root, path) && !containsPath(root, home)) return false;
  if (containsPath(directory, root)) return true;
  // On Windows the temporary directory is in the home directory. In a sandbox, the reverse is common.
  if (containsPath(home, path)) return !(containsPath(home, temp) && containsPath(temp, path));
  return !containsPath(temp, path) && !SYSTEM_TEMP_DIRECTORY.test(path) && path !== '/dev/null';
}
