import { hasCode } from '../format/errors.ts';
import { resolveWorkspace, type Workspace, type WorkspaceOptions } from '../home/paths.ts';
import { Library } from './library.ts';
import { readFreshView, type View } from './view.ts';

/** Calls `callback` with the current library. If a cache is damaged, rebuilds it and calls `callback` again. */
export async function withLibrary<T>(
  options: WorkspaceOptions,
  callback: (library: Library) => T | Promise<T>,
): Promise<T> {
  const workspace = resolveWorkspace(options);
  return withView(workspace, (view) => Library.open(workspace, view, callback));
}

/** Like `withLibrary`, for the view. A repair waits up to `lockTimeoutMs` for each home's write lock. */
export async function withView<T>(
  workspace: Workspace,
  callback: (view: View) => Promise<T>,
  lockTimeoutMs?: number,
): Promise<T> {
  try {
    const view = readFreshView(workspace);
    return await (view ? callback(view) : (await import('./rebuild-view.ts')).withRebuiltView(workspace, callback));
  } catch (error) {
    if (!hasCode(error, 'damaged-cache', 'damaged-index')) throw error;
    const { repairCaches, withRebuiltView } = await import('./rebuild-view.ts');
    await repairCaches(workspace, lockTimeoutMs);
    return withRebuiltView(workspace, callback);
  }
}
