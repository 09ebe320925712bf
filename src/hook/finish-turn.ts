// Applies `finish` rules when the main agent ends its turn. The edits of its subagents count as its own.
import { readValidSettings } from '../home/settings.ts';
import { matchCandidates } from '../library/match-candidates.ts';
import { withTriggerIndex } from '../library/trigger-index.ts';
import { stripFrames, type UnfinishedOccasion } from '../match/frame.ts';
import type { TurnEnd } from '../match/observation.ts';
import { type Selection, selectUnfinished } from '../match/select.ts';
import { describeFirings } from './describe-firings.ts';
import { HOOK_ID } from './duplicate-hooks.ts';
import type { HookResponse } from './event.ts';
import { listPendingRuleIds } from './finish-log.ts';
import type { HookContext } from './select-response.ts';
import type { SessionLogRecord } from './session-log.ts';

/** `records` are those of all agents. Each `ended` or `returned` record closes the steps before it. */
export async function respondToTurnEnd(context: HookContext, records: SessionLogRecord[]): Promise<HookResponse> {
  const { hookEvent, log } = context;
  const boundary = records.findLastIndex(({ event }) => event === 'ended' || event === 'returned');
  const previous = records[boundary];
  // Another installation's hook has answered this event, and also closes the turn.
  if (previous?.event === 'returned' && !previous.isDeferred && previous.hook !== HOOK_ID) return {};
  const hasReturned = previous?.event === 'returned' && !previous.isDeferred && hookEvent.isContinuation !== false;
  const turnRecords = records.slice(boundary + 1);
  if (!hasReturned && !turnRecords.some(({ event }) => event === 'steps')) return {};
  const pendingRuleIds = hasReturned ? [] : listPendingRuleIds(turnRecords);
  const { text, shown } = await selectPending(context, pendingRuleIds, 'unfinished');
  if (text && hookEvent.canContinue) {
    log.append({ event: 'returned', shown: describeFirings(shown, text) });
    // An unrecorded continuation could repeat without end.
    return log.failure ? {} : { continuation: text };
  }
  log.append({ event: 'ended', ...(text && { pendingRuleIds }) });
  return text ? { notice: 'lessons: A `finish` rule was not met. The agent is told with your next prompt.' } : {};
}

/** Handles a prompt after the turn that `boundary` closed. Returns the lessons that could not be delivered at its end. */
export async function startTurn(context: HookContext, boundary: SessionLogRecord): Promise<string | undefined> {
  const { hookEvent, log } = context;
  // Some hosts report a continuation as a prompt. Any other prompt means that the user interrupted the continuation.
  const isContinuation = hookEvent.observations.some(
    (observation) => 'text' in observation && stripFrames(observation.text) !== observation.text,
  );
  if (boundary.event === 'returned' && !boundary.isDeferred && !isContinuation) log.append({ event: 'ended' });
  if (boundary.event !== 'ended' || !boundary.pendingRuleIds) return undefined;
  const { text, shown } = await selectPending(context, boundary.pendingRuleIds, 'unfinishedEarlier');
  log.append({ event: 'returned', shown: describeFirings(shown, text), isDeferred: true });
  return text;
}

async function selectPending(
  { workspace }: HookContext,
  pendingRuleIds: number[],
  occasion: UnfinishedOccasion,
): Promise<Pick<Selection, 'text' | 'shown'>> {
  if (pendingRuleIds.length === 0) return { text: '', shown: [] };
  const observations: TurnEnd[] = [{ kind: 'end', pendingRuleIds }];
  const { matches } = await withTriggerIndex(workspace, 'checked', (index) =>
    matchCandidates(workspace, index, index.candidates(observations), observations),
  );
  return selectUnfinished(matches, readValidSettings(workspace), occasion);
}
