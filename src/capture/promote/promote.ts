// Skill drafts are stored in the user's state directory, beside `promoted.txt`, which lists the promoted lessons.
import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { computeSha256 } from '../../format/digest.ts';
import { LessonsError } from '../../format/errors.ts';
import { SKILL_FILE } from '../../format/layout.ts';
import { decodeText, extractBody } from '../../format/markdown.ts';
import { foldPath } from '../../format/safe-path.ts';
import { createSlug } from '../../format/slug.ts';
import { withHomeWriteLock } from '../../home/homes.ts';
import type { Home, Workspace } from '../../home/paths.ts';
import { readText } from '../../home/read-file.ts';
import { assertInProject } from '../../home/trust.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { getQualifiedId } from '../../library/guards/coverage.ts';
import type { Library, LibraryEntry } from '../../library/library.ts';
import { type Listing, toListing } from '../../library/listing.ts';
import { checkText, getOccurrenceCount, readLesson } from '../lesson-file.ts';
import { renderSkillDraft } from './skill-draft.ts';

export interface SkillDraft {
  name: string;
  /** The SKILL.md of the draft, or of the installed skill. */
  path: string;
  /** True if the user edited an earlier draft of this name. `text` is then that draft. */
  edited: boolean;
  text: string;
}

export interface DueLesson extends Listing {
  occurrences: number;
  scope: string[];
}

interface PromotionPlan extends Pick<SkillDraft, 'name' | 'text'> {
  lessonIds: string[];
  /** The path of an installed skill that has the same name. */
  conflictingPath?: string | null;
}

const MIN_DUE_OCCURRENCES = 3;
/** The limit of agentskills.io. */
const MAX_SKILL_NAME_LENGTH = 64;

const getPromotedListFile = (user: Home): string => join(user.state, 'drafts', 'promoted.txt');
export function planPromotion(library: Library, ids: readonly string[], requestedName?: string): PromotionPlan {
  const lessons = ids
    .map((id) => library.findEntry(`lesson:${id.replace(/^lesson:/, '')}`))
    .map((entry) => ({ ...entry, body: extractBody(entry.readMarkdown()) }));
  const name = createSlug(requestedName ?? basename(lessons[0]?.item.id ?? ''), MAX_SKILL_NAME_LENGTH) || 'lessons';
  const hasConflict = ({ item, path }: LibraryEntry): boolean =>
    item.type === 'skill' && path !== null && [item.id, item.name ?? ''].map(foldPath).includes(name);
  const conflictingPath = library.listEntries().find(hasConflict)?.path;
  return { name, text: renderSkillDraft(name, lessons), lessonIds: lessons.map(getQualifiedId), conflictingPath };
}

/** Writes the draft, unless the user has edited the stored one, and validates the result. */
export async function saveSkillDraft(workspace: Workspace, { name, text }: PromotionPlan): Promise<SkillDraft> {
  const path = join(workspace.user.state, 'drafts', name, SKILL_FILE);
  const digestFile = join(workspace.user.state, 'drafts', `${name}.sha256`);
  const draft = await withHomeWriteLock(workspace, workspace.user, () => {
    const storedText = readText(path);
    if (storedText !== undefined && computeSha256(storedText) !== readText(digestFile))
      return { name, path, text: storedText, edited: true };
    writeAtomic(path, text);
    writeAtomic(digestFile, computeSha256(text));
    return { name, path, text, edited: false };
  });
  checkText(draft.text, { type: 'skill', id: name, main: `${name}/${SKILL_FILE}`, files: [] });
  return draft;
}

/** Returns the path of the installed SKILL.md. Throws `skill-exists` if `home` or `linkDirectory` has that name. */
export async function installSkill(
  workspace: Workspace,
  home: Home,
  { name, text, lessonIds, conflictingPath }: PromotionPlan,
  linkDirectory: string | undefined,
): Promise<string> {
  if (home.scope === 'project' && linkDirectory) assertInProject(home, linkDirectory);
  const directory = join(home.dir, 'skills', name);
  await withHomeWriteLock(workspace, home, () => {
    const existingPath =
      conflictingPath ??
      [directory, join(linkDirectory ?? directory, name)].find((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (existingPath)
      throw new LessonsError('skill-exists', `A skill named ${name} is already at ${existingPath}`, {
        hint: 'Choose another with --name.',
      });
    writeAtomic(join(directory, SKILL_FILE), text);
  });
  const listFile = getPromotedListFile(workspace.user);
  await withHomeWriteLock(workspace, workspace.user, () =>
    writeAtomic(listFile, `${readText(listFile) ?? ''}${lessonIds.join('\n')}\n`),
  );
  return join(directory, SKILL_FILE);
}

export function findDueLessons(library: Library, user: Home): DueLesson[] {
  const promotedIds = new Set(readText(getPromotedListFile(user))?.split('\n'));
  return library
    .listEntries()
    .filter(({ item, path }) => item.type === 'lesson' && item.status === 'active' && path)
    .map((entry) => ({ entry, occurrences: readOccurrenceCount(entry) }))
    .filter(({ entry, occurrences }) => entry.item.kind === 'playbook' || occurrences >= MIN_DUE_OCCURRENCES)
    .filter(({ entry }) => !promotedIds.has(getQualifiedId(entry)))
    .map(({ entry, occurrences }) => ({ ...toListing(entry), occurrences, scope: entry.item.scope }))
    .sort((a, b) => b.occurrences - a.occurrences);
}

/** Returns 1 for a registry's lesson, whose `occurrences` were counted by its author. */
function readOccurrenceCount({ origin, readMarkdown }: LibraryEntry): number {
  const text = origin.registry === null ? decodeText(readMarkdown()) : '';
  return text.includes('occurrences') ? getOccurrenceCount(readLesson(text)) : 1;
}
