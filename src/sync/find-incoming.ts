import { hasCode } from '../format/errors.ts';
import { resolveId, stripQualifiers } from '../format/ids.ts';
import { getMainFile } from '../format/layout.ts';
import { listSyncedHomes } from '../home/homes.ts';
import { withMutex } from '../home/mutex.ts';
import type { Workspace } from '../home/paths.ts';
import type { LibraryEntry } from '../library/library.ts';
import { type SyncState, withSyncState } from './resolve-sync-state.ts';

/** Looks `rawId` up at the newest commit of each registry. Installs nothing, and never prompts. */
export async function findIncomingEntry(workspace: Workspace, rawId: string): Promise<LibraryEntry | undefined> {
  for (const home of listSyncedHomes(workspace)) {
    const findEntry = async ({ selections }: SyncState): Promise<LibraryEntry> => {
      const candidates = selections.flatMap(({ registry }) =>
        registry.items
          .filter(({ id }) => id.includes(stripQualifiers(rawId)))
          .map((item) => ({ type: item.type, id: item.id, source: item.registry, item, registry })),
      );
      const { item, source, registry } = resolveId(rawId, candidates);
      const markdown = item.bucket.readContent(item, getMainFile(item));
      const [location, commit] = [registry.subscription.source, registry.mirror?.commit ?? null];
      const origin = { home: home.scope, registry: source, location, commit };
      const state = { path: null, shadowed: false, shadows: [], projectLevels: [] };
      return { item, origin, source, ...state, readMarkdown: () => markdown };
    };
    try {
      const options = { dryRun: true, update: true, unattended: true };
      return await withMutex(home, () => withSyncState(workspace, home, options, findEntry));
    } catch (error) {
      if (!hasCode(error, 'unknown-id')) throw error;
    }
  }
  return undefined;
}
