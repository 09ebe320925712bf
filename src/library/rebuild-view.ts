// The writes behind a view: view.json and the mirrors of local items.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { updateMirror } from '../build/update-mirror.ts';
import { hasCode } from '../format/errors.ts';
import { encodePathAsFileName, getCacheDirectory, type Home, type Workspace } from '../home/paths.ts';
import { writeProjectRecord } from '../home/project-record.ts';
import { listProjectHomes } from '../home/projects.ts';
import { isTrusted } from '../home/trust.ts';
import { writeAtomic } from '../home/write-file.ts';
import { commitVerifiedMirror, readVerifiedMirror } from '../store/verified-mirror.ts';
import { getSummariesDirectory } from './bucket-summary.ts';
import { buildView, type LocalMirror } from './build-view.ts';
import type { LocalItemSnapshot } from './local-items.ts';
import { getSyncedStateFile } from './synced-state.ts';
import { getViewFile, type View } from './view.ts';

// On a read-only disk, a recursive mkdir reports ENOENT.
const WRITE_ERROR_CODES = ['EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOSPC'] as const;

const getLocalMirrorsDirectory = (workspace: Workspace, home: Home): string =>
  join(getCacheDirectory(workspace, home), 'folders');

/** Scans every root, saves the view and calls `callback` with it. Also works in a sandbox where the home is read-only. */
export async function withRebuiltView<T>(workspace: Workspace, callback: (view: View) => Promise<T>): Promise<T> {
  let tempDirectory: string | undefined;
  try {
    const view = await buildView(workspace, (home, name, snapshot) =>
      updateLocalMirror(
        join(getLocalMirrorsDirectory(workspace, home), encodePathAsFileName(name)),
        name,
        snapshot,
      ).catch((error) => {
        if (!hasCode(error, ...WRITE_ERROR_CODES)) throw error;
        tempDirectory ??= mkdtempSync(join(tmpdir(), 'lessons-'));
        return updateLocalMirror(mkdtempSync(join(tempDirectory, 'mirror-')), name, snapshot);
      }),
    );
    try {
      if (!tempDirectory) writeAtomic(getViewFile(workspace), JSON.stringify(view), { fsync: false });
      // The record is for `scan`, which the committed runtime never starts.
      if (!import.meta.runtimeId) writeProjectRecord(workspace);
    } catch (error) {
      if (!hasCode(error, ...WRITE_ERROR_CODES)) throw error;
    }
    return await callback(view);
  } finally {
    if (tempDirectory) rmSync(tempDirectory, { recursive: true, force: true });
  }
}

async function updateLocalMirror(dir: string, source: string, snapshot: LocalItemSnapshot): Promise<LocalMirror> {
  const previous = readVerifiedMirror(dir);
  const found = snapshot.listItems();
  const mirror = await updateMirror({ dir, source, revision: undefined, snapshot, found, previous, inPlace: true });
  if (JSON.stringify(mirror) !== JSON.stringify(previous)) commitVerifiedMirror(dir, mirror);
  return { dir, mirror };
}

/**
 * Deletes the caches of a view and the mirrors of local items, and rebuilds those of registries offline.
 * The committed runtime reads no source.
 */
export async function repairCaches(workspace: Workspace, lockTimeoutMs?: number): Promise<void> {
  for (const path of [getSummariesDirectory(workspace), getSyncedStateFile(workspace)])
    rmSync(path, { recursive: true, force: true });
  for (const home of [...listProjectHomes(workspace), workspace.user]) {
    rmSync(getLocalMirrorsDirectory(workspace, home), { recursive: true, force: true });
    if (!import.meta.runtimeId && isTrusted(home)) {
      const { withMutex } = await import('../home/mutex.ts');
      const { rebuildMirrors } = await import('./registries/rebuild-mirrors.ts');
      await withMutex(home, () => rebuildMirrors(home), undefined, lockTimeoutMs);
    }
  }
}
