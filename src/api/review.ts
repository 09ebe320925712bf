import { suggestSummary } from '../capture/add/suggestions.ts';
import type { LessonInput } from '../capture/lesson-input.ts';
import { type AcceptedLesson, type AcceptOptions, saveCandidate } from '../capture/review/accept.ts';
import { withCandidatesLock } from '../capture/review/candidate-store.ts';
import {
  type BrokenCandidate,
  type Candidate,
  findCandidate,
  listPendingCandidates,
  moveCandidate,
} from '../capture/review/candidates.ts';
import { isRunByAgent } from '../home/agent.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { assertEnabled } from '../home/settings.ts';
import { runAutoPromote } from './promote.ts';

export type { AcceptOptions };

export interface CandidateListing
  extends LessonInput,
    Pick<Candidate, 'id' | 'tier' | 'projects' | 'context' | 'source' | 'target'> {
  summary: string;
  /** The number of conversations in which the candidate occurred. */
  conversations: number;
}

export interface ListCandidatesOptions extends WorkspaceOptions {
  /** Called for each candidate's file that could not be read. */
  onProblem?: (problem: BrokenCandidate) => void;
}

/** Lists the pending candidates, most frequent first. */
export async function listCandidates(options: ListCandidatesOptions = {}): Promise<CandidateListing[]> {
  const candidates = listPendingCandidates(resolveWorkspace(options).user, options.onProblem);
  return candidates.map(({ id, tier, lesson, conversations, projects, context, source, target }) => ({
    id,
    tier,
    ...lesson,
    summary: lesson.summary ?? suggestSummary(lesson),
    conversations: conversations.length,
    projects,
    context,
    ...(source && { source }),
    ...(target && { target }),
  }));
}

/** Saves a candidate as a user lesson, or in its `target`. Its action is `advise`, unless a person's `changes` raise it. */
export async function acceptCandidate(id: string, options: AcceptOptions = {}): Promise<AcceptedLesson> {
  const workspace = resolveWorkspace(options);
  const { user } = workspace;
  assertEnabled(workspace);
  const saved = await withCandidatesLock(user, () => saveCandidate(findCandidate(user, id), isRunByAgent(), options));
  return { ...saved, advice: [...saved.advice, ...(await runAutoPromote(options))] };
}

/** A rejected candidate is never offered again. */
export async function rejectCandidate(id: string, options: WorkspaceOptions = {}): Promise<{ id: string }> {
  const { user } = resolveWorkspace(options);
  return withCandidatesLock(user, () => {
    const candidate = findCandidate(user, id);
    moveCandidate(user, 'rejected', candidate);
    return { id: candidate.id };
  });
}
