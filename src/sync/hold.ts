// Why a change must wait for a person: it can run code, or its subscription's policy is `review`.
import { readFileSync } from 'node:fs';
import { computeSha256 } from '../format/digest.ts';
import { type CodeFinding, findCodeInChange, isSkillDocument } from '../format/inert-content.ts';
import { getItemKey, type Item, type ItemFile } from '../format/item.ts';
import { getMainFile, SKILL_FILE } from '../format/layout.ts';
import { limits } from '../format/limits.ts';
import { readItem } from '../format/read-item.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import { getHeldKey, type HeldChanges } from '../home/held.ts';
import { getInstalledFilePath, type ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { findLockEntry, hasSameSelection } from '../library/registries/lock-entries.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { createDamagedCacheError } from '../store/bucket-file.ts';
import type { SyncState } from './resolve-sync-state.ts';
import { listAcceptedDigests } from './shared-downloads.ts';
import { getStepItem, getUpdatePolicy, type StepVersions } from './update-policy.ts';

/** Returns the files through which `item` can run code, if it replaces `currentFiles`. */
export function findIncomingCode(item: RegistryItem, currentFiles: Iterable<ItemFile> = []): CodeFinding[] {
  const currentByPath = new Map([...currentFiles].map((file) => [file.path, file]));
  const files = item.files.map((file) => {
    const current = currentByPath.get(file.path);
    const bytes = isSkillDocument(file.path) ? item.bucket.readContent(item, file) : undefined;
    if (bytes && computeSha256(bytes) !== file.sha256) throw createDamagedCacheError(`of ${item.registry}`);
    const isChanged = current?.sha256 !== file.sha256 || current.executable !== file.executable;
    const frontmatterKeys = file.path === SKILL_FILE ? item.frontmatterKeys : undefined;
    return { path: file.path, executable: file.executable, bytes, isChanged, frontmatterKeys };
  });
  return findCodeInChange(item.type, files);
}

/** Returns why `item` must not replace `currentFiles` under any policy, or undefined if the change is inert. */
export function getHoldReason(item: RegistryItem, currentFiles?: Iterable<ItemFile>): string | undefined {
  const [finding] = findIncomingCode(item, currentFiles);
  return finding && `${finding.path} ${finding.reason}`;
}

/** Parses the lesson that a step would replace. Returns undefined if there is none, or if it cannot be read. */
export function readInstalledLesson(home: Home, { recorded, actual }: StepVersions): Item | undefined {
  const file = recorded?.type === 'lesson' ? actual?.files.get(getMainFile(recorded).path) : undefined;
  if (!recorded || !file || file.size > limits.markdownBytes) return undefined;
  const main = getInstalledFilePath(home.dir, recorded, file.path);
  return readItem({ type: 'lesson', id: recorded.id, main }, readFileSync(main)).item;
}

/** Returns a function that gives the reason for which the subscriptions' policies hold a step, if they do. */
export function createPolicyCheck(
  home: Home,
  state: SyncState,
  held: HeldChanges,
): (step: StepVersions) => string | undefined {
  const subscriptions = state.selections.map(({ registry }) => registry.subscription);
  const reviewedNames = new Set(
    subscriptions.filter((subscription) => getUpdatePolicy(home, subscription) === 'review').map(({ name }) => name),
  );
  const acceptedDigests = home.scope === 'project' ? listAcceptedDigests(home) : undefined;
  const isUpstreamRemoval = createRemovalPredicate(state, held);
  return (step) => {
    const { expected, recorded, actual } = step;
    if (expected) {
      // A reconstructed record may name a version that was never installed.
      const isRestoration = expected.digest === recorded?.digest && !recorded.recovered;
      if (isRestoration || acceptedDigests?.has(expected.digest)) return undefined;
      const codeReason = getHoldReason(expected, actual?.files.values());
      if (codeReason) return codeReason;
    } else if (!isUpstreamRemoval(getStepItem(step))) return undefined;
    const isReviewed = [expected, recorded].some((version) => version && reviewedNames.has(version.registry));
    return isReviewed ? getReviewReason(home, step) : undefined;
  };
}

function getReviewReason(home: Home, step: StepVersions): string | undefined {
  const { expected, recorded, actual } = step;
  const verb = !expected ? 'removes' : recorded ? 'changes' : 'adds';
  if (getStepItem(step).type === 'skill') return `the update ${verb} a skill`;
  const installed = readInstalledLesson(home, step);
  const versions = [installed, expected].filter((version) => version !== undefined);
  if (versions.some(({ action }) => action !== 'advise')) return `the update ${verb} a guard`;
  if (versions.some(({ match }) => match.always)) return `the update ${verb} an \`always\` lesson`;
  const isUnknown = recorded && !installed && actual?.files.size !== 0;
  return isUnknown ? `the update ${verb} a lesson that may be a guard` : undefined;
}

/** The predicate is false for a revoked item, and if the user ended the subscription, archived the item or deselected it. */
function createRemovalPredicate(
  { selections, lock, target }: SyncState,
  held: HeldChanges,
): (item: ItemVersion) => boolean {
  const archivedKeys = new Set(target.archived.map(getHeldKey));
  // Another subscription may have been all that selected a skill, as its dependency.
  const hasSameSubscriptions = [...lock].every(([name, locked]) =>
    selections.some(
      ({ registry: { subscription } }) => subscription.name === name && hasSameSelection(subscription, locked),
    ),
  );
  const predicates = new Map(
    selections.map(({ registry: { subscription, items, mirror, revoked } }) => {
      const findRevocation = createRevocationLookup(revoked);
      const sourceKeys = new Set([...items, ...(mirror?.discovery?.passedOver ?? [])].map(getItemKey));
      const locked = findLockEntry(subscription, lock);
      // With the same patterns, an item is deselected only if the registry changed a tag, a path or a dependency.
      const hasSamePatterns = locked !== undefined && hasSameSelection(subscription, locked);
      const predicate = (item: ItemVersion): boolean =>
        !findRevocation(item) &&
        (!sourceKeys.has(getItemKey(item)) ||
          (hasSamePatterns && (item.type === 'lesson' || hasSameSubscriptions)) ||
          held.get(getHeldKey(item))?.digest === null);
      return [subscription.name, predicate];
    }),
  );
  return (item) => !archivedKeys.has(getHeldKey(item)) && (predicates.get(item.registry)?.(item) ?? false);
}
