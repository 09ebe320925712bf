// Evaluates triggers on observations. `explainEntries` also reports near misses. Hooks prefilter with index/read.ts.
import { toFailure } from '../format/errors.ts';
import type { Action, Item } from '../format/item.ts';
import { createMatchContext, listTriggerChecks, type MatchContext, type Trigger } from './checks.ts';
import type { FinishStep } from './finish-rule.ts';
import type { Observation } from './observation.ts';
import { isInScope } from './scope.ts';
import type { TimeoutRunner } from './search-text.ts';
import type { StateLoader } from './state.ts';
import { UNPARSED } from './trigger-result.ts';

/** An item, and caller-defined `data` that is returned with each result. */
export interface MatchInput<Data> {
  item: Item;
  data: Data;
  /** Replaces `MatchOptions.loadState` for this item. */
  loadState?: StateLoader;
}

export interface MatchOptions {
  /** The project's name or names, for `scope`. Outside a project, scoped lessons do not fire. */
  project?: string | readonly string[];
  /** If omitted, regexes run with no timeout. */
  runWithTimeout?: TimeoutRunner;
  /** Called only when the rest of a rule with `when` matches. If omitted, no state can be read. */
  loadState?: StateLoader;
}

export interface TriggerHit<Data> extends MatchInput<Data> {
  trigger: Trigger;
  /** The keyword, pattern or rule, as written. */
  rule: string;
  on: Observation['kind'];
}

/** `full` is a lesson's text. `pointer` is one line with its title and path. */
export type RecallForm = 'full' | 'pointer';

export interface Match<Data> extends TriggerHit<Data> {
  /** The action for this observation, which may be weaker than `item.action`. */
  action: Action;
  /** The matched text. */
  text: string;
  /** Why `action` is weaker than `item.action`. */
  reason?: string;
  /** Set if a guard could not be evaluated: on this `call` only, or on any call because its `rule` is invalid. */
  unevaluated?: 'call' | 'rule';
  /** Set if `trigger` is `recall`. */
  form?: RecallForm;
}

export interface NearMiss<Data> extends TriggerHit<Data> {
  text: string;
  reason: string;
}

/** A pattern that timed out or is invalid. In a guard's call rule it also yields a match that pauses. */
export interface TriggerError<Data> extends TriggerHit<Data> {
  reason: string;
}

export interface MatchResult<Data> {
  /** At most one for each entry, in the order of the entries. */
  matches: Match<Data>[];
  problems: TriggerError<Data>[];
  /** What the call means for the `finish` rules of the entries. Omitted if nothing. */
  finishSteps?: FinishStep[];
}

export interface Explanation<Data> extends MatchResult<Data> {
  nearMisses: NearMiss<Data>[];
}

const EXCERPT_LENGTH = 200;

export async function matchEntries<Data>(
  entries: readonly MatchInput<Data>[],
  observations: readonly Observation[],
  options: MatchOptions = {},
): Promise<MatchResult<Data>> {
  const applicable = entries.filter(({ item }) => !getInapplicableReason(item, options));
  const { matches, problems } = await evaluateEntries(applicable, observations, options, false);
  const finishItems = applicable.map(({ item }) => item).filter(({ match }) => match.finish);
  const call = observations.find((observation) => observation.kind === 'call');
  if (!call || finishItems.length === 0) return { matches, problems };
  const finishSteps = await (await import('./finish.ts')).listFinishSteps(finishItems, call, options.runWithTimeout);
  return { matches, problems, ...(finishSteps.length > 0 && { finishSteps }) };
}

export function explainEntries<Data>(
  entries: readonly MatchInput<Data>[],
  observations: readonly Observation[],
  options: MatchOptions = {},
): Promise<Explanation<Data>> {
  return evaluateEntries(entries, observations, options, true);
}

export function toNearMiss<Data>({ item, data, trigger, rule, on, text }: Match<Data>, reason: string): NearMiss<Data> {
  return { item, data, trigger, rule, on, text, reason };
}

function getInapplicableReason({ status, scope }: Item, { project }: MatchOptions): string | undefined {
  if (status !== 'active') return `its status is ${status}`;
  return isInScope({ scope }, project) ? undefined : `its scope is ${scope.join(', ')}`;
}

async function evaluateEntries<Data>(
  entries: readonly MatchInput<Data>[],
  observations: readonly Observation[],
  options: MatchOptions,
  explaining: boolean,
): Promise<Explanation<Data>> {
  const { runWithTimeout = (search) => search() } = options;
  const contexts = observations.map((observation) => createMatchContext(observation, options.loadState));
  const result: Explanation<Data> = { matches: [], nearMisses: [], problems: [] };
  for (const entry of entries) {
    const { match, nearMisses, problems } = await evaluateEntry(entry, contexts, runWithTimeout, explaining);
    const reason = getInapplicableReason(entry.item, options);
    if (!match) result.nearMisses.push(...nearMisses);
    else if (!reason) result.matches.push(match);
    else result.nearMisses.push(toNearMiss(match, reason));
    result.problems.push(...problems);
  }
  return result;
}

async function evaluateEntry<Data>(
  entry: MatchInput<Data>,
  contexts: MatchContext[],
  runWithTimeout: TimeoutRunner,
  explaining: boolean,
): Promise<Omit<Explanation<Data>, 'matches'> & { match?: Match<Data> }> {
  const nearMisses: NearMiss<Data>[] = [];
  const problems: TriggerError<Data>[] = [];
  let match: Match<Data> | undefined;
  let fallbackPause: Match<Data> | undefined;
  for (const sharedContext of contexts) {
    const context = entry.loadState ? { ...sharedContext, loadState: entry.loadState } : sharedContext;
    for (const [trigger, rule, evaluate] of listTriggerChecks(entry.item, context, runWithTimeout, explaining)) {
      const maxAction = trigger === 'calls' ? entry.item.action : 'advise';
      // After a match, only a denial or an `always` trigger, which has a separate budget, can change the outcome.
      if (match && (match.action !== 'advise' || (maxAction === 'advise' && trigger !== 'always'))) continue;
      const createHit = (): TriggerHit<Data> => ({ ...entry, trigger, rule, on: context.observation.kind });
      try {
        const result = await evaluate();
        if (!result) continue;
        const text = result.text.slice(0, EXCERPT_LENGTH);
        if (result.mismatchReason) nearMisses.push({ ...createHit(), text, reason: result.mismatchReason });
        else if (result.ambiguityReason === UNPARSED && maxAction !== 'advise')
          fallbackPause ??= { ...createHit(), text, action: 'pause', reason: UNPARSED, unevaluated: 'call' };
        else if (result.ambiguityReason && maxAction !== 'advise')
          match = { ...createHit(), text, action: 'advise', reason: result.ambiguityReason };
        else match = { ...createHit(), text, action: maxAction };
      } catch (error) {
        const reason = toFailure(error).message;
        const unevaluated = error instanceof SyntaxError ? 'rule' : 'call';
        problems.push({ ...createHit(), reason });
        if (maxAction !== 'advise')
          fallbackPause ??= { ...createHit(), text: '', action: 'pause', reason, unevaluated };
      }
    }
  }
  const isDenied = match !== undefined && match.action !== 'advise';
  return { match: isDenied ? match : (fallbackPause ?? match), nearMisses, problems };
}
