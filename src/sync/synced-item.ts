// Resolves the id that `reset` was given to a synced item.
import { LessonsError } from '../format/errors.ts';
import { type NamedItem, resolveId, stripQualifiers } from '../format/ids.ts';
import { createRevokedError } from '../format/revocation.ts';
import { listSyncedHomes, requireProject, withHomeWriteLock } from '../home/homes.ts';
import { getInstallPath, type ItemVersion } from '../home/installed.ts';
import { type Home, resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import type { SyncedRef } from './report.ts';
import { type SyncState, withSyncState } from './resolve-sync-state.ts';
import { createRevocationReasonLookup } from './target-state.ts';

export interface SyncedItemOptions extends WorkspaceOptions {
  /** Searches only the project's home. */
  project?: boolean;
}

interface SyncedItem extends NamedItem {
  home: Home;
  state: SyncState;
  /** `expected` if there is one, and otherwise the recorded version. */
  item: ItemVersion;
  expected: RegistryItem | undefined;
  isSkipped: boolean;
}

/**
 * Calls `callback` with the item that `rawId` names, while every searched home is locked, and adds the item's reference
 * to its result. A project's item takes precedence over the user's at the same install path.
 */
export function withSyncedItem<T>(
  rawId: string,
  options: SyncedItemOptions,
  callback: (syncedItem: SyncedItem) => T | Promise<T>,
): Promise<SyncedRef & T> {
  const workspace = resolveWorkspace(options);
  const idSuffix = stripQualifiers(rawId);
  const candidates = new Map<string, SyncedItem>();
  const revokedItems = new Map<string, NamedItem & { reason: string }>();
  const searchHomes = async ([home, ...remainingHomes]: Home[]): Promise<SyncedRef & T> => {
    if (!home) {
      const match = resolveId(rawId, [...candidates.values(), ...revokedItems.values()]);
      if ('reason' in match) throw createRevokedError(match, match.reason);
      const { type, id, source: registry } = match;
      if (!match.isSkipped) return { type, id, registry, ...(await callback(match)) };
      const hint = 'See `lessons status`.';
      throw new LessonsError('no-version', `${registry} has no readable version of ${id} to compare with`, { hint });
    }
    const searchHome = (): Promise<SyncedRef & T> =>
      withSyncState(workspace, home, { cached: true, offline: true }, (state) => {
        const { target, installed, selections } = state;
        for (const [path, item] of [...target.items, ...installed.items]) {
          const { type, id, registry: source } = item;
          if (!id.includes(idSuffix) || candidates.has(path)) continue;
          const [expected, isSkipped] = [target.items.get(path), target.skippedPaths.has(path)];
          candidates.set(path, { type, id, source, home, state, item, expected, isSkipped });
        }
        const getRevocationReason = createRevocationReasonLookup(selections);
        for (const item of target.revoked) {
          const reason = getRevocationReason(item) ?? '';
          const [{ type, id, registry: source }, path] = [item, getInstallPath(item)];
          if (!candidates.has(path)) revokedItems.set(path, { type, id, source, reason });
        }
        return searchHomes(remainingHomes);
      });
    return withHomeWriteLock(workspace, home, searchHome);
  };
  const isSearched = ({ root }: Home): boolean => !options.project || root === requireProject(workspace).root;
  return searchHomes(listSyncedHomes(workspace).filter(isSearched));
}
