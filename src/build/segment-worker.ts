// The entry point of a `SegmentPool` thread.
import { parentPort } from 'node:worker_threads';
import { buildSegment } from '../search/segment-writer.ts';
import { claimTask, type SegmentTask } from './segment-pool.ts';

parentPort?.on('message', (task: SegmentTask) => {
  if (claimTask(task)) parentPort?.postMessage([task.id, buildSegment(task.documents)]);
});
