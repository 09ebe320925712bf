import { composeLesson } from '../capture/add/compose.ts';
import { type Saved, saveDraft } from '../capture/add/save.ts';
import type { LessonInput } from '../capture/lesson-input.ts';
import { type Failure, LessonsError, toFailure } from '../format/errors.ts';
import { isRunByAgent } from '../home/agent.ts';
import { getTargetHome, type TargetHomeOptions } from '../home/homes.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { readSettings } from '../home/settings.ts';
import type { ShareResult } from './propose.ts';

export interface AddOptions extends TargetHomeOptions {
  /** An agent's lesson only advises. Defaults to whether a host started this process. */
  byAgent?: boolean;
  /** Also proposes the lesson to `registry`, which defaults to the only subscribed registry. */
  share?: boolean;
  registry?: string;
}

/** While capture is off, nothing is stored. `error` says why a lesson that was saved could not be shared. */
export type AddResult =
  (Saved & (ShareResult | { retain: 'local-only'; error?: Failure })) | { id: null; path: null; retain: 'off' };

/** Saves a lesson, which applies from the next call. */
export async function addLesson(lesson: LessonInput, options: AddOptions = {}): Promise<AddResult> {
  if (options.registry !== undefined && !options.share) throw new LessonsError('usage', '--registry needs --share');
  const workspace = resolveWorkspace(options);
  const { capture, autoPromote } = readSettings(workspace);
  if (capture === 'off') return { id: null, path: null, retain: 'off' };
  const home = getTargetHome(workspace, options);
  const draft = await composeLesson(lesson, { byAgent: options.byAgent ?? isRunByAgent() });
  const saved = await saveDraft(draft, home, options);
  if (autoPromote) saved.advice.push(...(await (await import('./promote.ts')).runAutoPromote(options)));
  if (!options.share) return { ...saved, retain: 'local-only' };
  try {
    const { shareItem } = await import('./propose.ts');
    // A bare id could name a skill, or a project's lesson that shadows this one.
    return { ...saved, ...(await shareItem(`lesson:${home.scope}:${saved.id}`, options)) };
  } catch (error) {
    return { ...saved, retain: 'local-only', error: toFailure(error) };
  }
}
