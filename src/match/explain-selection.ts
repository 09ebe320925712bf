// What `lessons match` and the catalogue report: the hook's selection, with a reason for each lesson that it omits.
import { type Explanation, type Match, type MatchInput, toNearMiss } from './match.ts';
import { getExclusionReason, type Injectable, rankMatches, type SelectionSettings, selectLessons } from './select.ts';

export interface SelectionExplanation<Data> extends Explanation<Data> {
  /** Denials first, then in order of selection. `omissionReason` is set if the agent would not see the lesson. */
  matches: (Match<Data> & { omissionReason?: string })[];
}

const ACTION_RANK = { advise: 0, pause: 1, ask: 2, block: 3 };

/** Runs `selectLessons` with an empty history, for a host that can ask. A match that `settings` exclude becomes a near miss. */
export function explainSelection<Data>(
  { matches, nearMisses, problems }: Explanation<Data>,
  settings: SelectionSettings,
  toInjectable: (input: MatchInput<Data>) => Injectable,
): SelectionExplanation<Data> {
  const candidates = rankMatches(matches.map((match) => ({ ...match, data: toInjectable(match), match })));
  const { denial, shown } = selectLessons(
    candidates.filter(({ trigger }) => trigger !== 'finish'),
    { shown: [], spentPauses: [], canAsk: true },
    settings,
  );
  const limit = shown.length >= settings.maxLessonsPerInjection ? 'maxLessonsPerInjection' : 'maxLessonsPerSession';
  const getOmissionReason = ({ action }: Match<Data>): string => {
    const isPartOfDenial = action === denial || (action === 'pause' && denial === 'ask');
    if (denial) return isPartOfDenial ? 'the denial has reached its size limit' : 'another lesson denies the call';
    return `it exceeds \`${shown.length >= settings[limit] ? limit : 'injectionBudgetBytes'}\``;
  };
  const result: SelectionExplanation<Data> = { matches: [], nearMisses: [], problems };
  for (const { match, data } of candidates.sort((a, b) => ACTION_RANK[b.action] - ACTION_RANK[a.action])) {
    const reason = getExclusionReason(match, settings);
    if (reason) result.nearMisses.push(toNearMiss(match, reason));
    else if (match.trigger === 'finish' || shown.some(({ key }) => key === data.key)) result.matches.push(match);
    else result.matches.push({ ...match, omissionReason: getOmissionReason(match) });
  }
  return { ...result, nearMisses: [...result.nearMisses, ...nearMisses] };
}
