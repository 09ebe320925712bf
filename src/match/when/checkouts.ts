// In `git switch -c fix && git commit`, the commit is not on the branch that HEAD names before the line runs.
import { formatPath, UNKNOWN } from '../paths.ts';
import { getFlagField } from '../shell/expansion.ts';
import type { SimpleCommand } from '../shell/parse.ts';

export interface Checkout {
  cwd: string;
  /** Undefined if the line does not determine it. */
  name?: string;
  /** True if `name` may be a path instead of a branch. */
  isAmbiguous: boolean;
  /** The preceding checkout of the line. */
  previous?: Checkout;
}

const CREATE_FLAGS = ['-b', '-B', '-c', '-C', '--orphan', '--create', '--force-create'];
/** With one of these, HEAD does not move. */
const NO_SWITCH_FLAGS = ['--', '-p', '--patch', '-h', '--help', '--ours', '--theirs'];
const checkoutsByLine = new WeakMap<SimpleCommand[], Map<SimpleCommand | undefined, Checkout | undefined>>();

/** Returns the last checkout among the `commands` that precede `command`, or among all if it is undefined. */
export function getLastCheckout(command: SimpleCommand | undefined, commands: SimpleCommand[]): Checkout | undefined {
  let checkouts = checkoutsByLine.get(commands);
  if (!checkouts) {
    checkouts = new Map();
    let previous: Checkout | undefined;
    for (const current of commands) {
      checkouts.set(current, previous);
      const checkout = readCheckout(current);
      if (checkout) previous = Object.assign(checkout, { previous });
    }
    checkoutsByLine.set(commands, checkouts.set(undefined, previous));
  }
  return checkouts.get(command);
}

function readCheckout(command: SimpleCommand): Checkout | undefined {
  const { program, positionals, expansions, ambiguityReason, cwd } = command;
  const [subcommand, target, ...paths] = positionals;
  if (program !== 'git' || ambiguityReason || cwd.includes(UNKNOWN)) return undefined;
  if (subcommand?.text !== 'checkout' && subcommand?.text !== 'switch') return undefined;
  const flags = command.flags.filter(({ index }) => index > subcommand.index);
  if (flags.some(({ name }) => NO_SWITCH_FLAGS.includes(name))) return undefined;
  const createFlag = flags.find(({ name }) => CREATE_FLAGS.includes(name));
  // A new branch is compared by the known parts of its name: `fix/$ID` matches `fix/*`, and not `main`.
  if (createFlag) return { cwd, name: formatPath(getFlagField(command, createFlag)), isAmbiguous: false };
  if (!target || paths.length > 0 || ['.', '@', 'HEAD'].includes(target.text)) return undefined;
  const [name = UNKNOWN, ...otherNames] = expansions[target.index]?.fields ?? [];
  const isKnown = otherNames.length === 0 && !name.includes(UNKNOWN) && !/^(?:-$|@\{)/.test(name);
  return { cwd, name: isKnown ? name : undefined, isAmbiguous: subcommand.text === 'checkout' };
}
