// After a merge, the registry's version replaces the local item. Changes made since the proposal become an
// edit of it, and the local item is backed up first.
import { chmodSync, cpSync, existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { toFailure } from '../format/errors.ts';
import { getItemKey } from '../format/item.ts';
import { extractBody } from '../format/markdown.ts';
import { readConfig } from '../home/config.ts';
import { getHeldKey, readHeldChanges, writeHeldChanges } from '../home/held.ts';
import { getInstallPath } from '../home/installed.ts';
import { type Home, isInside, resolveRealPath, type Workspace } from '../home/paths.ts';
import { writeAtomic } from '../home/write-file.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { computeFingerprint, computeSimilarity } from '../lint/review/near-duplicate.ts';
import { tryRunGit } from '../sources/git/subprocess.ts';
import { createBackupDirectory } from '../sync/backup.ts';
import { markContributed } from '../sync/contributions.ts';
import { updateGitignore } from '../sync/gitignore.ts';
import { getHoldReason } from '../sync/hold.ts';
import { SkillLinks } from '../sync/links.ts';
import { type Change, createChange, type HomeReport } from '../sync/report.ts';
import { resetItem } from '../sync/reset-item.ts';
import { type HomeSyncOptions, type SyncState, withSyncState } from '../sync/resolve-sync-state.ts';
import { planStep } from '../sync/steps.ts';
import { resolveSubscriptionRequest } from '../sync/subscribe.ts';
import { getUpdatePolicy } from '../sync/update-policy.ts';
import {
  areFilesEqual,
  containsChange,
  describeFiles,
  getMainContent,
  joinHashes,
  listChangedPaths,
  mergeFiles,
} from './files.ts';
import { readLocalFiles } from './local-files.ts';
import {
  belongsToSubscription,
  deleteProposal,
  type ItemFiles,
  type Proposal,
  readProposals,
  type SentProposal,
} from './records.ts';
import { hasRedactedTriggers } from './redact-files.ts';

interface ReconcileContext {
  workspace: Workspace;
  home: Home;
  syncState: SyncState;
  options: HomeSyncOptions;
  proposal: Proposal;
  item: RegistryItem;
}

/** A reviewer may reword a contribution. Below this, it is taken for someone else's item with the same id. */
const MIN_SIMILARITY = 0.4;

export async function reconcileMerged(
  workspace: Workspace,
  home: Home,
  report: HomeReport,
  options: HomeSyncOptions,
): Promise<HomeReport> {
  const { registries = [] } = readConfig(home);
  const isActive = (proposal: Proposal): boolean =>
    existsSync(proposal.path) && registries.some((other) => belongsToSubscription(proposal, other));
  const proposals = readProposals(home);
  if (!options.dryRun) for (const proposal of proposals) if (!isActive(proposal)) deleteProposal(home, proposal);
  // An interrupted push may have been merged too. `containsContribution` decides that from the content.
  const sent = proposals
    .map((proposal) => ({ ...proposal, sent: proposal.sent ?? proposal.pendingPush }))
    .filter((proposal) => proposal.sent && !proposal.queued && isActive(proposal));
  if (sent.length === 0) return report;

  // A sync of one registry must not install an item of another that an unattended sync has held.
  const { request } = options;
  const requestedName =
    request && resolveSubscriptionRequest(request, registries, home, workspace.cwd).subscription.name;
  // A dry run caches nothing, so it fetches again.
  const stateOptions = options.dryRun ? options : { cached: true, offline: true };
  return withSyncState(workspace, home, stateOptions, async (syncState) => {
    let { changes } = report;
    for (const proposal of sent) {
      const item = findRegistryItem(proposal, syncState);
      if (!item || (request && item.registry !== requestedName)) continue;
      const change = await reconcileProposal({ workspace, home, syncState, options, proposal, item }).catch((error) =>
        createChange('failed', item, `your own copy stays: ${toFailure(error).message}`),
      );
      const isOther = (other: Change): boolean =>
        other.registry !== item.registry || getItemKey(other) !== getItemKey(item);
      if (change) changes = [...changes.filter(isOther), change];
    }
    return { ...report, changes };
  });
}

/** Looks up by id, or by content if a reviewer moved the item. */
function findRegistryItem({ type, id, registry, sent }: Proposal, { target }: SyncState): RegistryItem | undefined {
  const items = [...target.items.values()].filter((item) => item.registry === registry && item.type === type);
  const pushed = joinHashes(describeFiles(sent?.pushed ?? new Map()));
  return items.find((item) => item.id === id) ?? items.find(({ files }) => joinHashes(files) === pushed);
}

async function reconcileProposal(context: ReconcileContext): Promise<Change | undefined> {
  const { home, syncState, options, proposal, item } = context;
  const sent = proposal.sent as SentProposal;
  const current: ItemFiles = new Map(
    item.files.map((file) => [
      item.type === 'skill' ? file.path : '',
      { bytes: item.bucket.readContent(item, file), executable: file.executable },
    ]),
  );
  const [installPath, isEdit] = [getInstallPath(item), sent.original.size > 0];
  const isAtInstallPath = resolveRealPath(proposal.path) === resolveRealPath(join(home.dir, installPath));
  const recorded = syncState.installed.items.get(installPath);
  const step = { installPath, expected: item, recorded };
  const { action } = planStep(home, step, { subscribed: new Set([item.registry]) });
  const finish = (change?: Change): Change | undefined => {
    if (options.dryRun) return change;
    if (!isEdit && change?.action !== 'kept') markContributed(home, syncState.installed, installPath);
    deleteProposal(home, proposal);
    return change;
  };
  // An override is not merged while the registry still has the included item, however similar the two are.
  if ((item.includedFrom && !isEdit) || !containsContribution(current, sent)) return undefined;
  // Sync has already left a single copy.
  if (isAtInstallPath && ['record', 'adopt', 'update', 'edited'].includes(action)) return finish();
  // The install path holds another item, which the user must resolve first.
  if (!isAtInstallPath && (isEdit || !['record', 'create'].includes(action))) return undefined;
  if (hasRedactedTriggers(sent)) {
    const reason = `its trigger was redacted in the proposal, so ${proposal.path} stays in use; propose it again`;
    return createChange('conflict', item, reason);
  }
  if (await isInOtherRepository(proposal.path, home))
    return finish(
      createChange('kept', item, `your contribution was merged; remove ${proposal.path} from its repository`),
    );

  const { files: local } = await readLocalFiles(proposal, sent.local, { isEdit });
  if (options.holdExecutables && getHoldReason(item, describeFiles(local))) return undefined;
  const held = readHeldChanges(home);
  // The user has reviewed only what they wrote.
  if (held.has(getHeldKey(item)) && !areFilesEqual(current, local) && needsReview(context)) return undefined;
  const { files, conflicts } = mergeFiles(sent.local, local, current);
  if (conflicts.length > 0) {
    const remedy = isAtInstallPath ? '' : `; move your change to ${item.registry}:${item.id} and delete that copy`;
    const reason = `your contribution was merged, and ${proposal.path} has since changed in the same lines`;
    return createChange('conflict', item, reason + remedy);
  }
  const backup = options.dryRun
    ? undefined
    : await replaceLocalCopy(context, { current, files, local }, isAtInstallPath);
  if (!options.dryRun && held.delete(getHeldKey(item))) await writeHeldChanges(home, held);
  const notes = [
    'your contribution was merged',
    areFilesEqual(files, current) ? '' : 'your later changes are kept as an edit',
    backup ? `your copy is in ${backup}` : '',
  ];
  return finish(createChange(isEdit ? 'updated' : 'added', item, notes.filter(Boolean).join('; ')));
}

/** Returns false for the plan of a manual sync, and for an unattended sync under `auto`, which holds only new code. */
function needsReview({ home, syncState, options, item }: ReconcileContext): boolean {
  const registry = syncState.selections.find(({ registry }) => registry.subscription.name === item.registry)?.registry;
  if (options.dryRun && !options.isStatus) return false;
  return (
    !options.holdExecutables || (registry !== undefined && getUpdatePolicy(home, registry.subscription) === 'review')
  );
}

function containsContribution(current: ItemFiles, { original, shared, pushed }: SentProposal): boolean {
  if (areFilesEqual(current, pushed)) return true;
  if (original.size > 0) return containsChange(current, original, shared);
  const [pushedBody = '', other = ''] = [pushed, current].map((files) =>
    extractBody(getMainContent(files)?.bytes ?? new Uint8Array()),
  );
  return (
    (pushedBody.trim() !== '' && other.includes(pushedBody.trim())) ||
    computeSimilarity(computeFingerprint(pushedBody), computeFingerprint(other)) >= MIN_SIMILARITY
  );
}

/** Other people may depend on a file that is committed. */
async function isInOtherRepository(path: string, home: Home): Promise<boolean> {
  if (isInside(resolveRealPath(dirname(path)), resolveRealPath(home.dir))) return false;
  return Boolean(await tryRunGit(['--literal-pathspecs', 'ls-files', '--', basename(path)], { cwd: dirname(path) }));
}

/** Returns the path of the backup. */
async function replaceLocalCopy(
  { workspace, home, syncState, item, proposal: { path, type } }: ReconcileContext,
  { current, files, local }: Record<'current' | 'files' | 'local', ItemFiles>,
  isAtInstallPath: boolean,
): Promise<string> {
  const installPath = join(home.dir, getInstallPath(item));
  const links = new SkillLinks(home, workspace.user);
  const backup =
    (await resetItem(home, item, syncState.installed, item, { links, subscribed: new Set([item.registry]) })) ??
    join(createBackupDirectory(home), basename(path));
  if (!existsSync(backup))
    cpSync(resolveRealPath(path), backup, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  const copy = resolveRealPath(backup);
  // What was never proposed, such as settings, stays with the skill.
  const isUnproposed = (from: string): boolean => !local.has(from.slice(copy.length + 1).replaceAll('\\', '/'));
  if (type === 'skill')
    cpSync(copy, installPath, { recursive: true, force: false, verbatimSymlinks: true, filter: isUnproposed });

  const removedPaths = [...local.keys()].filter((name) => !files.has(name));
  for (const name of new Set([...listChangedPaths(current, files), ...removedPaths])) {
    const [file, target] = [files.get(name), join(installPath, name)];
    if (file) {
      writeAtomic(target, file.bytes);
      chmodSync(target, file.executable ? 0o755 : 0o644);
    } else rmSync(target, { force: true });
  }
  if (!isAtInstallPath) rmSync(path, { recursive: true });
  const unlinked = links.ensure(syncState.installed.items.values());
  if (home.scope === 'project') updateGitignore(home, syncState, new Set(unlinked.map(({ id }) => id)));
  return backup;
}
