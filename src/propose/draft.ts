// Computes the content of a proposal's branch. Only the user's changes are applied to the registry's version.

import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import type { ItemFile } from '../format/item.ts';
import { createSlug } from '../format/slug.ts';
import { tryRunGit } from '../sources/git/subprocess.ts';
import { areFilesEqual, containsChange, describeFiles, getMainContent, mergeFiles } from './files.ts';
import type { ItemFiles, Proposal, SentProposal } from './records.ts';
import { type Redaction, redactFiles } from './redact-files.ts';
import { resolveItemPath } from './resolve-item-path.ts';
import type { Upstream } from './upstream.ts';

export interface Draft extends Pick<SentProposal, 'original' | 'local' | 'shared' | 'pushed' | 'branch' | 'fork'> {
  /** The item's file or directory in the repository. */
  root: string;
  proposal: Proposal;
  redactions: Redaction[];
  /** The registry has no such item yet. */
  isNew: boolean;
  /** The branch exists, and is not merged. */
  isOpen: boolean;
  tree: string;
  parents: string[];
  /** The branch already has this tree, so no commit is needed. */
  isCurrent: boolean;
}

/** A proposal's item in the registry: its path in the repository, and its files at the tip. */
type UpstreamItem = { upstream: Upstream; proposal: Proposal; root: string; current: ItemFiles };

/** The item's files, the commit's parents, and the commit that supplies the rest of the tree. */
type CommitPlan = { files: ItemFiles; parents: string[]; baseCommit: string };

/** `installed` is the synced version that `local` is an edit of. `patterns` are the subscription's. */
export async function draftProposal(
  upstream: Upstream,
  proposal: Proposal,
  local: ItemFiles,
  installed: readonly ItemFile[] | undefined,
  patterns: readonly string[],
): Promise<Draft> {
  const { id, registry } = proposal;
  const root = await resolveItemPath(upstream, proposal, Boolean(installed), patterns);
  const current = await upstream.readFiles(upstream.tip, root);
  const item = { upstream, proposal, root, current };
  const original: ItemFiles = installed ? await findOriginal(item, installed) : new Map();
  const { files: shared, redactions } = await redactFiles(local, original);

  // An edit of another version needs a new branch: on the old one, upstream changes would be attributed to the user.
  const sent = proposal.sent && areFilesEqual(proposal.sent.original, original) ? proposal.sent : undefined;
  const branchHead = sent && (await upstream.fetchProposed(sent.fork, sent.branch));
  const wasMerged = sent !== undefined && (await isMerged(item, sent, branchHead));
  const isOpen = sent !== undefined && branchHead !== undefined && !wasMerged;
  // Once an earlier proposal is in the registry, only what the user changed since then is new.
  const isFollowUp = sent && (wasMerged || (!installed && current.size > 0)) && !(await wasReverted(item, sent));
  const base = isFollowUp ? sent.shared : original;
  if (!isOpen && base.size === 0 && current.size > 0 && !areFilesEqual(shared, current)) {
    throw new LessonsError('id-taken', `${registry} already has another ${proposal.type} "${id}"`, {
      hint: `Rename yours, or sync, edit ${registry}:${id} and propose that.`,
    });
  }
  const { files, parents, baseCommit } = isOpen
    ? await continueBranch(item, branchHead, sent.shared, shared)
    : { files: mergeOrThrow(item, base, shared), parents: [upstream.tip], baseCommit: upstream.tip };
  if (areFilesEqual(files, current)) throw createNoChangeError(item, original, shared);

  // An interrupted push of a new branch may still arrive. Under the same name, it cannot become a second branch.
  const pendingBranch =
    proposal.pendingPush?.branch === proposal.sent?.branch ? undefined : proposal.pendingPush?.branch;
  const newBranch = `propose/${createSlug(id.slice(-60), 60) || proposal.type}-${randomBytes(3).toString('hex')}`;
  const before = await upstream.readFiles(baseCommit, root);
  const tree = await upstream.writeTree(baseCommit, root, before, files);
  // Differs from `files` if an edited file is also the target of a link.
  const pushed = await upstream.readFiles(tree, root);
  return {
    ...{
      root,
      proposal,
      original,
      local,
      shared,
      pushed,
      tree,
      redactions,
      parents,
      isOpen,
      isNew: current.size === 0,
    },
    branch: isOpen ? sent.branch : (pendingBranch ?? newBranch),
    fork: isOpen ? sent.fork : undefined,
    isCurrent: isOpen && parents.length === 1 && areFilesEqual(before, files),
  };
}

/** Returns `proposal` with its `pendingPush` as `sent`, if that push reached the registry. */
export async function resolvePendingPush(
  upstream: Upstream,
  proposal: Proposal,
  patterns: readonly string[],
): Promise<Proposal> {
  const { pendingPush, ...confirmed } = proposal;
  if (!pendingPush) return proposal;
  const { fork, branch, commit, original } = pendingPush;
  const branchTip = await upstream.fetchProposed(fork, branch);
  let hasArrived: boolean;
  if (branchTip === undefined) {
    const root = await resolveItemPath(upstream, proposal, original.size > 0, patterns);
    hasArrived = await isMerged({ upstream, root }, pendingPush);
  } else {
    // Only this push can have created a new branch, whatever a reviewer has done to it since.
    const isNewBranch = branch !== proposal.sent?.branch;
    hasArrived = isNewBranch || (await tryRunGit(['merge-base', branchTip, commit], upstream.remote)) === commit;
  }
  return hasArrived ? { ...confirmed, sent: pendingPush } : proposal;
}

