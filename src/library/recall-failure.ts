// Automatic recall, for the hook and `match`.
import type { Workspace } from '../home/paths.ts';
import { readValidSettings } from '../home/settings.ts';
import type { TriggerIndex } from '../match/index/read.ts';
import { type Match, type MatchInput, matchEntries } from '../match/match.ts';
import { extractProse, type Observation } from '../match/observation.ts';
import { createTimedSearch } from '../match/search-text.ts';
import { getExclusionReason } from '../match/select.ts';
import { Library, type LibraryEntry } from './library.ts';
import { createStateLoader, getMatchOptions } from './match-candidates.ts';
import { VIEW_RECORD } from './trigger-index.ts';
import type { View } from './view.ts';

const RECALL_MATCH = { trigger: 'recall', rule: '', on: 'failure', action: 'advise', text: '' } as const;

/**
 * Returns the lesson to recall for the first failure in `observations`, converted by `convert` while the library is open.
 * Returns none if one of `matches` has a trigger that fires on a failure's text.
 */
export async function recallForFailure<T>(
  workspace: Workspace,
  index: TriggerIndex,
  observations: Observation[],
  matches: readonly Match<unknown>[],
  convert: (match: Match<LibraryEntry>) => T,
): Promise<T[]> {
  const failures = observations.filter((observation) => observation.kind === 'failure');
  const [failure] = failures;
  const settings = readValidSettings(workspace);
  if (!failure || !settings.autoRecall || !settings.enabled || !settings.autoInclude) return [];
  const isAllowed = ({ item }: MatchInput<unknown>): boolean =>
    !getExclusionReason({ ...RECALL_MATCH, item, data: null }, settings);
  const options = getMatchOptions(workspace);
  // A match names only the first observation that fired, which may be the command.
  if ((await matchEntries(matches.filter(isAllowed), failures, options)).matches.length > 0) return [];
  const { findLessonsForFailure } = await import('./search-failure.ts');
  const view = index.record<View>(VIEW_RECORD);
  return Library.open(workspace, view, async (library) => {
    const segments = import.meta.runtimeId
      ? (await import('./runtime-segments.ts')).openRuntimeSegments(workspace, view)
      : library.openSegments();
    // An `always` lesson is in the agent's context already.
    const isEligible = ({ item }: LibraryEntry): boolean => !item.match.always && isAllowed({ item, data: null });
    const query = { output: extractProse(failure), command: failure.command };
    for (const { lesson, score, form } of findLessonsForFailure(library, segments, query, isEligible)) {
      const { item, projectLevels } = lesson;
      if (item.when) {
        const { findWhenMismatch } = await import('../match/when/evaluate.ts');
        const loadState = createStateLoader(workspace, projectLevels, options.loadState);
        const context = { loadState, search: createTimedSearch(options.runWithTimeout), isGuard: false };
        if (await findWhenMismatch(item.when, context).catch(String)) continue;
      }
      const rule = `${form}, score ${score.toFixed(1)}`;
      const [text = ''] = (await import('../format/error-lines.ts')).extractErrorLines(query.output, 1);
      return [convert({ ...RECALL_MATCH, item, data: lesson, rule, text, form })];
    }
    return [];
  });
}
