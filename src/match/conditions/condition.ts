import type { CallRule, When } from '../../format/item.ts';
import type { Requirements } from '../index/requirements.ts';
import type { Call, TouchedFile } from '../observation.ts';
import type { CommandMatch } from '../shell/command-rule.ts';
import type { ShellLine } from '../shell/line.ts';
import type { WhenContext } from '../state.ts';
import type { TriggerResult } from '../trigger-result.ts';

export interface CallContext extends WhenContext {
  call: Call;
  line: ShellLine;
  /** The lesson's top-level `when`, which applies to each of its rules. */
  when?: When;
  /** If true, also look for near misses. */
  explaining: boolean;
}

export interface ConditionContext extends CallContext {
  /** A rule is evaluated once for each file of the call. */
  file: TouchedFile | undefined;
  /** The results of the rule's earlier conditions, which all matched. */
  results: readonly ConditionResult[];
}

export interface ConditionResult extends TriggerResult {
  /** The texts that `unless` regexes are tested against. */
  subjects?: string[];
  /** The simple commands that matched, for a later condition that must hold for the same command. */
  commands?: CommandMatch[];
}

/** Fixed words, and values from the lesson, which each output format quotes in its own way. */
export type Phrase = (string | { code: string })[];

/** One condition of one call rule. */
export interface Condition {
  /** Returns undefined if the call is not even a near miss. Load a large dependency here, with `import()`. */
  evaluate(context: ConditionContext): ConditionResult | undefined | Promise<ConditionResult | undefined>;
  /**
   * The index keys that a matching call must have; a near miss needs only the first element. A condition with no keys
   * returns `[]`. `extractRegexLiterals` is a parameter because hooks must not load the regex parser.
   */
  getIndexKeys(extractRegexLiterals: (pattern: string) => Requirements<string>): Requirements<number>[];
  /** The regular expressions in the value, for lint. */
  regexes: string[];
  /** How `unless` is read beside this condition: as arguments, or as regexes over `subjects`. */
  exceptionSyntax?: 'arguments' | 'regex';
  /** Returns true if most ordinary work matches. Lint tests `regexes` separately. */
  isBroad(): boolean;
  /** Completes "The agent …". */
  description: Phrase;
  /** Returns true only if this condition holds for every call that `other` matches. */
  covers(other: CallRule): boolean;
}
