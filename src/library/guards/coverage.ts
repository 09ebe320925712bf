// Compares guards by their rules. The comparison is syntactic: a rule that cannot be shown to match every call of
// another does not cover it.

import { isDeepStrictEqual } from 'node:util';
import lessonSchema from '../../../schemas/lesson.schema.json' with { type: 'json' };
import { formatQualifiedId } from '../../format/ids.ts';
import type { CallRule, FinishRule, Item } from '../../format/item.ts';
import type { Workspace } from '../../home/paths.ts';
import { listConditions } from '../../match/conditions/index.ts';
import { coversWhen } from '../../match/conditions/when.ts';
import { SummaryLoader } from '../bucket-summary.ts';
import { Library, type LibraryEntry } from '../library.ts';
import { selectRelevantOrdinals } from '../loaded-source.ts';
import { withView } from '../open-library.ts';
import { applyPrecedence } from '../precedence.ts';
import { getSourceName } from '../view.ts';

/** In ascending order of strength. */
const ACTIONS: readonly string[] = lessonSchema.properties.action.enum;

/** Returns true if `item` can deny a call, or has a guard's action and a `finish` rule. */
export function isGuard({ action, status, match }: Item): boolean {
  return action !== 'advise' && status === 'active' && Boolean(match.calls?.length || match.finish?.length);
}

/** Returns true if `guards` together deny every call that `guard` denies, with an action at least as strong. */
export function isGuardCovered(guard: Item, guards: readonly Item[]): boolean {
  const candidates = guards
    .filter((other) => isGuard(other) && ACTIONS.indexOf(other.action) >= ACTIONS.indexOf(guard.action))
    .filter((other) => coversScope(other.scope, guard.scope) && coversWhen(other.when, guard.when));
  const rules = candidates.flatMap((other) => other.match.calls ?? []);
  const finishRules = candidates.flatMap((other) => other.match.finish ?? []);
  return (
    (guard.match.calls ?? []).every((rule) => rules.some((other) => coversRule(other, rule))) &&
    (guard.match.finish ?? []).every((rule) => finishRules.some((other) => coversFinishRule(other, rule)))
  );
}

function coversFinishRule({ edited = [], unlessRan = [] }: FinishRule, required: FinishRule): boolean {
  return (
    (required.edited ?? []).every((glob) => edited.includes(glob)) &&
    unlessRan.every((command) => required.unlessRan?.includes(command))
  );
}

/** An empty scope means every project. */
function coversScope(scope: readonly string[], required: readonly string[]): boolean {
  const names = new Set(scope.map((name) => name.toLowerCase()));
  return scope.length === 0 || (required.length > 0 && required.every((name) => names.has(name.toLowerCase())));
}

function coversRule({ unless = [], ...conditions }: CallRule, required: CallRule): boolean {
  const { unless: requiredUnless = [], ...requiredConditions } = required;
  if (!unless.every((exception) => requiredUnless.includes(exception))) return false;
  if (isDeepStrictEqual(conditions, requiredConditions)) return true;
  // The meaning of `unless` depends on the other conditions.
  const list = listConditions(conditions);
  return unless.length === 0 && list.length > 0 && list.every(({ covers }) => covers(required));
}

export type LessonEntry = Pick<LibraryEntry, 'item' | 'origin' | 'path'>;

export function getQualifiedId({ item, origin }: LessonEntry): string {
  return formatQualifiedId({ source: getSourceName(origin), id: item.id });
}

/** Calls `callback` with every lesson in order of precedence, including shadowed and uninstalled ones. */
export function withAllLessons<T>(workspace: Workspace, callback: (lessons: LibraryEntry[]) => T): Promise<T> {
  return withView(workspace, (view) => {
    const sources = view.sources.map((source) => ({
      ...source,
      buckets: source.buckets.map((bucket) => ({ ...bucket, hidden: [] })),
    }));
    return Library.open(workspace, { ...view, sources }, (library) =>
      callback(library.listEntries().filter(({ item }) => item.type === 'lesson')),
    );
  });
}

/** Like `withAllLessons`, but omits the synced advice that can neither shadow a lesson nor be shadowed. */
export function listGuardRelevantLessons(workspace: Workspace): Promise<LibraryEntry[]> {
  return withView(workspace, (view) => {
    const sources = selectRelevantOrdinals(view.sources, new SummaryLoader(workspace));
    const ordinals = sources.flatMap(({ relevantOrdinals }) => relevantOrdinals);
    return Library.open(workspace, view, (library) =>
      library.listEntriesAt(ordinals).filter(({ item }) => item.type === 'lesson'),
    );
  });
}

/** Returns the guards among `lessons` that no other lesson shadows. */
export function getEnforcedGuards(lessons: readonly LessonEntry[]): LessonEntry[] {
  const entries = lessons.map((lesson) => ({ ...lesson, installed: true, hidden: false, shadows: [] }));
  applyPrecedence(entries);
  return entries.filter(({ item, hidden }) => !hidden && isGuard(item));
}

/** Returns the members of `guards` that `enforced` does not cover. A project's guard covers no guard of the user's. */
export function findUncoveredGuards<T extends LessonEntry>(
  guards: readonly T[],
  enforced: readonly LessonEntry[],
): T[] {
  return (['user', 'project'] as const).flatMap((home) => {
    const items = enforced.filter(({ origin }) => home === 'project' || origin.home === 'user').map(({ item }) => item);
    // Most guards are unchanged, and the set spares them the comparison with every other guard.
    const unchanged = new Set(items);
    return guards.filter(
      ({ item, origin }) => origin.home === home && !unchanged.has(item) && !isGuardCovered(item, items),
    );
  });
}
