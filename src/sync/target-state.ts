import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import { compareItems, getItemKey, type ItemRef } from '../format/item.ts';
import { isRootSkill, SKILL_FILE } from '../format/layout.ts';
import { createRevocationLookup } from '../format/revocation.ts';
import { foldPath } from '../format/safe-path.ts';
import { getInstallPath, type InstallRecord, type ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { readMarkdownFile, tryStat } from '../home/read-file.ts';
import { listUnreadableItems, type RegistryItem } from '../library/registries/registry.ts';
import type { Selection } from '../library/registries/select.ts';
import { addDependencies } from './dependencies.ts';
import { createDroppedItemLookup, formatIncludeCommand } from './discovery-report.ts';
import { type Change, createChange } from './report.ts';

export interface TargetState {
  /** By install path. */
  items: Map<string, RegistryItem>;
  /** Install paths that sync must not change, because the registry's version is unknown or unreadable. */
  skippedPaths: Set<string>;
  /** Selected, and so in the lock, but archived on this machine. */
  archived: RegistryItem[];
  /** Selected, but revoked by their registry. */
  revoked: RegistryItem[];
  changes: Change[];
}

interface TargetOptions {
  isArchived(item: ItemRef, registry: string): boolean;
  /** Whether to remove the installed items that `registry` no longer publishes but still contains. */
  removesDropped(registry: string): boolean;
  frozen?: boolean;
}

/** Adds dependencies to `selections`, and assigns each install path and skill name to the first that selects it. */
export async function computeTargetState(
  home: Home,
  selections: readonly Selection[],
  installed: InstallRecord,
  { isArchived, frozen, removesDropped }: TargetOptions,
): Promise<TargetState> {
  const localSkills = await readLocalSkillNames(home, installed);
  const dependencyChanges = addDependencies(selections, localSkills);
  const target: TargetState = { items: new Map(), skippedPaths: new Set(), archived: [], revoked: [], changes: [] };
  const ownersByPath = new Map<string, ItemVersion>();
  const ownersByName = new Map<string, RegistryItem>();
  const localIdsByName = new Map([...localSkills].map(([id, name]) => [foldPath(name), id]));

  for (const selection of selections) {
    // An unreadable item is not in the lock, so a frozen sync must not keep its earlier version.
    const skippedItems = frozen ? [] : listSkippedItems(selection, installed, target.changes);
    const keepsDropped = !removesDropped(selection.registry.subscription.name);
    const droppedItems = keepsDropped ? listDroppedItems(home, selection, installed, target.changes) : [];
    for (const [installPath, item] of [...skippedItems, ...droppedItems]) {
      if (ownersByPath.has(foldPath(installPath))) continue;
      target.skippedPaths.add(installPath);
      ownersByPath.set(foldPath(installPath), item);
    }
    const findRevocation = createRevocationLookup(selection.registry.revoked);
    for (const item of [...selection.items].sort(compareItems)) {
      if (isArchived(item, item.registry)) {
        target.archived.push(item);
        continue;
      }
      // This platform cannot store the item's name. `describeDiscovery` reports it.
      if (item.files.length === 0) continue;
      const installPath = getInstallPath(item);
      if (findRevocation(item)) {
        target.revoked.push(item);
        // An earlier version stays, except in a project, whose lock has one commit.
        const recorded = installed.items.get(installPath);
        if (home.scope === 'user' && recorded?.registry === item.registry && !findRevocation(recorded)) {
          target.skippedPaths.add(installPath);
          ownersByPath.set(foldPath(installPath), recorded);
        }
        continue;
      }
      if (item.type === 'skill') {
        const name = foldPath(item.name ?? item.id);
        const nameOwner = ownersByName.get(name);
        const owner =
          ownersByPath.get(foldPath(installPath)) ?? (nameOwner?.registry === item.registry ? undefined : nameOwner);
        const reportClash = (detail: string): number => target.changes.push(createChange('clash', item, detail));
        if (owner) {
          if (owner.digest !== item.digest)
            reportClash(`not installed: ${owner.registry}:${owner.id} has its name, and is subscribed earlier`);
          continue;
        }
        const otherId = nameOwner?.id ?? localIdsByName.get(name);
        if (otherId !== undefined && otherId !== item.id)
          reportClash(`shares the name "${item.name}" with the skill in ${otherId}/, so some hosts list only one`);
        ownersByPath.set(foldPath(installPath), item);
        ownersByName.set(name, nameOwner ?? item);
      }
      target.items.set(installPath, item);
    }
  }
  target.changes = target.changes.concat(dependencyChanges.filter((change) => !isArchived(change, change.registry)));
  target.changes = target.changes.concat(listRevokedDependencies(target));
  return target;
}

/** Returns a function that gives the reason for which a version's own registry revoked it, if it did. */
export function createRevocationReasonLookup(
  selections: readonly Selection[],
): (version: ItemVersion) => string | undefined {
  const lookups = new Map(
    selections.map(({ registry }) => [registry.subscription.name, createRevocationLookup(registry.revoked)]),
  );
  return (version) => lookups.get(version.registry)?.(version)?.reason;
}

function listRevokedDependencies({ items, revoked, skippedPaths }: TargetState): Change[] {
  const isMissing = (item: RegistryItem): boolean =>
    item.type === 'skill' && !items.has(getInstallPath(item)) && !skippedPaths.has(getInstallPath(item));
  const ids = new Set(revoked.filter(isMissing).map(({ id }) => id));
  return (ids.size > 0 ? [...items.values()] : []).flatMap((item) =>
    (item.depends ?? [])
      .filter((id) => ids.has(id))
      .map((id) => createChange('missing-dependency', item, `needs "${id}", which is revoked`)),
  );
}

/** Returns the installed items of which `selection` has no readable version. Appends the errors to `changes`. */
function listSkippedItems(selection: Selection, { items }: InstallRecord, changes: Change[]): [string, ItemVersion][] {
  const { subscription, mirror } = selection.registry;
  const unreadableItems = listUnreadableItems(selection.registry);
  if (mirror && unreadableItems.length === 0) return [];
  const entries = [...items].filter(([, item]) => item.registry === subscription.name);
  if (!mirror) return entries;

  const getFoldedKey = (item: ItemRef): string => foldPath(getItemKey(item));
  const installedKeys = new Set(entries.map(([, item]) => getFoldedKey(item)));
  const skippedKeys = new Set<string>();
  for (const item of unreadableItems) {
    // A root skill is its registry's only item, and its id is in the unreadable frontmatter.
    const keys = isRootSkill(item) ? [...installedKeys] : [getFoldedKey(item)];
    const isInstalled = keys.some((key) => installedKeys.has(key));
    if (isInstalled ? selection.excludes(item) : !selection.includes(item)) continue;
    const { file, line, message } = item.error;
    const detail = `${file}:${line}: ${message}${isInstalled ? '; the earlier version stays' : ''}`;
    changes.push(createChange('unreadable', { type: item.type, id: item.id, registry: subscription.name }, detail));
    for (const key of keys) skippedKeys.add(key);
  }
  return entries.filter(([, item]) => skippedKeys.has(getFoldedKey(item)));
}

/** Returns the installed items that the registry now passes over. Appends a `held` change for each to `changes`. */
function listDroppedItems(
  { scope }: Home,
  { registry }: Selection,
  { items }: InstallRecord,
  changes: Change[],
): [string, ItemVersion][] {
  const { name } = registry.subscription;
  const findDroppedPath = createDroppedItemLookup(registry);
  const droppedItems: [string, ItemVersion][] = [];
  for (const [installPath, item] of registry.mirror?.discovery?.passedOver.length ? items : []) {
    const path = item.registry === name && findDroppedPath(item);
    if (!path) continue;
    const command = formatIncludeCommand(name, path, scope === 'project');
    const detail = `the repository does not publish it; \`lessons sync\` in a terminal removes it, and ${command} keeps it`;
    changes.push(createChange('held', item, detail));
    droppedItems.push([installPath, item]);
  }
  return droppedItems;
}

/** Maps the directory name of each skill that sync did not install to the name that hosts list. */
async function readLocalSkillNames(home: Home, installed: InstallRecord): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const id of ignoreMissingFile(() => readdirSync(join(home.dir, 'skills'))) ?? []) {
    if (installed.items.has(`skills/${id}`)) continue;
    const main = join(home.dir, 'skills', id, SKILL_FILE);
    try {
      if (!tryStat(main)?.isFile()) continue;
      const { readItem } = await import('../format/read-item.ts');
      names.set(id, readItem({ type: 'skill', id, main }, readMarkdownFile(main)).item?.name ?? id);
    } catch {
      // No host can list a skill that cannot be opened, so its name cannot clash.
    }
  }
  return names;
}
