import type { Triggers } from '../item.ts';

/** The triggers that correspond to another tool's rule. */
export interface Conversion {
  match: Triggers;
  /** Each way in which `match` differs from the original rule. */
  losses: string[];
}

/** The original rule has no equivalent, so it does not fire. `message` is the cause. */
export class UnconvertibleRuleError extends Error {}
