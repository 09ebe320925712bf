// Reads a registry's revocation list at its tip, whichever commit the subscription or its lock installs.
import { constants, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { toFailure } from '../../format/errors.ts';
import type { Revocation } from '../../format/revocation.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import { getRegistryStateDirectory, type Home } from '../../home/paths.ts';
import { requestRescan } from '../../home/stamp.ts';
import { getSharedHome } from '../../home/trust.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { type FetchOptions, fetchSource } from '../../sources/fetch.ts';
import { isLocalSource } from '../../sources/registry-identity.ts';
import type { Source } from '../../sources/source.ts';
import type { MirrorRevocations } from '../../store/mirror.ts';
import type { Registry } from '../registries/registry.ts';
import {
  getKnownListFile,
  type KnownList,
  LIST_FORMAT,
  listSubscriptionTips,
  listTips,
  readKnownList,
  type Tip,
} from './known-lists.ts';

export interface RevocationRequest extends Pick<FetchOptions, 'offline' | 'unattended' | 'advertisements'> {
  /** The source as it was typed, with its credentials. Defaults to the saved one. */
  source?: Source;
  /** Uses the last known lists without reading the source. */
  cached?: boolean;
  /** `registry` was not fetched by this command, so its mirror may be behind the tip. */
  isStale?: boolean;
  /** Does not save the lists. */
  dryRun?: boolean;
}

type TipList = MirrorRevocations & Pick<KnownList, 'revision'>;

/** Returns the revocations of `registry`. The last known list stands in for one that cannot be read. */
export async function fetchRevocations(
  user: Home,
  home: Home,
  registry: Registry,
  request: RevocationRequest,
): Promise<{ revoked: Revocation[]; warnings: string[] }> {
  const { subscription, mirror, pin, error } = registry;
  const mirrored = mirror?.revocations && { ...mirror.revocations, revision: mirror.revision };
  const tips = request.source ? listTips(request.source) : listSubscriptionTips(home, subscription);
  const [revoked, warnings]: [Revocation[][], Set<string>] = [[], new Set()];
  for (const [index, tip] of tips.entries()) {
    const known = readKnownList(user, tip);
    const isMirrored = tip.isFollowed && !pin && !request.isStale;
    const isLocal = isLocalSource(tip.source);
    const isReachable = (isLocal || !request.offline) && !registry.isSourceDown;
    let latest: TipList | undefined;
    if (!request.cached && isReachable) {
      const getStore = (): string => prepareTipStore(home, subscription.name, index);
      try {
        latest =
          isMirrored && !error && mirrored
            ? mirrored
            : await fetchList(tip, known ?? mirrored, { ...request, store: getStore() });
      } catch (cause) {
        if (!error)
          warnings.add(
            `the last known revocations apply, because the latest could not be read: ${toFailure(cause).message}`,
          );
      }
    }
    // The list of a pinned commit stands in only until the tip has been read once.
    const current = latest?.revoked ?? known?.revoked ?? mirrored?.revoked ?? [];
    if (latest && !request.dryRun) saveList(user, tip, known, { ...latest, format: LIST_FORMAT, revoked: current });
    else if (!known && current.length > 0 && !request.dryRun)
      saveList(user, tip, known, { format: LIST_FORMAT, revoked: current, warnings: [] });
    revoked.push(current);
    for (const warning of latest?.warnings ?? []) warnings.add(warning);
  }
  return { revoked: revoked.flat(), warnings: [...warnings] };
}

/**
 * A tip has its own store, because the registry's must keep the pinned commit and the target that `--offline` resolves.
 * It starts as a copy of that one, so that only the difference is downloaded.
 */
function prepareTipStore(home: Home, registry: string, tipIndex: number): string {
  const directory = getRegistryStateDirectory(getSharedHome(home), registry);
  const [source, store] = [join(directory, 'store'), join(directory, `tip-${tipIndex}`)];
  if (!existsSync(store) && existsSync(source))
    cpSync(source, store, { recursive: true, mode: constants.COPYFILE_FICLONE });
  return store;
}

/** Downloads nothing if the tip is still at the revision of `known`. */
async function fetchList(tip: Tip, known: TipList | undefined, options: FetchOptions): Promise<TipList | undefined> {
  const { store, offline, unattended, advertisements } = options;
  const fetched = await fetchSource(tip.source, { store, offline, unattended, advertisements, known: known?.revision });
  if (fetched === 'unchanged') return known;
  try {
    return { ...(await readMirrorRevocations(fetched.snapshot)), revision: fetched.revision };
  } finally {
    fetched.close();
  }
}

export async function readMirrorRevocations(snapshot: Snapshot): Promise<MirrorRevocations> {
  const { readRevocations } = await import('../../format/read-revocations.ts');
  const { revoked, errors } = await readRevocations(snapshot);
  const suffix = revoked ? '' : '; the last known revocations apply';
  const warnings = errors.slice(0, 10).map(({ file, line, message }) => `${file}:${line}: ${message}${suffix}`);
  return { ...(revoked && { revoked }), warnings };
}

function saveList(user: Home, tip: Tip, known: KnownList | undefined, list: KnownList): void {
  const isChanged = !isDeepStrictEqual(known?.revoked ?? [], list.revoked);
  if (!isChanged && known && known.revision === list.revision) return;
  writeAtomic(getKnownListFile(user, tip), JSON.stringify(list), { fsync: isChanged });
  // Every workspace's view depends on the lists.
  if (isChanged) requestRescan(user);
}
