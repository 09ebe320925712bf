// Reports what the locks of a workspace list and is not in force, for hooks and `doctor`.

import { formatList } from '../format/format-list.ts';
import { formatQualifiedId } from '../format/ids.ts';
import { quoteShellArgument } from '../format/shell-quote.ts';
import type { Workspace } from '../home/paths.ts';
import { withView } from './open-library.ts';
import type { LockStatus } from './view.ts';

export const isLockUnmet = ({ items, error }: LockStatus): boolean => items.length > 0 || error !== undefined;

/** Returns each project lock that cannot be read, or that lists items which are not in force. Installs nothing. */
export async function listUnmetLocks(workspace: Workspace): Promise<LockStatus[]> {
  return withView(workspace, async ({ locks }) => locks.filter(isLockUnmet), 0);
}

const MAX_LISTED_IDS = 5;

export function describeUnmetLock({ root, items, error }: LockStatus): { message: string; remedy: string } {
  const remedy = `Run \`lessons sync\` in ${quoteShellArgument(root)}.`;
  if (error) return { message: `${error}, so the items that it lists may not be installed.`, remedy };
  const ids = items.map(({ registry, id }) => formatQualifiedId({ source: registry, id }));
  return { message: `Locked items that are not installed: ${formatList(ids, MAX_LISTED_IDS)}.`, remedy };
}
