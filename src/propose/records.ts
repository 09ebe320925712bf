// Stores one file per proposal, until sync finds it merged. Property names are part of the stored format.

import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { computeSha256 } from '../format/digest.ts';
import { hasCode } from '../format/errors.ts';
import { getItemKey, type IncludeOrigin, type ItemRef } from '../format/item.ts';
import type { Subscription } from '../home/config.ts';
import { getProposalsDirectory, listProposalFiles, PROPOSAL_SUFFIX } from '../home/homes.ts';
import { withMutex } from '../home/mutex.ts';
import { type Home, isInside } from '../home/paths.ts';
import { secureStateDirectory } from '../home/state-directory.ts';
import { writeAtomic } from '../home/write-file.ts';

/** One version of an item, by path below a skill's directory. A lesson's one file has the empty path. */
export type ItemFiles = Map<string, { bytes: Buffer; executable: boolean }>;

export interface SentProposal {
  /** The synced version that the user edited; empty for an item of their own. */
  original: ItemFiles;
  /** The files on disk, after redaction, and on the branch after merging. */
  local: ItemFiles;
  shared: ItemFiles;
  pushed: ItemFiles;
  branch: string;
  commit: string;
  /** The tip of the registry's branch at the time. */
  target: string;
  /** The `owner/name` of the fork that holds the branch. */
  fork?: string;
  url?: string;
}

export interface Proposal extends ItemRef {
  registry: string;
  /** The subscription's source. If the name later refers to another source, nothing is sent there. */
  source: string;
  /** The lesson's file or the skill's directory. */
  path: string;
  /** Set for an edit of an included item. */
  includedFrom?: IncludeOrigin;
  /** The proposal goes to the repository of `includedFrom` instead of to `source`. */
  isForOrigin?: boolean;
  /** Set while the registry is unreachable. `digest` identifies the files that the user shared. */
  queued?: { digest: string; mayFork: boolean };
  sent?: SentProposal;
  /** Saved before a push, and replaced by `sent` after it. If it is still set, the push may or may not have arrived. */
  pendingPush?: SentProposal;
}

/** Skips a corrupt record: the user's files stay, and proposing again opens a new pull request. */
export function readProposals(home: Home, onCorrupt?: (file: string) => void): Proposal[] {
  return listProposalFiles(home).flatMap((file) => {
    try {
      const saved = deserialize(readFileSync(file)) as Proposal;
      return [{ ...saved, path: resolve(home.root, saved.path) }];
    } catch (error) {
      if (hasCode(error, 'EACCES', 'EPERM', 'EMFILE')) throw error;
      onCorrupt?.(file);
      return [];
    }
  });
}

/** Returns `proposal` with the `sent` and `pendingPush` that are saved for the same item and source. */
export function loadPushState(home: Home, proposal: Proposal): Proposal {
  const subscription = { name: proposal.registry, source: proposal.source };
  const { sent, pendingPush } =
    readProposals(home).find(
      (saved) => getItemKey(saved) === getItemKey(proposal) && belongsToSubscription(saved, subscription),
    ) ?? {};
  return { ...proposal, sent, pendingPush };
}

export function belongsToSubscription({ registry, source }: Proposal, subscription: Subscription): boolean {
  return registry === subscription.name && source.replace(/#.*/, '') === subscription.source.replace(/#.*/, '');
}

export function saveProposal(home: Home, proposal: Proposal): void {
  // A project's records follow it when it is moved.
  const path = isInside(proposal.path, home.root) ? relative(home.root, proposal.path) : proposal.path;
  writeAtomic(getProposalFile(home, proposal), serialize({ ...proposal, path }));
}

export function deleteProposal(home: Home, proposal: Proposal): void {
  rmSync(getProposalFile(home, proposal), { force: true });
}

/** Separate from the home's lock, so that a confirmation prompt does not block a sync. */
export function withProposalsLock<T>(home: Home, callback: () => Promise<T>): Promise<T> {
  secureStateDirectory(getProposalsDirectory(home));
  // The records hold the user's text from before redaction.
  mkdirSync(getProposalsDirectory(home), { recursive: true, mode: 0o700 });
  return withMutex({ ...home, state: getProposalsDirectory(home) }, callback);
}

function getProposalFile(home: Home, proposal: Proposal): string {
  const hash = computeSha256(`${proposal.registry}:${getItemKey(proposal)}`);
  return join(getProposalsDirectory(home), hash.slice(0, 32) + PROPOSAL_SUFFIX);
}
