import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { editKeys } from '../../format/edit-item.ts';
import { hasCode } from '../../format/errors.ts';
import { getTargetHome, withHomeWriteLock } from '../../home/homes.ts';
import { resolveWorkspace, type Workspace, type WorkspaceOptions } from '../../home/paths.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { composeLesson, type Draft } from '../add/compose.ts';
import { type Saved, saveDraft } from '../add/save.ts';
import { getCheckoutLessonsDirectory } from '../import/destination.ts';
import { getOccurrenceCount, readLesson, readRawText } from '../lesson-file.ts';
import type { LessonInput } from '../lesson-input.ts';
import { type Candidate, moveCandidate } from './candidates.ts';
import { describeSavedBytes, getSavedBytes } from './saved-bytes.ts';

export interface AcceptOptions extends WorkspaceOptions {
  /** Applies the lesson in every project, instead of only those in which the candidate occurred. */
  global?: boolean;
  /** Fields that override the candidate's. */
  changes?: LessonInput;
}

export interface AcceptedLesson extends Saved {
  /** For an imported rule: the bytes of always-loaded context that deleting it from its file saves. */
  savedBytes?: number;
}

/** The caller must hold the candidates' mutex. */
export async function saveCandidate(
  candidate: Candidate,
  byAgent: boolean,
  options: AcceptOptions,
): Promise<AcceptedLesson> {
  const { user } = resolveWorkspace(options);
  const { lesson, projects, conversations } = candidate;
  const changes: LessonInput = JSON.parse(JSON.stringify(options.changes ?? {}));
  const hasNewTrigger = changes.trigger && String(changes.trigger) !== String(lesson.trigger);
  const clearedFields = {
    ...(changes.body && { problem: undefined, solution: undefined }),
    ...(hasNewTrigger && { unless: undefined, tool: undefined }),
  };
  const scope = options.global ? [] : projects;
  const provenance = { byAgent, scope, occurrences: conversations.length, explicitFields: Object.keys(changes) };
  const draft = await composeLesson({ ...lesson, action: 'advise', ...clearedFields, ...changes }, provenance);
  const saved = await saveToTarget(draft, candidate, options);
  const savedAs = candidate.target ? undefined : relative(user.dir, saved.path);
  const savedBytes = getSavedBytes(candidate, saved.match);
  const source = candidate.source && { ...candidate.source, bytes: savedBytes };
  moveCandidate(user, 'accepted', { ...candidate, savedAs, isGlobal: saved.scope.length === 0, source });
  return {
    ...saved,
    ...(source && { savedBytes }),
    advice: [...saved.advice, ...describeSavedBytes(candidate, savedBytes)],
  };
}

async function saveToTarget(draft: Draft, { target }: Candidate, options: WorkspaceOptions): Promise<Saved> {
  if (!target?.checkout) {
    const targetOptions = { ...options, cwd: target?.project ?? options.cwd };
    return saveDraft(
      draft,
      getTargetHome(resolveWorkspace(targetOptions), { project: Boolean(target) }),
      targetOptions,
    );
  }
  const directory = getCheckoutLessonsDirectory(target.checkout);
  const { slug, text, item, advice, redactions } = draft;
  let id = slug;
  for (let attempt = 2; existsSync(join(directory, `${id}.md`)); attempt++) id = `${slug}-${attempt}`;
  const path = join(directory, `${id}.md`);
  writeAtomic(path, text);
  const { action, scope, match } = item;
  return { id, path, occurrences: 1, created: true, action, scope, match, advice, redactions };
}

/** `increments` is keyed by the `savedAs` path of accepted candidates. */
export function incrementOccurrences(workspace: Workspace, increments: Map<string, number>): Promise<void> {
  return withHomeWriteLock(workspace, workspace.user, () => {
    for (const [savedAs, increment] of increments) {
      try {
        const file = join(workspace.user.dir, savedAs);
        const text = readRawText(file);
        writeAtomic(file, editKeys(text, [[['occurrences'], getOccurrenceCount(readLesson(text)) + increment]]));
      } catch (error) {
        // The user has deleted the lesson, or its frontmatter is currently invalid.
        if (!hasCode(error, 'ENOENT', 'cannot-edit')) throw error;
      }
    }
  });
}
