// Resolves the item of a proposal and the registry that receives it.
import { dirname } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { getItemKey, type ItemFile } from '../format/item.ts';
import { readConfig, type Subscription } from '../home/config.ts';
import { listSyncedHomes } from '../home/homes.ts';
import { getInstallPath } from '../home/installed.ts';
import { type Home, resolveRealPath, type Workspace } from '../home/paths.ts';
import type { LibraryEntry } from '../library/library.ts';
import { withLibrary } from '../library/open-library.ts';
import { createUnknownRegistryError, STARTER } from '../library/registries/subscription.ts';
import { loadInstallRecord } from '../store/install-record.ts';
import { type LocalFiles, readLocalFiles } from './local-files.ts';
import { belongsToSubscription, loadPushState, type Proposal, readProposals, withProposalsLock } from './records.ts';
import { createNotProposableError } from './upstream.ts';

export interface ProposalTarget {
  home: Home;
  subscription: Subscription;
  proposal: Proposal;
}

const MAX_ITEMS = 200;

type ProposedItem = Pick<Proposal, 'type' | 'id' | 'path' | 'includedFrom'>;
type Destination = Omit<ProposalTarget, 'proposal'>;

/**
 * Resolves the items and their one registry, and calls `callback` under the proposals lock. `isExplicit` is true if
 * `registryName` was given or an item came from the registry.
 */
export async function withProposalTargets<T>(
  rawIds: readonly string[],
  registryName: string | undefined,
  workspace: Workspace,
  callback: (targets: ProposalTarget[], isExplicit: boolean) => Promise<T>,
): Promise<T> {
  if (rawIds.length === 0 || rawIds.length > MAX_ITEMS)
    throw new LessonsError('usage', `A proposal takes 1 to ${MAX_ITEMS} ids, received ${rawIds.length}`);
  const entries = await withLibrary({ cwd: workspace.cwd, userFolder: workspace.user.root }, (library) =>
    rawIds.map((id) => library.findEntry(id)),
  );
  const paths = new Map<string, ProposedItem>();
  for (const { item, path: file } of entries) {
    const { type, id, includedFrom } = item;
    if (!file) throw new LessonsError('not-installed', `"${id}" is not installed, so there is no edit to propose`);
    const path = type === 'skill' ? dirname(file) : file;
    if ((paths.get(getItemKey(item))?.path ?? path) !== path)
      throw new LessonsError('usage', `Two different items have the id "${id}", and a proposal takes only one`);
    paths.set(getItemKey(item), { type, id, path, includedFrom });
  }
  const isForOrigin =
    registryName !== undefined &&
    entries.every(({ item, origin }) => item.includedFrom?.name === registryName && origin.registry !== registryName);
  const { home, subscription, isExplicit } = findDestination(
    workspace,
    entries,
    isForOrigin ? undefined : registryName,
  );
  if (subscription.source === STARTER.source)
    throw createNotProposableError('The starter registry ships with lessons, and takes no proposals');
  const createTarget = (item: ProposedItem): ProposalTarget => {
    const proposal = { ...item, registry: subscription.name, source: subscription.source, isForOrigin };
    return { home, subscription, proposal: loadPushState(home, proposal) };
  };
  return withProposalsLock(home, () => callback([...paths.values()].map(createTarget), isExplicit));
}

function findDestination(
  workspace: Workspace,
  entries: LibraryEntry[],
  registryName: string | undefined,
): Destination & { isExplicit: boolean } {
  // Subscriptions of a project in which the user has never synced are not trusted as destinations.
  const destinations = listSyncedHomes(workspace).flatMap((home) =>
    (readConfig(home).registries ?? []).map((subscription): Destination => ({ home, subscription })),
  );
  const origins = entries.map(({ origin }) => origin).filter(({ registry }) => registry);
  const name = registryName ?? origins[0]?.registry;
  const other = origins.find(({ registry }) => registry !== name);
  if (other && !registryName) {
    throw new LessonsError('usage', `The items come from different registries: ${name} and ${other.registry}`, {
      hint: 'Run `lessons propose` once for each registry.',
    });
  }
  const destination = name
    ? findNamedDestination(destinations, name, origins.find(({ registry }) => registry === name)?.home)
    : findDefaultDestination(destinations, new Set(entries.map(({ item }) => getItemKey(item))));
  return { ...destination, isExplicit: Boolean(name) };
}

function findNamedDestination(destinations: Destination[], name: string, scope?: Home['scope']): Destination {
  const found = destinations.find(
    ({ home, subscription }) => subscription.name === name && (!scope || home.scope === scope),
  );
  if (!found) throw createUnknownRegistryError(name);
  return found;
}

/** Returns the registry that one of the items was proposed to before, or else the only one. */
function findDefaultDestination(destinations: Destination[], keys: Set<string>): Destination {
  const proposable = destinations.filter(({ subscription }) => subscription.source !== STARTER.source);
  const previous = proposable.filter(({ home, subscription }) =>
    readProposals(home).some(
      (proposal) => keys.has(getItemKey(proposal)) && belongsToSubscription(proposal, subscription),
    ),
  );
  const choices = previous.length > 0 ? previous : proposable;
  const [first] = choices;
  if (!first) throw createNotProposableError('No registry that takes proposals is subscribed');
  const getSourceKey = ({ subscription: { source, path } }: Destination): string => `${source} ${path}`;
  if (choices.every((choice) => getSourceKey(choice) === getSourceKey(first))) return first;
  throw new LessonsError('usage', 'More than one registry is subscribed, so --registry is required', {
    hint: `Name one with --registry: ${choices.map(({ subscription }) => subscription.name).join(', ')}.`,
  });
}

/** The item's files as they are now, and those of the registry's version if they are an edit of it. */
export async function readProposalFiles(
  home: Home,
  proposal: Proposal,
): Promise<LocalFiles & { installed?: ItemFile[] }> {
  const { type, id, registry, path, sent } = proposal;
  const installed = [...loadInstallRecord(home).items.values()].find(
    (item) =>
      item.type === type &&
      item.id === id &&
      item.registry === registry &&
      resolveRealPath(`${home.dir}/${getInstallPath(item)}`) === resolveRealPath(path),
  )?.files;
  const baseFiles = new Map<string, { executable: boolean }>([
    ...(installed ?? []).map((file) => [type === 'skill' ? file.path : '', file] as const),
    ...(sent?.local ?? []),
  ]);
  return { ...(await readLocalFiles(proposal, baseFiles, { isEdit: installed !== undefined })), installed };
}
