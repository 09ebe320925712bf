import { tmpdir } from 'node:os';
import { LessonsError } from '../format/errors.ts';
import type { Action, ItemType } from '../format/item.ts';
import { getProjectHome, resolveWorkspace, type Workspace, type WorkspaceOptions } from '../home/paths.ts';
import { readSettings } from '../home/settings.ts';
import { isTrusted } from '../home/trust.ts';
import type { LibraryEntry } from '../library/library.ts';
import { describeUnmetLock, isLockUnmet } from '../library/lock-status.ts';
import { toInjectable, withCandidates } from '../library/match-candidates.ts';
import { LOCKS_RECORD, withTriggerIndex } from '../library/trigger-index.ts';
import type { LockStatus } from '../library/view.ts';
import { toObservations } from '../match/examples.ts';
import { explainSelection } from '../match/explain-selection.ts';
import type { TriggerIndex } from '../match/index/read.ts';
import { explainEntries, type Match, type RecallForm, type TriggerHit } from '../match/match.ts';
import type { Observation } from '../match/observation.ts';

export interface MatchQuery extends WorkspaceOptions {
  command?: string;
  prompt?: string;
  path?: string;
  /** The text being written. */
  content?: string;
  /** The output of a failed call. */
  error?: string;
  /** For `finish` rules: a file that was edited in the turn, and a command that succeeded after the edit. */
  edited?: string;
  ran?: string;
}

export interface Finding {
  id: string;
  type: ItemType;
  source: string;
  title: string;
  path: string | null;
  priority: number;
  /** The key under `match`, `name` for a skill, or `recall` for a lesson that was found by its text. */
  trigger: string;
  rule: string;
}

export interface Matched {
  /** Denials first, then by priority. If `injected` is false, `omissionReason` says why the hook omits the lesson. */
  matches: (Finding & {
    action: Action;
    form?: RecallForm;
    text: string;
    reason?: string;
    injected: boolean;
    omissionReason?: string;
  })[];
  nearMisses: (Finding & { reason: string })[];
  /** Patterns that timed out or are invalid. */
  problems: (Finding & { reason: string })[];
  /** One message for each project lock whose items are not all installed, and so were not matched. */
  warnings: string[];
}

/** Returns the matches and near misses for `query` in a new conversation. Writes no session log. */
export async function matchLessons(query: MatchQuery): Promise<Matched> {
  const { command, prompt, path, content, error, edited, ran } = query;
  const example = { command, prompt, path, content, error, edited, ran };
  if (Object.values(example).every((value) => value === undefined)) {
    throw new LessonsError('usage', 'There is nothing to match', {
      hint: 'Give --command, --prompt, --path, --content, --error or --edited.',
    });
  }
  const workspace = resolveWorkspace(query);
  const settings = readSettings(workspace);
  const observations = toObservations(example, {
    cwd: workspace.cwd,
    root: workspace.project?.root,
    home: workspace.user.root,
    temp: tmpdir(),
  });
  const explain = () =>
    withTriggerIndex(workspace, 'checked', (index) =>
      withCandidates(
        workspace,
        index,
        index.candidates(observations, { nearly: true }),
        async (candidates, options) => {
          const explanation = await explainEntries(candidates, observations, options);
          if (error !== undefined)
            explanation.matches.push(...(await listRecalled(workspace, index, observations, explanation.matches)));
          return {
            ...explainSelection(explanation, settings, toInjectable),
            locks: index.record<LockStatus[]>(LOCKS_RECORD),
          };
        },
      ),
    );
  let explanation = await explain();
  if (settings.enabled && (await installLocksOffline(workspace, explanation.locks))) explanation = await explain();
  const { matches, nearMisses, problems, locks } = explanation;
  return {
    warnings: locks
      .filter(isLockUnmet)
      .map(describeUnmetLock)
      .map(({ message, remedy }) => `${message} ${remedy}`),
    matches: matches.map((match) => {
      const { action, form, text, reason, omissionReason } = match;
      return { ...toFinding(match), action, form, text, reason, injected: !omissionReason, omissionReason };
    }),
    nearMisses: nearMisses.map((nearMiss) => ({ ...toFinding(nearMiss), reason: nearMiss.reason })),
    problems: problems.map((problem) => ({ ...toFinding(problem), reason: problem.reason })),
  };
}

/** Returns the lesson that the hook recalls for the failure in `observations`, unless it is among `matches`. */
async function listRecalled(
  workspace: Workspace,
  index: TriggerIndex,
  observations: Observation[],
  matches: Match<LibraryEntry>[],
): Promise<Match<LibraryEntry>[]> {
  const { recallForFailure } = await import('../library/recall-failure.ts');
  const recalled = await recallForFailure(workspace, index, observations, matches, (match) => {
    const markdown = match.data.readMarkdown();
    return { ...match, data: { ...match.data, readMarkdown: () => markdown } };
  });
  return recalled.filter(({ data }) => !matches.some((match) => match.data.path === data.path));
}

/** Installs the locks of trusted projects from this machine's downloads, as a hook does first. Returns true if it tried. */
async function installLocksOffline({ user }: Workspace, locks: LockStatus[]): Promise<boolean> {
  const outdatedLocks = locks.filter(({ root, needsSync }) => needsSync && isTrusted(getProjectHome(user, root)));
  for (const { root } of outdatedLocks) {
    const { syncRegistries } = await import('./sync.ts');
    // After a failure, as in a read-only sandbox, the lock is still unmet and the caller reports it.
    await syncRegistries({ cwd: root, userFolder: user.root, project: true, unattended: true, offline: true }).catch(
      () => {},
    );
  }
  return outdatedLocks.length > 0;
}

function toFinding({ item, data, trigger, rule }: TriggerHit<LibraryEntry>): Finding {
  const { id, type, title, priority } = item;
  return { id, type, source: data.source, title, path: data.path, priority, trigger, rule };
}
