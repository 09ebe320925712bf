import type { Diagnostic } from '../format/diagnostic.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { requestRescan } from '../home/stamp.ts';
import { withLibrary } from '../library/open-library.ts';

export interface Refreshed {
  /** The number of installed and local items. */
  items: number;
  /** Files that could not be loaded. */
  diagnostics: Diagnostic[];
}

/** Rescans every file, so that manual edits to synced items take effect. */
export async function refreshLibrary(options: WorkspaceOptions = {}): Promise<Refreshed> {
  requestRescan(resolveWorkspace(options).user);
  return withLibrary(options, (library) => ({
    items: library.listEntries().filter(({ path }) => path !== null).length,
    diagnostics: library.problems,
  }));
}
