// Summarizes what a sync installs, in the markdown that a registry's pull request has.
import { formatQualifiedId } from '../format/ids.ts';
import { compareItems, getItemKey, type Item, type ItemFile } from '../format/item.ts';
import { getMainFile } from '../format/layout.ts';
import type { ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { compareItemVersions, type ItemChange } from '../library/changes/item-change.ts';
import { formatInlineCode, renderChangeSections, renderDocument } from '../library/changes/markdown.ts';
import { fetchRegistry } from '../library/registries/fetch-registry.ts';
import type { Registry, RegistryItem } from '../library/registries/registry.ts';
import { STARTER } from '../library/registries/subscription.ts';
import { findIncomingCode, readInstalledLesson } from './hold.ts';
import { listLockChanges } from './lock-changes.ts';
import type { HomeSyncOptions, SyncState } from './resolve-sync-state.ts';
import { isWrite, type Step } from './steps.ts';
import { getStepItem } from './update-policy.ts';

/** The changes to one registry. */
export interface SummarySection {
  registry: string;
  commit: string | null;
  previousCommit?: string | null;
  changes: ItemChange[];
  /** Omits the list of items, which for a first install is the whole registry. */
  isBrief?: boolean;
}

const MAX_BRIEF_LINES = 24;

export function describeIncomingStep(home: Home, step: Step): ItemChange {
  const previous = step.recorded && { item: readInstalledLesson(home, step), files: step.actual?.files.values() };
  return describeVersions(getStepItem(step), previous, step.expected);
}

function describeVersions(
  ref: Pick<ItemVersion, 'type' | 'id'> & Partial<ItemVersion>,
  previous: { item?: Item; files?: Iterable<ItemFile> } | undefined,
  next: RegistryItem | undefined,
): ItemChange {
  const { type, id, files } = ref;
  const change = !previous ? 'added' : next ? 'changed' : 'removed';
  const file = next?.main ?? (files ? getMainFile({ type, id, files }).path : id);
  const codeFindings = next ? findIncomingCode(next, previous?.files) : [];
  const comparison = compareItemVersions({ change, type, id, file, codeFindings }, previous?.item, next);
  return next?.includedFrom ? { ...comparison, includedFrom: next.includedFrom } : comparison;
}

/** Returns undefined if no section has anything to show. */
export async function renderSummary(sections: readonly SummarySection[]): Promise<string | undefined> {
  const blocks = sections.flatMap(({ registry, commit, previousCommit, changes, isBrief }) => {
    let [heading = '', ...lines] = renderChangeSections({ changes: changes.sort(compareItems), configChanged: false });
    if (isBrief) lines = lines.slice(0, lines.indexOf('### Items') - 1);
    if (isBrief && lines.length > MAX_BRIEF_LINES)
      lines = [...lines.slice(0, MAX_BRIEF_LINES), `- and ${lines.length - MAX_BRIEF_LINES} more`];
    if (lines.length === 0 && (isBrief || !previousCommit)) return [];
    const from = previousCommit ? ` from ${formatInlineCode(previousCommit)} to` : ' at';
    const origin = `Registry ${formatInlineCode(registry)}${commit ? `${from} ${formatInlineCode(commit)}` : ''}`;
    return [[heading, '', origin, ...lines]];
  });
  return blocks.length > 0 ? renderDocument(...blocks) : undefined;
}

export const getRegistryCommit = ({ pin, mirror }: Registry): string | null => pin?.commit ?? mirror?.commit ?? null;

/** Returns the summary of `steps`, and the qualified ids of the items whose code they would install. */
export async function summarizeSteps(
  home: Home,
  { selections, installed }: SyncState,
  steps: readonly Step[],
): Promise<{ summary?: string; ids: string[] }> {
  const installedNames = new Set([...installed.items.values()].map(({ registry }) => registry));
  const ids: string[] = [];
  const sections = selections.flatMap(({ registry }): SummarySection[] => {
    const { name, source } = registry.subscription;
    const isBrief = !installedNames.has(name);
    // The starter is part of the package that the user installed.
    if (isBrief && source === STARTER.source) return [];
    const changes = steps
      .filter((step) => getStepItem(step).registry === name)
      .map((step) => {
        const change = describeIncomingStep(home, step);
        if (isWrite(step) && change.codeFindings.length > 0)
          ids.push(formatQualifiedId({ source: name, id: change.id }));
        return change;
      });
    return [{ registry: name, commit: getRegistryCommit(registry), changes, isBrief }];
  });
  return { summary: await renderSummary(sections), ids };
}

/** Compares the project's lock with the one that this sync writes. What this machine has installed is irrelevant. */
export async function summarizeLockUpdate(
  home: Home,
  { selections, lock }: SyncState,
  { offline, unattended }: HomeSyncOptions,
): Promise<string | undefined> {
  const sections: SummarySection[] = [];
  for (const selection of selections.filter(({ registry }) => registry.mirror)) {
    const { name } = selection.registry.subscription;
    const [locked, commit] = [lock.get(name), getRegistryCommit(selection.registry)];
    const lockChanges = listLockChanges(locked, selection);
    if (lockChanges.length === 0 && commit === locked?.commit) continue;
    const { source, path, only, except, include } = locked ?? selection.registry.subscription;
    const previous =
      locked && lockChanges.some(({ wasLocked }) => wasLocked)
        ? await fetchRegistry(home, { name, source, path, only, except, include }, { pin: locked, offline, unattended })
        : undefined;
    const previousItems = new Map(previous?.items.map((item) => [getItemKey(item), item]));
    const changes = lockChanges.map(({ wasLocked, next, ...ref }) => {
      const item = previousItems.get(getItemKey(ref));
      const change = describeVersions(next ?? item ?? ref, wasLocked ? { item, files: item?.files } : undefined, next);
      // A source without history may no longer have the locked version.
      return wasLocked && !item && ref.type === 'lesson' ? { ...change, mayWeakenGuard: true } : change;
    });
    sections.push({ registry: name, commit, previousCommit: locked?.commit, changes });
  }
  return renderSummary(sections);
}
