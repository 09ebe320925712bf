import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { hasCode, LessonsError, toFailure } from '../../format/errors.ts';
import type { Subscription } from '../../home/config.ts';
import type { LockedRegistry } from '../../home/lock.ts';
import { getPackageDirectory } from '../../home/package.ts';
import { getMirrorDirectory, getRegistryStateDirectory, type Home } from '../../home/paths.ts';
import { getSharedHome } from '../../home/trust.ts';
import { type FetchedSource, type FetchOptions, fetchSource } from '../../sources/fetch.ts';
import { getLocalDirectory, type Source } from '../../sources/source.ts';
import type { Mirror } from '../../store/mirror.ts';
import { readVerifiedMirror } from '../../store/verified-mirror.ts';
import { listLockMismatches } from './lock-entries.ts';
import { listReachingPatterns } from './patterns.ts';
import type { Progress } from './registry.ts';
import { type Registry, readRegistryItems } from './registry.ts';
import { parseSubscriptionSource } from './subscription.ts';

export interface FetchRequest extends Pick<FetchOptions, 'advertisements'> {
  source?: Source;
  pin?: LockedRegistry;
  /** The lock entry, pinned or not. If the source cannot be fetched, a mirror that differs from it may be outdated. */
  locked?: LockedRegistry;
  /** Uses an existing mirror without checking the source for changes. */
  isCurrent?: boolean;
  offline?: boolean;
  unattended?: boolean;
  /** Ignores the existing mirror and the published index. */
  rebuild?: boolean;
  isNew?: boolean;
  /** The caller needs only this lesson, so an existing mirror may yield no other item. */
  lessonId?: string;
  onProgress?: (progress: Progress) => void;
}

/** Updates a mirror to the source's latest commit, or to `pin`. A failure is returned, with the old mirror if usable. */
export async function fetchRegistry(home: Home, subscription: Subscription, request: FetchRequest): Promise<Registry> {
  const { name } = subscription;
  const { locked, isCurrent, offline } = request;
  const previous = request.rebuild ? undefined : readVerifiedMirror(getMirrorDirectory(home, name));
  const openMirror = (mirror: Mirror, pin?: LockedRegistry, id?: string): Registry => {
    let items: Registry['items'] | undefined;
    return {
      subscription,
      mirror,
      pin,
      // Parsed lazily, because a memoized sync needs no item.
      get items() {
        items ??= readRegistryItems(home, name, mirror, id);
        return items;
      },
    };
  };
  const openCached = (pin?: LockedRegistry, id?: string): Registry | undefined => {
    if (previous?.source !== getSourceKey(subscription) || (pin && pin.commit !== previous.commit)) return undefined;
    const registry = openMirror(previous, pin, id);
    return listLockMismatches(registry).length > 0 ? undefined : registry;
  };

  let isSourceDown = false;
  try {
    const source = request.source ?? parseSubscriptionSource(subscription, home);
    const isRemote = source !== undefined && !getLocalDirectory(source) && !source.text.startsWith('file:');
    const isUnreachable = offline && isRemote;
    const pin = request.pin ?? (isUnreachable && home.scope === 'project' ? locked : undefined);
    const isReusable = (pin || isCurrent || isUnreachable) && hasCurrentPatterns(previous, subscription);
    // A pin is checked against every item, and what a pattern selects depends on the other ids.
    const needsAllItems = pin || subscription.only || subscription.except || subscription.include;
    const cached = isReusable ? openCached(pin, needsAllItems ? undefined : request.lessonId) : undefined;
    if (cached) return cached;
    const mirror = await fetchMirror(home, subscription, source, previous, { ...request, pin }, () => {
      isSourceDown = true;
    });
    const registry = Object.assign(openMirror(mirror, pin), { isFresh: mirror !== previous });
    const [mismatch] = listLockMismatches(registry);
    if (!mismatch) return registry;
    const hint = 'If the change is expected, run `lessons sync --update`.';
    throw new LessonsError(
      'lock-mismatch',
      `The source's ${mismatch.type} ${mismatch.id} is not what the lock records`,
      { hint },
    );
  } catch (error) {
    if (hasCode(error, 'damaged-cache')) throw error;
    return { ...(openCached(locked) ?? { subscription, items: [] }), error: toFailure(error), isSourceDown };
  }
}

const getSourceKey = ({ source, path = '' }: Subscription): string => `${source}\n${path}`;

/** Returns false if other patterns chose the passed-over items that `mirror` holds. */
function hasCurrentPatterns(mirror: Mirror | undefined, subscription: Subscription): boolean {
  const { passedOver = [], patterns } = mirror?.discovery ?? {};
  return passedOver.length === 0 || isDeepStrictEqual(patterns, listReachingPatterns(subscription));
}

async function fetchMirror(
  home: Home,
  subscription: Subscription,
  source: Source | undefined,
  previous: Mirror | undefined,
  { pin, offline, unattended, rebuild, isNew, onProgress, advertisements }: FetchRequest,
  onSourceDown: () => void,
): Promise<Mirror> {
  const registry = subscription.name;
  const dependsOnlyOnRevision =
    !pin && previous?.discovery?.restoresLock === false && hasCurrentPatterns(previous, subscription);
  const options: FetchOptions = {
    store: join(getRegistryStateDirectory(getSharedHome(home), registry), 'store'),
    commit: pin?.commit ?? undefined,
    known: dependsOnlyOnRevision && previous?.source === getSourceKey(subscription) ? previous.revision : undefined,
    offline,
    unattended,
    advertisements,
    expectsPrebuilt: !previous && !rebuild,
    onProgress: (done) => onProgress?.({ phase: 'fetching', registry, done }),
  };
  onProgress?.({ phase: 'fetching', registry });
  const fetched = await (source ? fetchSource(source, options) : fetchStarter()).catch((error) => {
    // A ref or a directory that is missing from one commit says nothing about the default branch.
    if (!hasCode(error, 'unknown-ref', 'no-such-folder')) onSourceDown();
    throw error;
  });
  if (fetched === 'unchanged') return previous as Mirror;
  try {
    const { mirrorSnapshot } = await import('./mirror-source.ts');
    const mirror = await mirrorSnapshot(
      home,
      { subscription, source, pin, isNew },
      {
        dir: getMirrorDirectory(home, registry),
        source: getSourceKey(subscription),
        revision: fetched.revision,
        snapshot: fetched.snapshot,
        previous,
        prebuilt: rebuild ? undefined : () => fetched.prebuilt(),
        onProgress: (done, total) => onProgress?.({ phase: 'reading', registry, done, total }),
      },
      { storesDirectory: join(dirname(options.store), 'includes'), offline, unattended },
    );
    return JSON.stringify(mirror) === JSON.stringify(previous) ? (previous as Mirror) : mirror;
  } finally {
    fetched.close();
  }
}

async function fetchStarter(): Promise<FetchedSource> {
  const { createDirectorySnapshot } = await import('../../sources/directory/directory-snapshot.ts');
  const snapshot = createDirectorySnapshot(join(getPackageDirectory(), 'registry'));
  return { revision: undefined, snapshot, prebuilt: async () => async () => undefined, close: () => {} };
}
