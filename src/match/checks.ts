// Lists the triggers of an item that apply to an observation, each with a function that evaluates it.
import type { Item, Triggers } from '../format/item.ts';
import { matchCallRule } from './calls.ts';
import { extractProse, type Observation } from './observation.ts';
import { matchKeyword, matchSkillName, splitSkillName } from './phrases.ts';
import { compileLessonRegex, createTimedSearch, createWindowedSearch, type TimeoutRunner } from './search-text.ts';
import { ShellLine } from './shell/line.ts';
import { createExampleState, type StateLoader } from './state.ts';
import { listCallTools, normalizeToolName } from './tools.ts';
import type { TriggerResult } from './trigger-result.ts';

/** The key under `match`, `name` for a skill, or `recall` for a lesson that was found by its text. */
export type Trigger = keyof Triggers | 'name' | 'recall';

/** An observation, and the derived values that all items share. */
export interface MatchContext {
  observation: Observation;
  prose: string;
  lowercaseProse: string;
  line: ShellLine;
  loadState: StateLoader;
}

type TriggerCheck = [
  trigger: Trigger,
  rule: string,
  run: () => TriggerResult | undefined | Promise<TriggerResult | undefined>,
];

export function createMatchContext(
  observation: Observation,
  loadState: StateLoader = createExampleState,
): MatchContext {
  const prose = extractProse(observation);
  const line = observation.kind === 'call' ? new ShellLine(observation.command ?? '', observation) : new ShellLine('');
  return { observation, prose, lowercaseProse: prose.toLowerCase(), line, loadState };
}

export function* listTriggerChecks(
  item: Item,
  context: MatchContext,
  runWithTimeout: TimeoutRunner,
  explaining: boolean,
): Generator<TriggerCheck> {
  const { when } = item;
  for (const [trigger, rule, run] of listUnconditionalChecks(item, context, runWithTimeout, explaining)) {
    // A call rule evaluates `when` itself, in the directory of the command that matched.
    if (!when || trigger === 'calls') {
      yield [trigger, rule, run];
      continue;
    }
    const runWithState = async (): Promise<TriggerResult | undefined> => {
      const result = await run();
      if (!result || result.mismatchReason) return result;
      const { findWhenMismatch } = await import('./when/evaluate.ts');
      const isGuard = trigger === 'finish' && item.action !== 'advise';
      const whenContext = { loadState: context.loadState, search: createTimedSearch(runWithTimeout), isGuard };
      return { ...result, mismatchReason: await findWhenMismatch(when, whenContext) };
    };
    yield [trigger, rule, runWithState];
  }
}

function* listUnconditionalChecks(
  item: Item,
  { observation, prose, lowercaseProse, line, loadState }: MatchContext,
  runWithTimeout: TimeoutRunner,
  explaining: boolean,
): Generator<TriggerCheck> {
  const { calls = [], finish = [], tools = [], errors = [], keywords = [], patterns = [], always } = item.match;
  const search = createTimedSearch(runWithTimeout);
  const findPattern = (pattern: string, ignoreCase: boolean): TriggerResult | undefined => {
    const text = search(compileLessonRegex(pattern, ignoreCase), prose);
    return text === undefined ? undefined : { text };
  };
  if (observation.kind === 'start' && always) yield ['always', 'true', () => ({ text: '' })];
  if (observation.kind === 'end') {
    for (const rule of finish) {
      const run = async (): Promise<TriggerResult | undefined> =>
        (await import('./finish.ts')).matchFinishRule(item, rule, observation, search);
      yield ['finish', JSON.stringify(rule), run];
    }
  }
  if (observation.kind === 'call') {
    const context = {
      call: observation,
      line,
      explaining,
      loadState,
      when: item.when,
      isGuard: item.action !== 'advise',
      search: item.action === 'advise' ? search : createWindowedSearch(runWithTimeout),
    };
    for (const rule of calls) yield ['calls', JSON.stringify(rule), () => matchCallRule(rule, context)];
    for (const tool of tools) {
      if (listCallTools(observation).includes(normalizeToolName(tool)))
        yield ['tools', tool, () => ({ text: observation.tool })];
    }
  }
  if (!prose) return;
  if (observation.kind === 'prompt' && item.type === 'skill') {
    yield ['name', item.name ?? item.id, () => matchSkillName(splitSkillName(item), lowercaseProse)];
  }
  if (observation.kind === 'failure')
    for (const error of errors) yield ['errors', error, () => findPattern(error, false)];
  for (const keyword of keywords) yield ['keywords', keyword, () => matchKeyword(keyword, lowercaseProse, search)];
  for (const pattern of patterns) yield ['patterns', pattern, () => findPattern(pattern, true)];
}
