import { createNoItemsError } from '../../build/buckets.ts';
import { updateMirror } from '../../build/update-mirror.ts';
import type { MirrorUpdate } from '../../build/write-buckets.ts';
import { LessonsError } from '../../format/errors.ts';
import type { FoundItem } from '../../format/layout.ts';
import type { Home } from '../../home/paths.ts';
import type { Source } from '../../sources/source.ts';
import type { Mirror } from '../../store/mirror.ts';
import { addIncludedItems } from '../includes/add-included.ts';
import type { IncludeContext } from '../includes/load-includes.ts';
import { readMirrorRevocations } from '../revocations/fetch-revocations.ts';
import { listLockMismatches } from './lock-entries.ts';
import { applyPatterns, restoreLockedItems } from './passed-over.ts';
import { listReachingPatterns } from './patterns.ts';
import { type Registry, readRegistryItems } from './registry.ts';
import { discoverSourceItems } from './source-items.ts';

/** Writes a mirror of the published items, and of the passed-over ones that the subscription or `pin` asks for. */
export async function mirrorSnapshot(
  home: Home,
  { subscription, source, pin, isNew }: Pick<Registry, 'subscription' | 'pin'> & { source?: Source; isNew?: boolean },
  update: Omit<MirrorUpdate, 'found'>,
  includeOptions: Omit<IncludeContext, 'source'>,
): Promise<Mirror> {
  const own = await discoverSourceItems(update.snapshot, source, home, update.previous?.discovery?.headerCache);
  const discovery = source ? await addIncludedItems(own, { ...includeOptions, source, typedSource: source }) : own;
  const { snapshot, passedOver, headerCache } = discovery;
  const patterns = passedOver.length > 0 ? listReachingPatterns(subscription) : [];
  const found = applyPatterns(discovery, patterns);
  if (found.length === 0 && isNew) {
    if (!passedOver[0]) throw createNoItemsError(subscription.source);
    const hint = `It contains ${passedOver.length} unpublished. Install one with --only PATH, such as ${passedOver[0].path}.`;
    throw new LessonsError('no-items', `${subscription.source} publishes no lesson or skill`, { hint });
  }
  const warnings = discovery.diagnostics
    .filter(({ rule }) => rule !== 'include-override')
    .map(({ file, message }) => `${file}: ${message}`);
  const revocations = await readMirrorRevocations(update.snapshot);
  const writeMirror = async (
    items: FoundItem[],
    previous: Mirror | undefined,
    restoresLock: boolean,
  ): Promise<Mirror> => ({
    ...(await updateMirror({ ...update, snapshot, found: items, previous })),
    discovery: { passedOver, patterns, restoresLock, warnings, headerCache },
    revocations,
  });

  const mirror = await writeMirror(found, update.previous, false);
  const items = pin ? readRegistryItems(home, subscription.name, mirror) : [];
  const missing = listLockMismatches({ subscription, mirror, items, pin });
  return missing.length === 0 ? mirror : writeMirror(await restoreLockedItems(discovery, found, missing), mirror, true);
}
