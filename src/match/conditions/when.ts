import type { When } from '../../format/item.ts';
import { listFileConditions } from '../state.ts';
import type { Condition, Phrase } from './condition.ts';

const OS_NAMES = { linux: 'Linux', macos: 'macOS', windows: 'Windows' };

export const createWhenCondition = (when: When): Condition => ({
  async evaluate(context) {
    const { matchWhenOnCall } = await import('../when/call.ts');
    return matchWhenOnCall(when, context);
  },
  getIndexKeys: () => [],
  regexes: listWhenRegexes(when),
  // State does not make a broad rule narrower while it holds.
  isBroad: () => true,
  description: describeWhen(when),
  covers: (other) => coversWhen(when, other.when),
});

export const listWhenRegexes = (when: When = {}): string[] =>
  listFileConditions(when).flatMap(({ contains }) => contains ?? []);

/** Returns true only if `when` holds in every state in which `required` holds. */
export function coversWhen(when: When = {}, required: When = {}): boolean {
  const listValues = (value: unknown): string[] => [value].flat().map((entry) => JSON.stringify(entry));
  return Object.entries(when).every(([key, value]) =>
    listValues(required[key as keyof When]).every((entry) => listValues(value).includes(entry)),
  );
}

/** Completes "… when". */
export function describeWhen(when: When): Phrase {
  const join = (phrases: Phrase[], word: string): Phrase =>
    phrases.flatMap((phrase, index) => (index > 0 ? [` ${word} `, ...phrase] : phrase));
  const listGlobs = (globs: string[]): Phrase =>
    join(
      globs.map((code) => [{ code }]),
      'or',
    );
  const { file, branch, cwd, dirty, os } = when;
  const files = listFileConditions(when).map(
    ({ path, contains }): Phrase => [
      { code: path },
      ...(contains ? [' with text that matches ', { code: contains }] : []),
    ],
  );
  const phrases: (Phrase | false | undefined)[] = [
    file && ['the project has ', ...join(files, 'or')],
    branch && ['the branch is ', ...listGlobs(branch)],
    cwd && ['the working directory is ', ...listGlobs(cwd)],
    dirty !== undefined && [`there are ${dirty ? '' : 'no '}uncommitted changes`],
    os && [`the system is ${os.map((name) => OS_NAMES[name]).join(' or ')}`],
  ];
  return join(
    phrases.filter((phrase) => Array.isArray(phrase)),
    'and',
  );
}
