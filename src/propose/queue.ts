import { existsSync } from 'node:fs';
import { type Failure, hasCode, LessonsError, toFailure } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import { readConfig } from '../home/config.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { computeFilesDigest } from './files.ts';
import {
  belongsToSubscription,
  deleteProposal,
  loadPushState,
  type Proposal,
  readProposals,
  saveProposal,
  withProposalsLock,
} from './records.ts';
import { type ProposeResult, submitWithoutPreview } from './send.ts';
import { type ProposalTarget, readProposalFiles } from './target.ts';

export interface QueueResult extends ItemRef {
  registry: string;
  /** `queued`: the next sync retries. `refused`: it was dequeued, and the local item is unchanged. */
  outcome: ProposeResult['outcome'] | 'queued' | 'refused';
  url: string | null;
  error?: Failure;
}

export type ShareResult = { retain: 'retained'; proposal: ProposeResult } | { retain: 'queued'; registry: string };

const OFFLINE_CODES = ['unreachable', 'timeout'] as const;

/** The caller holds the proposals lock. */
export async function sendOrQueue(target: ProposalTarget, cwd: string, mayFork: boolean): Promise<ShareResult> {
  const { home, proposal } = target;
  try {
    return { retain: 'retained', proposal: await submitWithoutPreview(target, cwd, mayFork) };
  } catch (error) {
    if (!hasCode(error, ...OFFLINE_CODES)) throw error;
    // The failed attempt may have saved a `pendingPush`.
    const digest = computeFilesDigest((await readProposalFiles(home, proposal)).files);
    saveProposal(home, { ...loadPushState(home, proposal), queued: { digest, mayFork } });
    return { retain: 'queued', registry: proposal.registry };
  }
}

export async function sendQueue(workspace: Workspace, home: Home): Promise<QueueResult[]> {
  if (!readProposals(home).some(({ queued }) => queued)) return [];
  return withProposalsLock(home, async () => {
    const results: QueueResult[] = [];
    const registryErrors = new Map<string, Failure | undefined>();
    for (const proposal of readProposals(home).filter(({ queued }) => queued)) {
      const { type, id, registry } = proposal;
      const result = registryErrors.has(registry)
        ? { outcome: 'queued' as const, url: null, error: registryErrors.get(registry) }
        : await sendQueuedProposal(workspace, home, proposal);
      if (result?.outcome === 'queued') registryErrors.set(registry, result.error);
      if (result) results.push({ type, id, registry, ...result });
    }
    return results;
  });
}

/** Deleting the item, or the subscription, takes it out of the queue. */
async function sendQueuedProposal(
  workspace: Workspace,
  home: Home,
  { queued, ...proposal }: Proposal,
): Promise<Pick<QueueResult, 'outcome' | 'url' | 'error'> | undefined> {
  const dequeue = (): void => {
    // Read again, because a failed attempt may have saved a `pendingPush`.
    const saved = loadPushState(home, proposal);
    (saved.sent || saved.pendingPush ? saveProposal : deleteProposal)(home, saved);
  };
  const subscription = readConfig(home).registries?.find((other) => belongsToSubscription(proposal, other));
  if (!subscription || !existsSync(proposal.path)) return void dequeue();
  try {
    if (computeFilesDigest((await readProposalFiles(home, proposal)).files) !== queued?.digest) {
      throw new LessonsError('changed', `"${proposal.id}" changed after you shared it, so it was not sent`, {
        hint: `Run \`lessons propose ${proposal.id}\`.`,
      });
    }
    const target = { home, subscription, proposal: { ...proposal, queued } };
    const { outcome, url, error } = await submitWithoutPreview(target, workspace.cwd, queued.mayFork);
    return { outcome, url, error };
  } catch (error) {
    const isRetryable = hasCode(error, ...OFFLINE_CODES, 'auth', 'no-identity');
    if (!isRetryable) dequeue();
    return { outcome: isRetryable ? 'queued' : 'refused', url: null, error: toFailure(error) };
  }
}
