import { rewriteItem } from '../capture/edit/rewrite.ts';
import { applyTriggerDraft, type TriggerDraft } from '../capture/triggers/apply-draft.ts';
import { LessonsError } from '../format/errors.ts';
import { compareItems } from '../format/item.ts';
import { isRunByAgent } from '../home/agent.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { type Listing, toListing } from '../library/listing.ts';
import { withLibrary } from '../library/open-library.ts';
import { measureNoise, type Noise, type NoiseReport } from '../publish/trigger-noise.ts';

export type { Noise, TriggerDraft };

export interface TriggerReview extends Pick<NoiseReport, 'replayed'> {
  /** Noisy lessons first. `noise` is null for a lesson that has no trigger. */
  lessons: (Listing & { noise: Noise | null })[];
}

export interface SetTriggersOptions extends WorkspaceOptions {
  /** Check the draft, and save nothing. */
  dryRun?: boolean;
}

export interface TriggerVerdict extends Pick<NoiseReport, 'replayed'> {
  id: string;
  path: string;
  /** True if `problems` is empty and `noise` is null. */
  accepted: boolean;
  problems: string[];
  noise: Noise | null;
  advice: string[];
}

/** Lists the installed lessons that have no trigger, or one that fires too often in the user's transcripts. */
export async function reviewTriggers(options: WorkspaceOptions = {}): Promise<TriggerReview> {
  const entries = await withLibrary(options, (library) =>
    library.listEntries().filter(({ item, path }) => item.type === 'lesson' && item.status === 'active' && path),
  );
  const lessons = entries.map(({ item, path }) => ({ item, file: path as string }));
  const { replayed, noise } = await measureNoise(resolveWorkspace(options), lessons);
  const listed = entries
    .filter(({ item, path }) => noise.has(path as string) || Object.keys(item.match).length === 0)
    .map((entry) => ({ ...toListing(entry), noise: noise.get(entry.path as string) ?? null }));
  return {
    replayed,
    lessons: listed.sort((a, b) => (b.noise?.rate ?? 0) - (a.noise?.rate ?? 0) || compareItems(a, b)),
  };
}

/** Replaces a lesson's triggers and examples, if they pass `test` and are not noisy in the user's transcripts. */
export async function setTriggers(
  id: string,
  draft: TriggerDraft,
  options: SetTriggersOptions = {},
): Promise<TriggerVerdict> {
  const entry = await withLibrary(options, (library) => library.findEntry(id));
  if (entry.item.type !== 'lesson')
    throw new LessonsError('usage', `"${id}" is a skill, and only lessons have triggers`);
  if (entry.item.action !== 'advise' && !options.dryRun && isRunByAgent()) {
    throw new LessonsError('needs-person', `Only a person can change the triggers of the guard "${entry.item.id}"`, {
      hint: 'Check the draft with --dry-run, then ask the user to run this command in a terminal of their own.',
    });
  }
  let verdict!: Omit<TriggerVerdict, 'id' | 'path' | 'advice'>;
  const rewrite = async (oldText: string): Promise<string> => {
    const file = entry.path as string;
    const { text, item, problems } = await applyTriggerDraft(oldText, file, draft);
    const report =
      item && problems.length === 0
        ? await measureNoise(resolveWorkspace(options), [{ item: { ...item, status: 'active' }, file }])
        : undefined;
    problems.push(...(report?.failures ?? []).map(({ message }) => message));
    const noise = report?.noise.get(file) ?? null;
    const accepted = report !== undefined && problems.length === 0 && !noise;
    verdict = { accepted, problems, noise, replayed: report?.replayed ?? { calls: 0, prompts: 0 } };
    return accepted && !options.dryRun ? text : oldText;
  };
  const { path, advice } = await rewriteItem(entry, rewrite, options);
  return { id: entry.item.id, path, ...verdict, advice };
}
