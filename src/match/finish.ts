// Evaluates `finish` rules on calls and at the end of a turn.
import type { CallRule, FinishRule, Item } from '../format/item.ts';
import { matchCallRule } from './calls.ts';
import { type FinishStep, getFinishRuleId, toCallRules } from './finish-rule.ts';
import type { Call, TurnEnd } from './observation.ts';
import { createTimedSearch, type RegexSearch, type TimeoutRunner } from './search-text.ts';
import { ShellLine } from './shell/line.ts';
import { createExampleState } from './state.ts';
import type { TriggerResult } from './trigger-result.ts';

export async function listFinishSteps(
  items: readonly Item[],
  call: Call,
  runWithTimeout: TimeoutRunner = (search) => search(),
): Promise<FinishStep[]> {
  const steps: FinishStep[] = [];
  for (const item of items) {
    for (const rule of item.match.finish ?? []) {
      // An error must not cancel a guard's denial of the same call. Assuming an edit costs at most one reminder.
      const kinds = await listStepKinds(rule, call, createTimedSearch(runWithTimeout)).catch(() => ['edited'] as const);
      for (const kind of kinds) steps.push({ ruleId: getFinishRuleId(item, rule), kind });
    }
  }
  return steps;
}

export async function matchFinishRule(
  item: Item,
  rule: FinishRule,
  { pendingRuleIds = [], calls = [] }: TurnEnd,
  search: RegexSearch,
): Promise<TriggerResult | undefined> {
  const kinds = pendingRuleIds.includes(getFinishRuleId(item, rule)) ? ['edited'] : [];
  for (const call of calls) kinds.push(...(await listStepKinds(rule, call, search)));
  if (!kinds.includes('edited')) return undefined;
  const mismatchReason = kinds.at(-1) === 'ran' ? 'a command of `unlessRan` succeeded after the edit' : undefined;
  return { text: 'the end of the turn', mismatchReason };
}

async function listStepKinds(rule: FinishRule, call: Call, search: RegexSearch): Promise<FinishStep['kind'][]> {
  const { edited, ran } = toCallRules(rule);
  const lines = new Map<string, ShellLine>();
  const matchesAny = async (callRules: CallRule[], command = ''): Promise<boolean> => {
    const line = lines.get(command) ?? new ShellLine(command, call);
    lines.set(command, line);
    const context = { call, line, search, explaining: false, isGuard: false, loadState: createExampleState };
    for (const callRule of callRules) {
      const result = await matchCallRule(callRule, context);
      if (result && !result.mismatchReason && !result.ambiguityReason) return true;
    }
    return false;
  };
  const kinds: FinishStep['kind'][] = (await matchesAny(edited, call.command)) ? ['edited'] : [];
  if (!call.command || !(await matchesAny(ran, call.command))) return kinds;
  const { splitByExitStatus } = await import('./shell/exit-status.ts');
  for (const { source, decidesStatus } of splitByExitStatus(call.command).toReversed()) {
    if (decidesStatus && (await matchesAny(ran, source))) return [...kinds, 'ran'];
    if (kinds.length > 0 && (await matchesAny(edited, source))) break;
  }
  return kinds;
}
