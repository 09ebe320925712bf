import { compareText } from '../format/item.ts';
import { readConfig } from '../home/config.ts';
import { requireProject } from '../home/homes.ts';
import { listHomes, resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { assertLimit } from '../library/listing.ts';
import { createUnknownRegistryError } from '../library/registries/subscription.ts';
import { readUpdateLog, type UpdateLogEntry } from '../sync/update-log.ts';

export interface LogOptions extends WorkspaceOptions {
  /** Reads only the project's log. */
  project?: boolean;
  registry?: string;
  /** Defaults to 20. */
  limit?: number;
}

/** Returns what syncs have changed, newest first. */
export async function listUpdates(options: LogOptions = {}): Promise<UpdateLogEntry[]> {
  const { project, registry, limit = 20 } = options;
  assertLimit(limit);
  const workspace = resolveWorkspace(options);
  const homes = project ? [requireProject(workspace)] : listHomes(workspace);
  const entries = homes.flatMap(readUpdateLog).filter((entry) => entry.registry === (registry ?? entry.registry));
  const isSubscribed = (): boolean =>
    homes.some((home) => readConfig(home).registries?.some(({ name }) => name === registry));
  if (registry !== undefined && entries.length === 0 && !isSubscribed()) throw createUnknownRegistryError(registry);
  return entries
    .reverse()
    .sort((a, b) => compareText(b.time, a.time))
    .slice(0, limit);
}
