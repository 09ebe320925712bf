import { computeSha256 } from '../format/digest.ts';
import { getMirrorFormat, type Mirror, type MirrorBucket } from '../store/mirror.ts';
import { getSourceKey, partitionIntoBuckets } from './buckets.ts';
import type { MirrorUpdate, TargetBucket } from './write-buckets.ts';

/** Writes the buckets whose source changed. The result takes effect when it is passed to `commitMirror`. */
export async function updateMirror(update: MirrorUpdate): Promise<Mirror> {
  const { snapshot, found, previous, source, revision } = update;
  const format = getMirrorFormat();
  const targets = partitionIntoBuckets(found).map((groups): TargetBucket => {
    const sourceKeys = groups.map((group) => getSourceKey(group, snapshot));
    return { name: computeSha256([format, ...sourceKeys].join()), groups, sourceKeys };
  });
  const buckets = new Map(previous?.buckets.map((bucket) => [bucket.name, bucket]));
  const stale = targets.filter(({ name }) => !buckets.has(name));
  if (stale.length > 0) {
    const { writeBuckets } = await import('./write-buckets.ts');
    for (const bucket of await writeBuckets(stale, targets, update)) buckets.set(bucket.name, bucket);
  }
  const mirrorBuckets = targets.map(({ name }) => buckets.get(name) as MirrorBucket);
  return { format, source, revision, commit: snapshot.commit, buckets: mirrorBuckets };
}
