// Collects the incoming changes and the local edits of a home, without installing anything.
import type { Failure } from '../format/errors.ts';
import { getInstallPath } from '../home/installed.ts';
import { withMutex } from '../home/mutex.ts';
import type { Home, Workspace } from '../home/paths.ts';
import type { ItemChange } from '../library/changes/item-change.ts';
import { diffIncomingItem, diffItem, type FileDiff, type IncomingFileDiff } from './diff-item.ts';
import { describeIncomingStep, getRegistryCommit, renderSummary, type SummarySection } from './incoming-summary.ts';
import type { SyncedRef } from './report.ts';
import { type HomeSyncOptions, type SyncState, withSyncState } from './resolve-sync-state.ts';
import { hasLocalChanges, isWrite, planSync, type Step } from './steps.ts';
import { createRevocationReasonLookup } from './target-state.ts';
import { getStepItem } from './update-policy.ts';

export interface ItemDiff extends SyncedRef {
  home: Home['scope'];
  /** The local edits. In a conflict, they are compared with the incoming version. */
  files: FileDiff[];
  /** Absent if the registry has not changed the item. */
  incoming?: {
    change: ItemChange['change'];
    commit: string | null;
    /** From the installed version to the incoming one. Empty in a conflict. */
    files: IncomingFileDiff[];
    /** The change is not in the project's lock yet. */
    needsUpdate?: true;
    /** Why the registry revoked the installed version. The next sync removes it without review. */
    revoked?: string;
  };
}

export interface DiffEntry {
  diff: ItemDiff;
  change?: ItemChange;
  /** The registry has no readable version of the item. */
  isSkipped?: boolean;
  /** Why the item is revoked, if it is not installed. */
  revocationReason?: string;
}

interface HomeDiff {
  /** By install path. */
  entries: Map<string, DiffEntry>;
  errors: (Failure & { registry: string })[];
}

interface DiffHomeOptions extends Pick<HomeSyncOptions, 'offline' | 'onProgress'> {
  /** Selects every item whose id contains it, changed or not. By default, the changed items are selected. */
  idPart?: string;
}

/** For a project whose lock is installed, the incoming changes are those of `--update`. */
export function diffHome(workspace: Workspace, home: Home, options: DiffHomeOptions): Promise<HomeDiff> {
  const { offline, onProgress, idPart } = options;
  const diffState = (update: boolean): Promise<HomeDiff> =>
    withSyncState(workspace, home, { dryRun: true, update, offline, onProgress }, async (state) => ({
      entries: collectEntries(home, state, idPart),
      errors: state.selections.flatMap(({ registry: { subscription, error } }) =>
        error ? [{ ...error, registry: subscription.name }] : [],
      ),
    }));
  return withMutex(home, async () => {
    const result = await diffState(false);
    if (home.scope === 'user' || offline || [...result.entries.values()].some(({ change }) => change)) return result;
    const { entries, errors } = await diffState(true);
    for (const [installPath, { diff, change }] of entries) {
      if (!diff.incoming) continue;
      const files = result.entries.get(installPath)?.diff.files ?? [];
      result.entries.set(installPath, {
        change,
        diff: { ...diff, files, incoming: { ...diff.incoming, needsUpdate: true } },
      });
    }
    return { entries: result.entries, errors };
  });
}

function collectEntries(home: Home, state: SyncState, idPart: string | undefined): HomeDiff['entries'] {
  const { target, installed, selections } = state;
  const commits = new Map(selections.map(({ registry }) => [registry.subscription.name, getRegistryCommit(registry)]));
  const getRevocationReason = createRevocationReasonLookup(selections);
  const plan = planSync(home, target, installed, { subscribed: new Set(commits.keys()) });
  const steps = new Map(plan.map((step) => [step.installPath, step]));
  const isChange = (step: Step): boolean => hasLocalChanges(step) || isWrite(step) || step.action === 'remove';
  const installPaths =
    idPart === undefined
      ? plan.filter(isChange).map(({ installPath }) => installPath)
      : [...target.items, ...installed.items].filter(([, { id }]) => id.includes(idPart)).map(([path]) => path);

  const createEntry = (installPath: string): DiffEntry => {
    const [expected, recorded] = [target.items.get(installPath), installed.items.get(installPath)];
    const { type, id, registry } = getStepItem({ expected, recorded });
    const diff: ItemDiff = { type, id, registry, home: home.scope, files: [] };
    if (target.skippedPaths.has(installPath)) return { diff, isSkipped: true };
    const step = steps.get(installPath);
    const isIncoming = step && isChange(step) && expected?.digest !== recorded?.digest;
    if (!isIncoming || hasLocalChanges(step)) diff.files = diffItem(home, expected, recorded);
    if (!isIncoming) return { diff };
    const change = describeIncomingStep(home, step);
    const files = hasLocalChanges(step) ? [] : diffIncomingItem(home, expected, recorded);
    const revoked = recorded && getRevocationReason(recorded);
    diff.incoming = {
      change: change.change,
      commit: commits.get(registry) ?? null,
      files,
      ...(revoked && { revoked }),
    };
    return { diff, change };
  };
  const entries = new Map([...new Set(installPaths)].map((installPath) => [installPath, createEntry(installPath)]));
  for (const item of idPart === undefined ? [] : target.revoked) {
    const { type, id, registry } = item;
    const revocationReason = getRevocationReason(item) ?? '';
    if (!entries.has(getInstallPath(item)))
      entries.set(getInstallPath(item), {
        diff: { type, id, registry, home: home.scope, files: [] },
        revocationReason,
      });
  }
  return entries;
}

export async function summarizeEntries(entries: readonly DiffEntry[]): Promise<{ summary?: string }> {
  const sections = new Map<string, SummarySection>();
  for (const { diff, change } of entries) {
    if (!change) continue;
    const { home, registry, incoming } = diff;
    const section = sections.get(`${home}:${registry}`) ?? { registry, commit: incoming?.commit ?? null, changes: [] };
    section.changes.push(change);
    sections.set(`${home}:${registry}`, section);
  }
  const summary = await renderSummary([...sections.values()]);
  return summary ? { summary } : {};
}
