// Evaluates the conditions of a `when` at one location.
import { toFailure } from '../../format/errors.ts';
import type { When } from '../../format/item.ts';
import { getRelativePath, isAbsolute } from '../paths.ts';
import { compileLessonRegex, type RegexSearch } from '../search-text.ts';
import { compileGlob, listFileConditions, type StateProvider, type WhenContext } from '../state.ts';
import type { Checkout } from './checkouts.ts';

/** Each matching command searches the checkouts before it, so this limit keeps the time linear. */
const MAX_CHECKOUT_COUNT = 32;

export interface StateLocation {
  /** Defaults to the provider's. */
  cwd?: string;
  /** A directory in the repository that is affected. Defaults to `cwd`. */
  directory?: string;
  home?: string;
  /** Why the directories are not known, if so. */
  unknownReason?: string;
  isRemote?: boolean;
  /** The last checkout among the earlier commands of the line. */
  checkout?: Checkout;
}

type CheckInput = Pick<StateLocation, 'home' | 'checkout'> & {
  when: Required<When>;
  state: StateProvider;
  cwd: string;
  directory: string;
  search: RegexSearch;
};

const getBaseDirectory = (state: StateProvider, directory: string): string =>
  state.getBaseDirectory?.(directory) ?? state.getRoot(directory);

/** Each returns the actual state if it does not match. In evaluation order: the cheapest first. */
const CHECKS: Record<keyof When, (input: CheckInput) => Promise<string | undefined>> = {
  async os({ when, state }) {
    const name = state.getOperatingSystem();
    return when.os.some((expected) => expected === name) ? undefined : `the system is ${name}`;
  },
  async cwd({ when, state, directory, home }) {
    const relativePath = getRelativePath(getBaseDirectory(state, directory), `${directory}/`).replace(/\/$/, '') || '.';
    for (const glob of when.cwd) {
      const pattern = glob.replace(/^~(?=\/|$)/, home ?? '~').replace(/(?<=.)\/$/, '/**');
      const subject = isAbsolute(pattern) ? directory : relativePath;
      if (/^(\.\/)?\*\*$/.test(pattern) || pattern === subject) return undefined;
      // `infra/*/**` includes `infra/prod` itself.
      if (await matchesAnyGlob([pattern, pattern.replace(/\/\*\*$/, '')], subject)) return undefined;
    }
    return `the working directory is ${relativePath}`;
  },
  async branch(input) {
    const branch = await resolveBranch(input);
    if (branch === undefined) return 'no branch is checked out';
    return (await matchesAnyGlob(input.when.branch, branch)) ? undefined : `the branch is ${branch}`;
  },
  async file({ when, state, directory, search }) {
    const root = getBaseDirectory(state, directory);
    const conditions = listFileConditions(when);
    for (const { path: glob, contains } of conditions) {
      const hasText = (path: string): boolean => {
        if (contains === undefined) return true;
        const text = state.readFile(root, path);
        const regex = compileLessonRegex(contains);
        return text !== undefined && search(regex, text) !== undefined;
      };
      if ((await state.findPaths(root, glob.replace(/^\.?\/|\/$/g, ''))).some(hasText)) return undefined;
    }
    const names = conditions.map(({ path, contains }) => (contains ? `${path} that matches ${contains}` : path));
    return `the project has no ${names.join(' or ')}`;
  },
  async dirty({ when, state, directory }) {
    const isDirty = await state.isDirty(directory);
    return isDirty === when.dirty ? undefined : `there are ${isDirty ? '' : 'no '}uncommitted changes`;
  },
};

/** Returns why `when` does not hold at `location`, or undefined if it does. */
export async function findWhenMismatch(
  when: When,
  { loadState, search, isGuard }: WhenContext,
  location: StateLocation = {},
): Promise<string | undefined> {
  const state = await loadState();
  const { cwd = state.cwd, directory = cwd, isRemote, unknownReason } = location;
  for (const key of Object.keys(CHECKS) as (keyof When)[]) {
    if (when[key] === undefined) continue;
    try {
      if (isRemote) throw new Error('the command runs on another machine or in a container');
      if (unknownReason && key !== 'os') throw new Error(unknownReason);
      const input = { ...location, when: when as Required<When>, state, cwd, search };
      const actual = await CHECKS[key]({ ...input, directory: key === 'cwd' ? cwd : directory });
      if (actual) return `\`when.${key}\` does not hold: ${actual}`;
    } catch (error) {
      // An invalid regular expression is an error in the rule, not in the state.
      if (error instanceof SyntaxError) throw error;
      if (!isGuard) return `\`when.${key}\` could not be checked: ${toFailure(error).message}`;
    }
  }
  return undefined;
}

async function resolveBranch({ state, directory, checkout }: CheckInput): Promise<string | undefined> {
  for (let current = checkout, count = 1; current; current = current.previous, count++) {
    if (count > MAX_CHECKOUT_COUNT) throw new Error(`the line has more than ${MAX_CHECKOUT_COUNT} checkouts`);
    const { cwd, name, isAmbiguous } = current;
    if (cwd !== directory && state.getRoot(cwd) !== state.getRoot(directory)) continue;
    if (name === undefined) throw new Error('the line does not determine the branch that it checks out');
    const isPath = isAmbiguous && (await state.findPaths(cwd, name).catch(() => [])).length > 0;
    if (!isPath) return name;
  }
  return state.getBranch(directory);
}

async function matchesAnyGlob(globs: string[], text: string): Promise<boolean> {
  for (const glob of globs) {
    // A literal does not need the glob library, which is slow to load.
    if (/^[\w./-]*$/.test(glob) ? glob === text : (await compileGlob(glob)).test(text)) return true;
  }
  return false;
}
