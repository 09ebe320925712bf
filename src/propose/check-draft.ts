// Runs the registry's CI checks on a draft, and renders its pull request.

import { validateItems } from '../build/validate-items.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { discoverItems, listAllItems } from '../format/discovery/discover.ts';
import { LessonsError } from '../format/errors.ts';
import type { FoundItem } from '../format/layout.ts';
import { decodeText } from '../format/markdown.ts';
import { readItem } from '../format/read-item.ts';
import { formatInlineCode, renderChangeSections } from '../library/changes/markdown.ts';
import { parseLevels, REGISTRY_CONFIG } from '../lint/levels.ts';
import { describeChange, type ItemChange } from '../publish/changes.ts';
import { testLessons } from '../publish/test-lessons.ts';
import { assertNoCredentialInNames } from './assert-shareable.ts';
import type { CombinedDraft } from './combine-drafts.ts';
import type { Draft } from './draft.ts';
import { getItemRoot } from './resolve-item-path.ts';
import type { Upstream } from './upstream.ts';

export interface CheckedItem {
  draft: Draft;
  diagnostics: Diagnostic[];
  /** From the registry's version to the proposed one. */
  patch: string;
}

export interface CheckedDraft {
  items: CheckedItem[];
  title: string;
  /** Markdown for the pull request. */
  body: string;
}

export async function checkDraft(upstream: Upstream, { items: drafts, tree }: CombinedDraft): Promise<CheckedDraft> {
  for (const { proposal, local, original } of drafts) await assertNoCredentialInNames(proposal.id, local, original);
  const [base, proposedSnapshot] = await Promise.all([upstream.discoverTipItems(), upstream.readSnapshot(tree)]);
  const proposed = await discoverItems(proposedSnapshot, base.headerCache);
  const [{ snapshot: before }, { snapshot }] = [base, proposed];
  const findItem = (items: readonly FoundItem[], { root }: Draft): FoundItem | undefined =>
    items.find((item) => getItemRoot(upstream, item) === root);
  const found = drafts.map((draft) => {
    const item = findItem(proposed.found, draft) ?? findItem(listAllItems(proposed), draft);
    if (!item) throw new LessonsError('no-place', `${draft.root} would not be an item of the registry`);
    return item;
  });

  const config = snapshot.files.has(REGISTRY_CONFIG) ? decodeText(await snapshot.read(REGISTRY_CONFIG)) : '';
  const levels = parseLevels(config, `The registry's ${REGISTRY_CONFIG}`);
  const others = proposed.found.filter((item) => !found.includes(item));
  const diagnostics = [
    ...(await validateItems({ snapshot, found, others, discovery: proposed, levels })),
    ...(await testLessons(snapshot, found)).failures.filter(({ rule }) => rule === 'example'),
  ];
  // A diagnostic about no item's file is reported with the first item.
  const getItemIndex = ({ file }: Diagnostic): number =>
    Math.max(
      0,
      found.findIndex(({ files }) => files.some(({ from }) => from === file)),
    );

  const [items, changes, descriptions]: [CheckedItem[], ItemChange[], string[]] = [[], [], []];
  for (const [index, draft] of drafts.entries()) {
    const item = found[index] as FoundItem;
    const previous = draft.isNew ? undefined : findItem(listAllItems(base), draft);
    const changedPaths = item.files
      .map(({ from }) => from)
      .filter((path) => JSON.stringify(before.files.get(path)) !== JSON.stringify(snapshot.files.get(path)));
    const previousVersion = previous && { snapshot: before, found: previous };
    changes.push(await describeChange(previousVersion, { snapshot, found: item }, new Set(changedPaths)));
    const description = readItem(item, await snapshot.read(item.main)).item?.description;
    if (description) descriptions.push(formatInlineCode(description), '');
    const itemPaths = await upstream.listItemPaths(tree, draft.root);
    items.push({
      draft,
      diagnostics: diagnostics.filter((diagnostic) => getItemIndex(diagnostic) === index),
      patch: await upstream.git(['diff-tree', '-p', upstream.tip, tree, '--', ...itemPaths]),
    });
  }
  const body = [...descriptions, ...renderChangeSections({ changes, configChanged: false })].join('\n');
  return { items, title: formatTitle(drafts), body };
}

function formatTitle(drafts: Draft[]): string {
  const { type, id } = (drafts[0] as Draft).proposal;
  const noun = drafts.every(({ proposal }) => proposal.type === type) ? type : 'item';
  const subject = drafts.length === 1 ? `${type} ${id}` : `${drafts.length} ${noun}s`;
  return `${drafts.every(({ isNew }) => isNew) ? 'Add' : 'Update'} ${subject}`;
}
