// Determines the files to which the conditions of a rule apply.
import type { CallRule } from '../../format/item.ts';
import { Channel, hashWord } from '../index/keys.ts';
import type { Requirements } from '../index/requirements.ts';
import type { TouchedFile } from '../observation.ts';
import { canComposePaths } from '../shell/write-hints.ts';
import type { CallContext } from './condition.ts';

/** Returns true if `path` and `outsideProject` apply to the operands of a command. */
export const hasOperands = ({ command, args }: CallRule): boolean => Boolean(command || args);

/** Returns true if the rule also applies to the files that a shell line writes. */
export const seesShellWrites = (rule: CallRule): boolean =>
  Boolean(rule.path || rule.outsideProject) && !hasOperands(rule) && !rule.regex;

/** For a condition on a file, the index keys that replace its own on a shell line. */
export const getShellWriteKeys = (rule: CallRule): Requirements<number> =>
  seesShellWrites(rule) ? [[hashWord(Channel.line)]] : [];

export async function listRuleFiles(rule: CallRule, { call, line }: CallContext): Promise<readonly TouchedFile[]> {
  if (!line.source || !seesShellWrites(rule)) return call.files ?? [];
  const text = line.getWrittenPathText();
  if (text === undefined) return [];
  const mayMatch =
    [rule.path ?? '*'].flat().some((glob) => hasGlobLiterals(text, glob)) || canComposePaths(line.source);
  return mayMatch ? line.getWrites() : [];
}

export const hasGlobLiterals = (text: string, glob: string): boolean =>
  extractGlobLiterals(glob).some((literals) => literals.every((literal) => text.includes(literal)));

/** Returns the substrings that a path must contain to match `glob`. */
export function extractGlobLiterals(glob: string): Requirements<string> {
  if (/^!|[|\\"]/.test(glob)) return [[]];
  const [, prefix, choices, suffix] = /^([^{}()[\]]*)\{([\w-]+(?:,[\w-]+)+)\}([^{}()[\]]*)$/.exec(glob) ?? [];
  const expansions = choices?.split(',').map((choice) => `${prefix}${choice}${suffix}`);
  const globs = expansions ?? [glob.replace(/[{([].*[})\]]/s, '*')];
  return globs.map((text) => text.split(/[^\w.-]+/).filter((literal) => literal.length > 1));
}
