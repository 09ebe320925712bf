import { hasCode } from './errors.ts';
import type { Snapshot } from './snapshot.ts';

const BATCH_SIZE = 32;

/**
 * Calls `callback` for each of `paths`, in order. Skips a file that cannot be read: if an item needs that file, loading
 * the item reports the error.
 */
export async function readEach(
  snapshot: Snapshot,
  paths: readonly string[],
  callback: (path: string, bytes: Uint8Array) => unknown,
): Promise<void> {
  for (let start = 0; start < paths.length; start += BATCH_SIZE) {
    const batch = paths.slice(start, start + BATCH_SIZE);
    for (const [index, result] of (await Promise.allSettled(batch.map((path) => snapshot.read(path)))).entries()) {
      if (result.status === 'fulfilled') await callback(batch[index] as string, result.value);
      else if (!hasCode(result.reason, 'too-large', 'bad-file', 'EACCES', 'EPERM', 'ENOENT')) throw result.reason;
    }
  }
}
