// The clauses of each bucket are compiled once and cached as a part, which all workspaces share. After a change, only
// the changed buckets are compiled before the parts are linked.
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { getCacheDirectory, type Workspace } from '../home/paths.ts';
import { writeAtomic } from '../home/write-file.ts';
import { compileClauses } from '../match/index/compile.ts';
import { FORMAT } from '../match/index/layout.ts';
import { linkIndex } from '../match/index/link.ts';
import { TriggerIndex } from '../match/index/read.ts';
import { type BucketLayout, createDamagedCacheError, withBucketReader } from '../store/bucket-file.ts';
import { BucketCache, tryWrite } from './checked-cache.ts';
import { withView } from './open-library.ts';
import { getViewFile, type View } from './view.ts';

/** A hook must respond before its host's timeout, even while a sync holds the lock. */
const REPAIR_LOCK_TIMEOUT_MS = 2000;

/** Compiles the index of the current view, saves it as `file` and calls `callback` with it. */
export async function withCompiledTriggerIndex<T>(
  workspace: Workspace,
  { file, stamp, mtimeMs }: { file: string; stamp: string; mtimeMs: number },
  callback: (index: TriggerIndex) => Promise<T>,
): Promise<T> {
  const compile = (view: View): Promise<T> => {
    if (view.key !== computeSha256(JSON.stringify(view.sources))) throw createDamagedCacheError(getViewFile(workspace));
    const bytes = buildIndex(workspace, view, stamp);
    tryWrite(() => {
      writeAtomic(file, bytes);
      utimesSync(file, new Date(), new Date(mtimeMs));
    });
    return callback(new TriggerIndex({ size: bytes.length, read: (at, length) => bytes.subarray(at, at + length) }));
  };
  return withView(workspace, compile, REPAIR_LOCK_TIMEOUT_MS);
}

function buildIndex(workspace: Workspace, view: View, stamp: string): Uint8Array {
  const cache = new BucketCache(join(getCacheDirectory(workspace, workspace.user), 'triggers'), FORMAT);
  const parts = view.sources.flatMap(({ dir, buckets }) =>
    buckets.map((bucket) => {
      const bytes = new Uint8Array(cache.readOrCreate(bucket, () => compilePart(dir, bucket)));
      return { count: bucket.count, clauses: new Int32Array(bytes.buffer) };
    }),
  );
  cache.pruneUnused();
  return linkIndex(parts, [stamp, view.key, { ...view, dependencies: [], problems: [], locks: [] }, view.locks]);
}

function compilePart(dir: string, bucket: BucketLayout): Buffer {
  return Buffer.from(compileClauses(withBucketReader(dir, bucket, (reader) => reader.readItems())).buffer);
}
