import { type Diagnostic, isError } from '../format/diagnostic.ts';
import { LessonsError } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import type { Home } from '../home/paths.ts';
import { assertNoDoubtfulValues } from './assert-shareable.ts';
import { checkDraft } from './check-draft.ts';
import { combineDrafts } from './combine-drafts.ts';
import { type Draft, draftProposal, resolvePendingPush } from './draft.ts';
import { resolveRecipient, selectBaseVersion } from './included.ts';
import { type SentProposal, saveProposal } from './records.ts';
import type { Redaction } from './redact-files.ts';
import {
  commitDraft,
  findDestination,
  openPullRequest,
  type PullRequestResult,
  pushDraft,
  type Submission,
} from './submit.ts';
import { type ProposalTarget, readProposalFiles } from './target.ts';
import { Upstream } from './upstream.ts';

export interface ProposalPreview extends ItemRef {
  registry: string;
  source: string;
  branch: string;
  /** The branch goes to the user's fork. */
  throughFork: boolean;
  /** From the registry's version to the proposed one, after redaction. */
  patch: string;
  redactions: Redaction[];
  /** Files in the skill's directory that are not sent. */
  leftOut: string[];
  diagnostics: Diagnostic[];
}

export interface ProposeResult extends ProposalPreview, Omit<PullRequestResult, 'outcome'> {
  /** Nothing was sent after `invalid` or `previewed`. */
  outcome: PullRequestResult['outcome'] | 'invalid' | 'previewed';
}

export interface SendOptions {
  dryRun?: boolean;
  confirm?: (previews: ProposalPreview[]) => Promise<boolean>;
  /** Whether the branch may go to a fork of a public registry. */
  mayFork: boolean;
}

/** Throws if the item is not valid. The caller holds the proposals lock. */
export async function submitWithoutPreview(
  target: ProposalTarget,
  cwd: string,
  mayFork: boolean,
): Promise<ProposeResult> {
  const [result] = (await sendProposals([target], cwd, { mayFork })) as [ProposeResult];
  const error = result.diagnostics.find(isError);
  if (!error) return result;
  throw new LessonsError('invalid', `"${result.id}" was not sent. Line ${error.line}: ${error.message}`, {
    hint: `Correct ${target.proposal.path}, and run \`lessons propose ${result.id}\`.`,
  });
}

/** Sends `targets`, which share a subscription, as one pull request. The caller holds the proposals lock. */
export async function sendProposals(
  targets: ProposalTarget[],
  cwd: string,
  { dryRun, confirm, mayFork }: SendOptions,
): Promise<ProposeResult[]> {
  const target = targets[0] as ProposalTarget;
  const { home, proposal } = target;
  const { source, parsedSource, stateDirectory, patterns } = resolveRecipient(target);
  const registry = (proposal.isForOrigin && proposal.includedFrom?.name) || proposal.registry;
  const inputs = await Promise.all(
    targets.map(async ({ proposal }) => ({ proposal, ...(await readProposalFiles(home, proposal)) })),
  );
  const prepareDraft = async (upstream: Upstream) => {
    const drafts: Draft[] = [];
    for (const { proposal, files, installed } of inputs) {
      const resolved = await resolvePendingPush(upstream, proposal, patterns);
      drafts.push(
        await draftProposal(upstream, resolved, files, selectBaseVersion(proposal, files, installed), patterns),
      );
    }
    const draft = await combineDrafts(upstream, drafts);
    return { upstream, draft, checked: await checkDraft(upstream, draft) };
  };
  const { upstream, draft, checked } = await Upstream.use(parsedSource, stateDirectory, prepareDraft);
  const { branch } = draft;
  const previews = checked.items.map(
    ({ draft: { proposal, redactions }, patch, diagnostics }, index): ProposalPreview => {
      const [{ type, id }, leftOut] = [proposal, inputs[index]?.leftOut ?? []];
      return { type, id, registry, source, branch, throughFork: false, patch, redactions, leftOut, diagnostics };
    },
  );
  const listResults = (result: Omit<ProposeResult, keyof ProposalPreview>): ProposeResult[] =>
    previews.map((preview) => ({ ...preview, ...result }));
  if (previews.some(({ diagnostics }) => diagnostics.some(isError)))
    return listResults({ outcome: 'invalid', url: null });

  if (!dryRun && !confirm) for (const { id, redactions } of previews) assertNoDoubtfulValues(id, redactions);

  const destination = await findDestination(upstream, draft);
  for (const preview of previews) preview.throughFork = destination.needsFork || draft.fork !== undefined;
  if (dryRun || (confirm && !(await confirm(previews)))) return listResults({ outcome: 'previewed', url: null });
  // The default registry may belong to a third party, and the user has seen no preview that names it.
  if (destination.needsFork && !mayFork && !destination.account?.repository.private) {
    const { id } = proposal;
    throw new LessonsError('public-registry', `"${id}" was not sent: ${source} is public, and you cannot push to it`, {
      hint: `To publish it there through a fork, run \`lessons propose ${id}\`.`,
    });
  }
  return listResults(await submitDraft(home, { upstream, draft, checked, ...destination }, cwd));
}

/** Commits, pushes and opens the pull request. Each item's record is saved before and after each step. */
async function submitDraft(home: Home, submission: Submission, cwd: string): Promise<PullRequestResult> {
  const { items, branch } = submission.draft;
  const commit = await commitDraft(submission, cwd);
  const knownUrl = items.find(({ isOpen }) => isOpen)?.proposal.sent?.url;
  const saveRecords = (stage: 'pendingPush' | 'sent', fork: string | undefined, url: string | undefined): void => {
    for (const { proposal, original, local, shared, pushed } of items) {
      const { queued, sent, pendingPush: _, ...item } = proposal;
      const push: SentProposal = {
        ...{ original, local, shared, pushed, branch, commit, fork, url },
        target: submission.upstream.tip,
      };
      const state = stage === 'sent' ? { sent: push } : { queued, sent, pendingPush: push };
      saveProposal(home, { ...item, ...state });
    }
  };
  const pushed = await pushDraft(submission, commit, (fork) => saveRecords('pendingPush', fork, knownUrl));
  saveRecords('sent', pushed.fork, knownUrl);
  const opened = await openPullRequest(submission, pushed, knownUrl);
  saveRecords('sent', pushed.fork, opened.url ?? undefined);
  return opened;
}
