// Evaluates the triggers of the candidates that the trigger index returned.
import { formatQualifiedId } from '../format/ids.ts';
import { extractBody } from '../format/markdown.ts';
import { createBudgetedTimeout } from '../format/regex-timeout.ts';
import type { Workspace } from '../home/paths.ts';
import { listProjectNames } from '../home/project-names.ts';
import { listProjects } from '../home/projects.ts';
import type { TriggerIndex } from '../match/index/read.ts';
import { type MatchInput as Candidate, type MatchOptions, type MatchResult, matchEntries } from '../match/match.ts';
import type { Observation } from '../match/observation.ts';
import type { Injectable } from '../match/select.ts';
import type { StateLoader, StateProvider } from '../match/state.ts';
import { Library, type LibraryEntry } from './library.ts';
import { VIEW_RECORD } from './trigger-index.ts';
import type { View } from './view.ts';

export function getMatchOptions(workspace: Workspace): Required<MatchOptions> {
  let state: Promise<StateProvider> | undefined;
  const loadState = (): Promise<StateProvider> => {
    state ??= import('./state/local-state.ts').then(({ createLocalState }) => createLocalState(workspace));
    return state;
  };
  return { project: listProjectNames(workspace), runWithTimeout: createBudgetedTimeout(), loadState };
}

/** Returns the loader for an item of the projects at `levels`. `loadState` is the loader for the user's items. */
export function createStateLoader(workspace: Workspace, levels: number[], loadState: StateLoader): StateLoader {
  if (levels.length === 0) return loadState;
  const projects = listProjects(workspace).filter((_, level) => levels.includes(level));
  return async () => (await import('./state/project-state.ts')).createProjectState(await loadState(), projects);
}

/** Calls `callback` with the entries at `positions` in `index`, except those that are shadowed or not installed. */
export function withCandidates<T>(
  workspace: Workspace,
  index: TriggerIndex,
  positions: number[],
  callback: (candidates: Candidate<LibraryEntry>[], options: MatchOptions) => Promise<T>,
): Promise<T> {
  const view = index.record<View>(VIEW_RECORD);
  const counts = view.sources.flatMap(({ buckets }) => buckets.map(({ count }) => count));
  return Library.open(workspace, view, (library) => {
    const getEntryAt = (position: number, segment = 0): LibraryEntry => {
      const count = counts[segment] ?? Infinity;
      return position < count ? library.getEntry(segment, position) : getEntryAt(position - count, segment + 1);
    };
    const entries = positions.map((position) => getEntryAt(position)).filter(({ shadowed, path }) => !shadowed && path);
    const options = getMatchOptions(workspace);
    const candidates = entries.map((entry) => ({
      item: entry.item,
      data: entry,
      loadState: createStateLoader(workspace, entry.projectLevels, options.loadState),
    }));
    return callback(candidates, options);
  });
}

export function matchCandidates(
  workspace: Workspace,
  index: TriggerIndex,
  positions: number[],
  observations: Observation[],
): Promise<MatchResult<Injectable>> {
  return withCandidates(workspace, index, positions, async (candidates, options) => {
    const ordered = candidates.toSorted((a, b) => getEvaluationRank(a.data) - getEvaluationRank(b.data));
    const { matches, problems, finishSteps } = await matchEntries(ordered, observations, options);
    return { matches: matches.map(attachText), problems: problems.map(attachText), finishSteps };
  });
}

/** The user's guards go first and advice last, so that slow patterns of a later rank cannot exhaust their time budget. */
function getEvaluationRank({ item, origin }: LibraryEntry): number {
  return item.action === 'advise' ? 2 : Number(origin.home === 'project');
}

export const attachText = <T extends Candidate<LibraryEntry>>(hit: T): Omit<T, 'data'> & { data: Injectable } => ({
  ...hit,
  data: toInjectable(hit),
});

export function toInjectable({ item, data }: Candidate<LibraryEntry>): Injectable {
  const body = item.type === 'skill' ? '' : extractBody(data.readMarkdown());
  const source = formatQualifiedId({ source: data.source, id: item.id });
  return { key: getEntryKey(data), source, path: data.path ?? '', body, registryHash: data.origin.registryHash };
}

/** Returns the item's key in session logs, which `lessons show` also accepts. */
export function getEntryKey({ item, source }: LibraryEntry): string {
  return `${item.type === 'skill' ? 'skill:' : ''}${formatQualifiedId({ source, id: item.id })}`;
}
