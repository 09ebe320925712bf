import {
  type DueLesson,
  findDueLessons,
  installSkill,
  planPromotion,
  type SkillDraft,
  saveSkillDraft,
} from '../capture/promote/promote.ts';
import { hasCode } from '../format/errors.ts';
import { getTargetHome, type TargetHomeOptions } from '../home/homes.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { readSettings } from '../home/settings.ts';
import { withLibrary } from '../library/open-library.ts';
import { SkillLinks } from '../sync/links.ts';

export type { DueLesson };

export interface PromoteOptions extends TargetHomeOptions {
  /** The skill's name. Defaults to the first lesson's id. */
  name?: string;
  install?: boolean;
}

export interface Promoted extends SkillDraft {
  installed: boolean;
}

/** Drafts one skill from the lessons `ids`. With `install`, installs it unless a skill of that name exists. */
export async function promoteLessons(ids: readonly string[], options: PromoteOptions = {}): Promise<Promoted> {
  const workspace = resolveWorkspace(options);
  const plan = await withLibrary(options, (library) => planPromotion(library, ids, options.name));
  const draft = await saveSkillDraft(workspace, plan);
  if (!options.install) return { ...draft, installed: false };
  const home = getTargetHome(workspace, options);
  const links = new SkillLinks(home, workspace.user);
  const path = await installSkill(workspace, home, { ...plan, text: draft.text }, links.dir);
  links.ensure([{ type: 'skill', id: draft.name, registry: home.scope, digest: '', files: [] }]);
  return { ...draft, path, installed: true };
}

/** Lists the playbooks, and the lessons with three or more occurrences, that have not been promoted. */
export function listDueLessons(options: WorkspaceOptions = {}): Promise<DueLesson[]> {
  return withLibrary(options, (library) => findDueLessons(library, resolveWorkspace(options).user));
}

/** With `autoPromote`, promotes the user's due lessons and returns a message for each. Skips scoped lessons: a skill has no scope. */
export async function runAutoPromote({ cwd, userFolder }: WorkspaceOptions): Promise<string[]> {
  if (!readSettings(resolveWorkspace({ cwd, userFolder })).autoPromote) return [];
  const messages: string[] = [];
  for (const { id, source, scope } of await listDueLessons({ cwd, userFolder })) {
    if (source !== 'user' || scope.length > 0) continue;
    try {
      const { path } = await promoteLessons([`user:${id}`], { cwd, userFolder, install: true });
      messages.push(`autoPromote installed the skill ${path}`);
    } catch (error) {
      if (!hasCode(error, 'skill-exists', 'bad-lesson')) throw error;
    }
  }
  return messages;
}
