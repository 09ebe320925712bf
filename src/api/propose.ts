import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { type ShareResult, sendOrQueue } from '../propose/queue.ts';
import { type ProposalPreview, type ProposeResult, sendProposals } from '../propose/send.ts';
import { type ProposalTarget, withProposalTargets } from '../propose/target.ts';

export type { ProposalPreview, ProposeResult, ShareResult };

export interface ShareOptions extends WorkspaceOptions {
  /** Defaults to the registry that the item came from or went to before, or else to the only one. */
  registry?: string;
}

export interface ProposeOptions extends ShareOptions {
  /** Show what would be sent, and send nothing. */
  dryRun?: boolean;
  /** Called before sending, which proceeds only if it returns true. Without it, a doubtful value is an error. */
  confirm?: (preview: ProposalPreview) => Promise<boolean>;
}

export interface ProposeAllOptions extends Omit<ProposeOptions, 'confirm'> {
  /** As for one item, with one preview per item. */
  confirm?: (previews: ProposalPreview[]) => Promise<boolean>;
}

/** Sends a local item, or an edit of a synced one, to a registry as a pull request. */
export async function proposeItem(id: string, options: ProposeOptions = {}): Promise<ProposeResult> {
  const { confirm } = options;
  const confirmFirst = confirm && (([preview]: ProposalPreview[]) => confirm(preview as ProposalPreview));
  return (await proposeItems([id], { ...options, confirm: confirmFirst }))[0] as ProposeResult;
}

/** Sends several items as one pull request, and returns one result per item. */
export async function proposeItems(ids: readonly string[], options: ProposeAllOptions = {}): Promise<ProposeResult[]> {
  const workspace = resolveWorkspace(options);
  return withProposalTargets(ids, options.registry, workspace, (targets) =>
    sendProposals(targets, workspace.cwd, { ...options, mayFork: true }),
  );
}

/** Proposes without a preview. If the registry is unreachable, queues the item for the next manual sync. */
export async function shareItem(id: string, options: ShareOptions = {}): Promise<ShareResult> {
  const workspace = resolveWorkspace(options);
  return withProposalTargets([id], options.registry, workspace, ([target], isExplicit) =>
    sendOrQueue(target as ProposalTarget, workspace.cwd, isExplicit),
  );
}
