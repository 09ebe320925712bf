// Reads which items a workspace lacks because they are revoked, for hooks, `status` and `doctor`.
import { formatQualifiedId } from '../../format/ids.ts';
import { createRevocationLookup } from '../../format/revocation.ts';
import { readValidConfig } from '../../home/config.ts';
import type { Home, Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import { readCache } from '../../home/read-file.ts';
import { getRevokedItemsFile, REVOKED_ITEMS_FORMAT, type RevokedItem } from '../../home/revoked-items.ts';
import { loadInstallRecord } from '../../store/install-record.ts';
import type { LibraryEntry } from '../library.ts';
import { readKnownRevocations } from './known-lists.ts';

export interface AbsentItem extends RevokedItem {
  home: Home;
  reason: string;
  /** Another version, which is not revoked, is installed. */
  isReplaced: boolean;
}

export function readRevokedItems(home: Home): RevokedItem[] {
  const saved = readCache<{ format: string; items: RevokedItem[] }>(getRevokedItemsFile(home), REVOKED_ITEMS_FORMAT);
  const isIntact = (item: RevokedItem | null): boolean =>
    [item?.registry, item?.type, item?.id, item?.digest].every((value) => typeof value === 'string');
  return Array.isArray(saved?.items) ? saved.items.filter(isIntact) : [];
}

/** Returns the recorded items that are still revoked, each with the current reason. */
export function listRevokedItems(workspace: Workspace): AbsentItem[] {
  return [workspace.user, ...listProjectHomes(workspace)].flatMap((home) => {
    const records = readRevokedItems(home);
    if (records.length === 0) return [];
    const getKey = ({ registry, type, id }: Pick<RevokedItem, 'registry' | 'type' | 'id'>): string =>
      `${registry}:${type}:${id}`;
    const installed = new Map([...loadInstallRecord(home).items.values()].map((item) => [getKey(item), item]));
    return (readValidConfig(home).registries ?? []).flatMap((subscription) => {
      const findRevocation = createRevocationLookup(readKnownRevocations(workspace.user, home, subscription));
      return records.flatMap((record) => {
        const reason = record.registry === subscription.name && findRevocation(record)?.reason;
        const current = installed.get(getKey(record));
        return reason ? [{ ...record, home, reason, isReplaced: Boolean(current && !findRevocation(current)) }] : [];
      });
    });
  });
}

/** Returns why the version of `entry` is revoked, or undefined if it is not. */
export function findRevocationReason(workspace: Workspace, { item, origin }: LibraryEntry): string | undefined {
  const home = [workspace.user, ...listProjectHomes(workspace)].find(({ dir }) => dir === origin.installedIn);
  const subscription = home && readValidConfig(home).registries?.find(({ name }) => name === origin.registry);
  return subscription && createRevocationLookup(readKnownRevocations(workspace.user, home, subscription))(item)?.reason;
}

export const isAbsentGuard = ({ action, isReplaced }: AbsentItem): boolean => action !== undefined && !isReplaced;

export function describeRevokedItem(item: AbsentItem): string {
  const { type, id, registry, reason, isReplaced, backup } = item;
  const name = formatQualifiedId({ source: registry, id });
  const subject = isAbsentGuard(item)
    ? `The guard ${name} is revoked by its registry, and denies nothing`
    : `${isReplaced ? 'A version of the' : 'The'} ${type} ${name} is revoked by its registry`;
  return `${subject}: ${reason.replace(/\.$/, '')}.${backup ? ` Your version is kept at ${backup}.` : ''}`;
}