/** Only hashes are kept of what was installed, so its text comes from the registry's history. */
async function findOriginal(item: UpstreamItem, installed: readonly ItemFile[]): Promise<ItemFiles> {
  const { id, type, registry } = item.proposal;
  const hint = `Keep a copy of your change, run \`lessons sync\` and \`lessons reset ${id}\`, and make it again.`;
  if (item.current.size === 0) {
    const message = `"${id}" was removed from ${registry} or renamed after you edited it`;
    throw new LessonsError('removed-upstream', message, { hint });
  }
  const getContentKey = (files: readonly ItemFile[]): string =>
    files
      .map(({ path, sha256 }) => `${sha256} ${type === 'skill' ? path : ''}`)
      .sort()
      .join();
  // `sync` leaves out some files, such as those over the size limit.
  const installedNames = new Set(installed.map(({ path }) => (type === 'skill' ? path : '')));
  for await (const version of item.upstream.readHistory(item.root)) {
    const files = new Map([...version].filter(([name]) => installedNames.has(name)));
    if (getContentKey(describeFiles(files)) === getContentKey(installed)) return files;
  }
  const message = `The version of "${id}" that you edited is not in the history of ${registry}`;
  throw new LessonsError('unknown-base', message, { hint });
}

/** A squash or a rebase makes new commits, so the item's content counts too. */
async function isMerged(
  { upstream, root }: Pick<UpstreamItem, 'upstream' | 'root'>,
  sent: SentProposal,
  branchHead?: string,
): Promise<boolean> {
  const last = branchHead ?? sent.commit;
  if ((await upstream.findMergeBase(last)) === last) return true;
  const proposed = branchHead ? await upstream.readFiles(branchHead, root) : sent.pushed;
  for await (const files of upstream.readHistory(root, sent.target)) if (areFilesEqual(files, proposed)) return true;
  return false;
}

/** True if none of the change remains upstream. A partial revert is treated as deliberate. */
async function wasReverted({ upstream, current }: UpstreamItem, sent: SentProposal): Promise<boolean> {
  if (!containsChange(current, sent.shared, sent.original)) return false;
  const main = getMainContent(sent.pushed);
  const wasMoved = current.size === 0 && main && (await upstream.hasContent(main.bytes));
  return !wasMoved;
}

function createNoChangeError(
  { proposal, current }: UpstreamItem,
  original: ItemFiles,
  shared: ItemFiles,
): LessonsError {
  const { id, registry } = proposal;
  if (containsChange(current, original, shared)) {
    const hint = areFilesEqual(original, shared) ? 'Edit it first.' : 'Run `lessons sync` to install it.';
    return new LessonsError('nothing-to-propose', `${registry} already has "${id}" with all your changes`, { hint });
  }
  const message = `Your version of "${id}" was merged into ${registry}, and has changed there since`;
  const hint = `Run \`lessons sync\`, and edit the version of ${registry}.`;
  return new LessonsError('nothing-to-propose', message, { hint });
}

/** Plans a commit on top of the branch, which preserves a reviewer's commits. */
async function continueBranch(
  item: UpstreamItem,
  branchHead: string,
  sent: ItemFiles,
  shared: ItemFiles,
): Promise<CommitPlan> {
  const { upstream, root, current } = item;
  const onBranch = { ...item, current: await upstream.readFiles(branchHead, root) };
  const files = mergeOrThrow(onBranch, sent, shared, 'the pull request');
  const withoutMerge: CommitPlan = { files, parents: [branchHead], baseCommit: branchHead };
  const ancestor = await upstream.findMergeBase(branchHead);
  const baseFiles = ancestor === undefined ? current : await upstream.readFiles(ancestor, root);
  if (ancestor === undefined || areFilesEqual(baseFiles, current)) return withoutMerge;
  const changedPaths = (await upstream.git(['diff-tree', '-r', '-z', '--name-only', ancestor, branchHead])).split('\0');
  // If the branch changes other files too, the forge merges it.
  if (root !== '.' && changedPaths.some((path) => path && !`${path}/`.startsWith(`${root}/`))) return withoutMerge;
  return { files: mergeOrThrow(item, baseFiles, files), parents: [branchHead, upstream.tip], baseCommit: upstream.tip };
}

function mergeOrThrow(item: UpstreamItem, base: ItemFiles, ours: ItemFiles, location?: string): ItemFiles {
  const { id, path, registry } = item.proposal;
  const { files, conflicts } = mergeFiles(base, ours, item.current);
  if (conflicts.length === 0) return files;
  const names = conflicts.map((name) => posix.join(id, name)).join(', ');
  throw new LessonsError('conflict', `Someone changed the same lines of ${names} in ${location ?? registry}`, {
    hint: `Nothing was sent. Make those lines of ${path} the same as theirs and propose again, or sync and \`lessons reset ${id}\`.`,
  });
}
