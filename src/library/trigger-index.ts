// A workspace has one trigger index, because each additional index would scan the text of a call again. The items
// stay in the mirrors.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { getCacheDirectory, type Workspace } from '../home/paths.ts';
import { listProjects } from '../home/projects.ts';
import { readStatSignature } from '../home/read-file.ts';
import { readStamp } from '../home/stamp.ts';
import { type IndexSource, TriggerIndex } from '../match/index/read.ts';
import { getMirrorFormat } from '../store/mirror.ts';
import { readFreshView } from './view.ts';

/** The index's records: two freshness markers, the view that it was compiled from, and that view's `locks`. */
export const [STAMP_RECORD, KEY_RECORD, VIEW_RECORD, LOCKS_RECORD] = [0, 1, 2, 3];

/** `checked` also detects edits to local files. If the index is stale, `cached` throws and the others recompile. */
type Freshness = 'checked' | 'trusted' | 'cached';

/** The index is saved with this mtime. Any later write changes it, which detects damage without reading the whole file. */
const INDEX_MTIME_MS = Date.UTC(2000, 0, 1);

export const getTriggerIndexFile = (workspace: Workspace): string =>
  join(getCacheDirectory(workspace), 'triggers.index');

/** Changes with each write by this program, and when git changes a project's lock or checks out another commit. */
function getTriggerIndexStamp(workspace: Workspace): string {
  const files = listProjects(workspace).flatMap(({ home, main, git }) => [
    home.lock,
    ...(main ? [main.lock] : []),
    // `checkout` and `switch` write HEAD. `pull`, `merge`, `rebase` and `reset` write ORIG_HEAD.
    // `cherry-pick`, `revert` and `commit` write only the reflog, which can be disabled.
    ...(git ? ['HEAD', 'ORIG_HEAD', 'logs/HEAD'].map((name) => join(git.gitDirectory, name)) : []),
  ]);
  const signatures = files.map((file) => readStatSignature(file));
  return `${getMirrorFormat()} ${readStamp(workspace.user)} ${signatures.join(' ')}`;
}

/**
 * Calls `callback` with the workspace's trigger index. If the index is stale or `callback` throws, recompiles the index
 * and calls `callback` again, so `callback` must have no side effects.
 */
export async function withTriggerIndex<T>(
  workspace: Workspace,
  freshness: Freshness,
  callback: (index: TriggerIndex) => Promise<T>,
): Promise<T> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(getTriggerIndexFile(workspace), 'r');
    const index = new TriggerIndex(createIndexReader(descriptor));
    const isFresh =
      index.record(STAMP_RECORD) === getTriggerIndexStamp(workspace) &&
      (freshness !== 'checked' || matchesFreshView(index, workspace));
    if (isFresh) return await callback(index);
  } catch {
    // The index is missing or damaged, or a mirror has changed. Any other error recurs after recompiling.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  if (freshness === 'cached') throw new LessonsError('stale-triggers', 'The trigger index is stale');
  const { withCompiledTriggerIndex } = await import('./compile-trigger-index.ts');
  const file = getTriggerIndexFile(workspace);
  const target = { file, stamp: getTriggerIndexStamp(workspace), mtimeMs: INDEX_MTIME_MS };
  return withCompiledTriggerIndex(workspace, target, callback);
}

function matchesFreshView(index: TriggerIndex, workspace: Workspace): boolean {
  const view = readFreshView(workspace);
  return (
    index.record(KEY_RECORD) === view?.key && JSON.stringify(index.record(LOCKS_RECORD)) === JSON.stringify(view?.locks)
  );
}

function createIndexReader(descriptor: number): IndexSource {
  const { size, mtimeMs } = fstatSync(descriptor);
  if (mtimeMs !== INDEX_MTIME_MS)
    throw new LessonsError('bad-index', 'The trigger index was modified after it was saved');
  return {
    size,
    read(offset, length) {
      const bytes = new Uint8Array(length);
      readSync(descriptor, bytes, 0, length, offset);
      return bytes;
    },
  };
}
