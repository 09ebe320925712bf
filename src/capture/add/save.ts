// Saves a draft as a new local lesson, or merges it into the stored lesson that it duplicates.
import { existsSync } from 'node:fs';
import { isError } from '../../format/diagnostic.ts';
import { editBody, editKeys, type KeyEdit } from '../../format/edit-item.ts';
import { getItemKey, type Item } from '../../format/item.ts';
import { foldPath } from '../../format/safe-path.ts';
import { withHomeWriteLock } from '../../home/homes.ts';
import {
  type Home,
  isInside,
  resolveRealPath,
  resolveWorkspace,
  type Workspace,
  type WorkspaceOptions,
} from '../../home/paths.ts';
import { SummaryLoader } from '../../library/bucket-summary.ts';
import { Library, type LibraryEntry } from '../../library/library.ts';
import { withView } from '../../library/open-library.ts';
import type { View } from '../../library/view.ts';
import {
  checkText,
  createLessonWriter,
  getLessonFile,
  getOccurrenceCount,
  type LessonWriter,
  readLesson,
  readRawText,
} from '../lesson-file.ts';
import { normalizeWords } from '../words.ts';
import { AGENT_NOTE, type Draft } from './compose.ts';
import { applyOverrides, getTriggerKey } from './overrides.ts';

export interface Saved extends Pick<Item, 'id' | 'action' | 'scope' | 'match'>, Pick<Draft, 'redactions'> {
  path: string;
  /** How many times the lesson has been saved or captured. */
  occurrences: number;
  /** False if the draft was merged into a stored lesson. */
  created: boolean;
  advice: string[];
}

type SaveResult = Omit<Saved, 'redactions'>;

export async function saveDraft(draft: Draft, home: Home, options: WorkspaceOptions): Promise<Saved> {
  const workspace = resolveWorkspace(options);
  const { localLessons, usedKeys } = await withView(workspace, (view) => readStoredLessons(workspace, view));
  const writeLesson = await createLessonWriter(workspace, home, { byAgent: draft.byAgent });
  const tryMerge = (id: string, path: string): SaveResult | false =>
    existsSync(path) &&
    (home.scope === 'user' || isInside(resolveRealPath(path), home.root)) &&
    mergeIntoDuplicate(id, path, draft, writeLesson);
  const saved = await withHomeWriteLock(workspace, home, (): SaveResult => {
    for (const { item, path } of localLessons) {
      const isInHome = path && isInside(path, home.dir);
      const merged = isInHome && hasSameTriggers(item, draft) && tryMerge(item.id, path);
      if (merged) return merged;
    }
    for (let attempt = 1; ; attempt++) {
      const id = attempt === 1 ? draft.slug : `${draft.slug}-${attempt}`;
      const path = getLessonFile(home, id);
      const merged = tryMerge(id, path);
      if (merged) return merged;
      // Reusing the id of a registry's lesson would shadow that lesson.
      if (existsSync(path) || usedKeys.includes(foldPath(getItemKey({ type: 'lesson', id })))) continue;
      writeLesson(id, path, draft.text);
      const { action, scope, match } = draft.item;
      const occurrences = getOccurrenceCount(draft);
      return { id, path, occurrences, created: true, action, scope, match, advice: draft.advice };
    }
  });
  const advice = saved.advice.map((line) => line.replace(' ID ', ` ${saved.id} `));
  return { ...saved, advice, redactions: draft.redactions };
}

/** `usedKeys` has the case-folded key of every item, local or not. */
async function readStoredLessons(
  workspace: Workspace,
  view: View,
): Promise<{ localLessons: LibraryEntry[]; usedKeys: string[] }> {
  const summaryLoader = new SummaryLoader(workspace);
  const summaries = view.sources.flatMap((source) => summaryLoader.load(source));
  const localView = { ...view, sources: view.sources.filter(({ origin }) => origin.registry === null) };
  const localItems = await Library.open(workspace, localView, (library) => library.listEntries());
  return {
    localLessons: localItems.filter(({ item }) => item.type === 'lesson'),
    usedKeys: foldPath(summaries.map(({ keys }) => keys.join('\0')).join('\0')).split('\0'),
  };
}

const hasSameTriggers = ({ match }: Item, draft: Draft): boolean =>
  [draft.item.match, draft.alternateMatch].map(getTriggerKey).includes(getTriggerKey(match));

const normalizeParagraphs = (text: string): string =>
  `\n${text
    .replace(/^# .*/m, '$&\n')
    .split(/\n\s*\n/)
    .map(normalizeWords)
    .join('\n')}\n`;

/** Returns false unless the lesson at `path` has the triggers of `draft`, and its fix or title. New paragraphs are appended. */
function mergeIntoDuplicate(id: string, path: string, draft: Draft, writeLesson: LessonWriter): SaveResult | false {
  const text = readRawText(path);
  const stored = readLesson(text);
  const { item } = stored;
  // A draft has no `when`, so it applies more widely than a stored lesson that has one.
  if (!item || item.when || !hasSameTriggers(item, draft)) return false;
  // `item` lacks the parts that have an error, so an edit that is based on it would delete them.
  if (stored.problems.some(isError)) return false;
  if (draft.overrides.name && id.replace(/-\d+$/, '') !== draft.slug && id !== draft.slug) return false;
  // An agent may change neither a guard's text nor its scope.
  const isLocked = item.action !== 'advise' && draft.byAgent;
  const isInBody = (part: string): boolean => normalizeParagraphs(stored.body).includes(normalizeParagraphs(part));
  const hasFix = isInBody(draft.fix);
  const mayExtend = !isLocked && getTriggerKey(item.match) !== '' && String(item.scope) === String(draft.item.scope);
  if (!hasFix && !(mayExtend && normalizeWords(item.title) === normalizeWords(draft.item.title))) return false;

  const occurrences = getOccurrenceCount(stored) + getOccurrenceCount(draft);
  const edits: KeyEdit[] = [[['occurrences'], occurrences]];
  const scope = isLocked ? item.scope : mergeScopes(item.scope, draft.item.scope);
  if (String(scope) !== String(item.scope)) edits.push([['scope'], scope.length > 0 ? scope : undefined]);
  const counted = editKeys(text, edits);
  const newParts = draft.paragraphs.filter((part) => !isInBody(part));
  const appendParts = (body: string): string =>
    newParts.length > 0 ? `${[body.trimEnd(), ...newParts].join('\n\n')}\n` : body;
  const updated = isLocked ? counted : editBody(applyOverrides(counted, item, draft), appendParts);
  const { action, match } = updated === counted ? item : checkText(updated).item;
  writeLesson(id, path, updated);
  const advice = [
    isLocked && `Only a person can change a guard, so it was only counted. See \`lessons edit ${id}\`.`,
    !isLocked && action === 'advise' && draft.advice.find((line) => line.startsWith(AGENT_NOTE)),
    item.status !== 'active' && `It is ${item.status}, so it does not fire. See \`lessons restore ${id}\`.`,
  ].filter((line) => typeof line === 'string');
  return { id, path, occurrences, created: false, action, scope, match, advice };
}

const mergeScopes = (a: string[], b: string[]): string[] =>
  a.length > 0 && b.length > 0 ? [...new Set([...a, ...b])] : [];
