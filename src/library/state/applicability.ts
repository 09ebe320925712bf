import { runWithTimeout } from '../../format/regex-timeout.ts';
import type { Workspace } from '../../home/paths.ts';
import { createTimedSearch } from '../../match/search-text.ts';
import { findWhenMismatch } from '../../match/when/evaluate.ts';
import type { LibraryEntry } from '../library.ts';
import { createStateLoader } from '../match-candidates.ts';
import { createLocalState } from './local-state.ts';

/**
 * Returns a function that is false for a lesson whose `when.file` or `when.os` excludes `workspace`. The other keys are
 * ignored, because the agent may be about to change the branch or the directory.
 */
export function createApplicabilityCheck(workspace: Workspace): (entry: LibraryEntry) => Promise<boolean> {
  const state = createLocalState(workspace);
  // As for a guard, state that cannot be read excludes nothing.
  const context = { search: createTimedSearch(runWithTimeout), isGuard: true };
  return async ({ item: { when }, projectLevels }) => {
    if (!when) return true;
    const loadState = createStateLoader(workspace, projectLevels, () => state);
    return !(await findWhenMismatch({ file: when.file, os: when.os }, { ...context, loadState }).catch(
      () => undefined,
    ));
  };
}
