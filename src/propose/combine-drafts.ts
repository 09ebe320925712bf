// Joins the drafts of several items into one commit, for one pull request.
import { LessonsError } from '../format/errors.ts';
import type { Draft } from './draft.ts';
import type { Upstream } from './upstream.ts';

export interface CombinedDraft extends Pick<Draft, 'branch' | 'fork' | 'isOpen' | 'tree' | 'parents' | 'isCurrent'> {
  items: Draft[];
}

/** If an item has an open pull request, the other items are added to it. */
export async function combineDrafts(upstream: Upstream, items: Draft[]): Promise<CombinedDraft> {
  const base = (items.find(({ isOpen }) => isOpen) ?? items[0]) as Draft;
  const { branch, fork, isOpen, parents } = base;
  const separate = items.find((item) => item.isOpen && item.branch !== branch);
  if (separate) {
    const ids = `"${base.proposal.id}" and "${separate.proposal.id}"`;
    throw new LessonsError('conflict', `${ids} are already in different pull requests`, {
      hint: `Nothing was sent. Propose them separately, or delete the branch ${separate.branch}.`,
    });
  }
  let { tree } = base;
  for (const { root, pushed } of items.filter((item) => item !== base))
    tree = await upstream.writeTree(tree, root, await upstream.readFiles(tree, root), pushed);
  return { items, branch, fork, isOpen, parents, tree, isCurrent: base.isCurrent && tree === base.tree };
}
