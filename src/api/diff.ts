import { type Failure, LessonsError } from '../format/errors.ts';
import { resolveId, stripQualifiers } from '../format/ids.ts';
import { createRevokedError } from '../format/revocation.ts';
import { listSyncedHomes, requireProject } from '../home/homes.ts';
import { type Home, resolveWorkspace } from '../home/paths.ts';
import type { Progress } from '../library/registries/registry.ts';
import { type DiffEntry, diffHome, type ItemDiff, summarizeEntries } from '../sync/diff-home.ts';
import { saveDiffedCommit } from '../sync/diffed-commit.ts';
import type { SyncedItemOptions } from '../sync/synced-item.ts';

export interface DiffOptions extends SyncedItemOptions {
  /** Compares with the last download instead of fetching. */
  offline?: boolean;
  onProgress?: (progress: Progress) => void;
}

export interface DiffReport {
  /** The markdown summary of the incoming changes. Absent if there are none. */
  summary?: string;
  items: ItemDiff[];
  /** The registries that could not be fetched, and were compared as of their last download. */
  errors: (Failure & { registry: string })[];
}

/** Returns the incoming changes and the local edits of one synced item, or of all. Installs nothing. */
export function diffSyncedItem(id: string, options?: DiffOptions): Promise<ItemDiff & Omit<DiffReport, 'items'>>;
export function diffSyncedItem(id?: undefined, options?: DiffOptions): Promise<DiffReport>;
export async function diffSyncedItem(id?: string, options: DiffOptions = {}): Promise<Omit<DiffReport, 'items'>> {
  const workspace = resolveWorkspace(options);
  const isSearched = ({ root }: Home): boolean => !options.project || root === requireProject(workspace).root;
  const idPart = id === undefined ? undefined : stripQualifiers(id);
  const entries = new Map<string, DiffEntry>();
  const errors: DiffReport['errors'] = [];
  for (const home of listSyncedHomes(workspace).filter(isSearched)) {
    const result = await diffHome(workspace, home, { ...options, idPart });
    errors.push(...result.errors);
    for (const [installPath, entry] of result.entries) {
      // For one id, a project's item takes precedence over the user's at the same install path.
      const key = id === undefined ? `${home.scope}:${installPath}` : installPath;
      if (!entries.has(key)) entries.set(key, entry);
    }
  }
  const saveCommits = (items: readonly ItemDiff[]): void => {
    const incoming = items.filter((item) => item.home === 'user' && item.incoming);
    for (const [registry, commit] of new Map(incoming.map((item) => [item.registry, item.incoming?.commit])))
      if (commit) saveDiffedCommit(workspace.user, registry, commit);
  };
  if (id === undefined) {
    const items = [...entries.values()].map(({ diff }) => diff);
    saveCommits(items);
    return Object.assign(await summarizeEntries([...entries.values()]), { items, errors });
  }
  const candidates = [...entries.values()].map((entry) => ({ ...entry.diff, source: entry.diff.registry, entry }));
  const match = resolveId(id, candidates);
  const { entry, registry } = match;
  if (entry.revocationReason !== undefined) throw createRevokedError(match, entry.revocationReason);
  if (entry.isSkipped) {
    const message = `${registry} has no readable version of ${entry.diff.id} to compare with`;
    throw new LessonsError('no-version', message, { hint: 'See `lessons status`.' });
  }
  saveCommits([entry.diff]);
  const ownErrors = errors.filter((error) => error.registry === registry);
  return { ...entry.diff, ...(await summarizeEntries([entry])), errors: ownErrors };
}
