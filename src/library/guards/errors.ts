import { formatQualifiedId } from '../../format/ids.ts';
import type { LoadedSource } from '../loaded-source.ts';
import type { PrecedenceEntry } from '../precedence.ts';
import { type GuardError, getSourceName, type Origin } from '../view.ts';

const getKey = (origin: Origin, id: string): string => formatQualifiedId({ source: getSourceName(origin), id });

/** Finds the guards in `sources` that could not be loaded, in whole or in part. */
export function findGuardErrors(sources: LoadedSource[]): GuardError[] {
  const entries = sources.flatMap(({ bucketEntries }) => bucketEntries.flat());
  // An installed file may be too damaged to be recognized, while its registry's record shows that it is a guard.
  const guardKeys = new Set(
    entries.flatMap(({ item, origin }) => (item.action === 'advise' ? [] : getKey(origin, item.id))),
  );
  return [...sources.flatMap((source) => findUnreadableGuards(source, guardKeys)), ...entries.flatMap(findRuleErrors)];
}

function findUnreadableGuards({ origin, buckets }: LoadedSource, guardKeys: Set<string>): GuardError[] {
  const { home, registry, installedIn } = origin;
  return buckets
    .flatMap(({ unreadable }) => unreadable)
    .filter(({ type, id, mayBeGuard }) => type === 'lesson' && (mayBeGuard || guardKeys.has(getKey(origin, id))))
    .map(({ type, id, error }) => ({
      key: getKey(origin, id),
      error,
      ...(installedIn && registry && { upstream: { home, registry, item: { type, id } } }),
    }));
}

function findRuleErrors({ item, origin, installed, hidden }: PrecedenceEntry): GuardError[] {
  if (!item.errors || !installed || hidden || item.status !== 'active') return [];
  // With a misspelled `action` key, a guard is read as advice.
  const errors = item.errors.filter(({ rule }) => item.action !== 'advise' || rule === 'near-miss-key');
  return errors.map((error) => ({ key: getKey(origin, item.id), error }));
}
