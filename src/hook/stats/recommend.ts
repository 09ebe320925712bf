// What a maintainer should do about a lesson. docs/stats.md lists the thresholds.
import type { Item } from '../../format/item.ts';
import { quoteShellArgument } from '../../format/shell-quote.ts';
import type { Tally } from './tally.ts';

export interface Recommendation {
  kind: 'narrow' | 'raise' | 'add-trigger' | 'archive' | 'review';
  /** Null for `review`, which is about no lesson. */
  id: string | null;
  /** What was observed, and what to do. */
  message: string;
  command: string;
}

const MIN_OBSERVATIONS = 5;
const MIN_CANDIDATE_CONVERSATIONS = 3;

/** `tally.id` is the item's key, which every command accepts. */
export function recommendChange(item: Item, tally: Tally): Recommendation | undefined {
  const { id, advised = 0, recalled = 0, followed = 0, overridden = 0, recurred = 0 } = tally;
  const command = `lessons edit ${quoteShellArgument(id)}`;
  if (item.type !== 'lesson' || item.status !== 'active') return undefined;
  if (item.action === 'pause' && followed + overridden >= MIN_OBSERVATIONS && overridden > followed)
    return {
      kind: 'narrow',
      id,
      message: `Overridden after ${overridden} of ${followed + overridden} pauses. Narrow its trigger.`,
      command,
    };
  if (recalled >= MIN_OBSERVATIONS && recalled > advised / 2)
    return {
      kind: 'add-trigger',
      id,
      message: `Found by recall ${recalled} times. Give it a trigger for that error.`,
      command,
    };
  if (item.action !== 'advise' || recurred < MIN_OBSERVATIONS || recurred <= advised / 2) return undefined;
  const observation = `The mistake recurred after ${recurred} of ${advised} injections.`;
  // Only a call rule can pause.
  return item.match.calls?.length
    ? { kind: 'raise', id, message: `${observation} Raise it to pause.`, command: `${command} --action pause` }
    : { kind: 'raise', id, message: `${observation} Add a call rule, and raise it to pause.`, command };
}

/** `lessons archive` affects one machine, so a team changes the lesson's status in the registry. */
export function recommendArchive(id: string, days: number, isTeam: boolean): Recommendation {
  const name = quoteShellArgument(id);
  const command = isTeam ? `lessons edit ${name} --status archived` : `lessons archive ${name}`;
  return { kind: 'archive', id, message: `Has not fired in ${days} days. Archive it.`, command };
}

/** `conversationCounts` has, for each pending candidate, the number of conversations in which it occurred. */
export function recommendReview(conversationCounts: number[]): Recommendation[] {
  const count = conversationCounts.filter((conversations) => conversations >= MIN_CANDIDATE_CONVERSATIONS).length;
  const message = `Failures with no lesson that recurred in ${MIN_CANDIDATE_CONVERSATIONS} or more conversations: ${count}. Review the candidates.`;
  return count > 0 ? [{ kind: 'review', id: null, message, command: 'lessons review' }] : [];
}
