// Builds segments on worker threads and on the calling thread. Whichever thread claims a task first runs it.
import { Worker } from 'node:worker_threads';
import { buildSegment, type SearchDocument } from '../search/segment-writer.ts';

export interface SegmentTask {
  id: number;
  documents: SearchDocument[];
  /** In shared memory. Its one element is 1 after a thread has claimed the task. */
  claim: Int32Array;
}

interface PendingTask {
  task: SegmentTask;
  resolve(segment: Uint8Array | undefined): void;
}

export const claimTask = ({ claim }: SegmentTask): boolean => Atomics.exchange(claim, 0, 1) === 0;

export class SegmentPool {
  readonly #workers: Worker[];
  readonly #pending = new Map<number, PendingTask>();
  #taskCount = 0;
  #hasFailed = false;

  /** `script` is the bundle of segment-worker.ts. If a worker fails, the calling thread builds the segments. */
  constructor(workerCount: number, script: URL | string = new URL('segment-worker.cjs', import.meta.url)) {
    this.#workers = Array.from({ length: workerCount }, () =>
      new Worker(script)
        .on('message', ([id, segment]) => this.#settle(id, segment))
        .on('error', () => {
          this.#hasFailed = true;
          for (const id of this.#pending.keys()) this.#settle(id, undefined);
        }),
    );
  }

  /** Starts to index `documents`. The returned function runs every unclaimed task, and then awaits this one. */
  submit(documents: SearchDocument[]): () => Promise<Uint8Array> {
    if (this.#hasFailed) return async () => buildSegment(documents);
    const task = { id: this.#taskCount++, documents, claim: new Int32Array(new SharedArrayBuffer(4)) };
    const result = new Promise<Uint8Array | undefined>((resolve) => this.#pending.set(task.id, { task, resolve }));
    this.#workers[task.id % this.#workers.length]?.postMessage(task);
    return async () => {
      for (const { task: other } of this.#pending.values())
        if (claimTask(other)) this.#settle(other.id, buildSegment(other.documents));
      return (await result) ?? buildSegment(documents);
    };
  }

  close(): void {
    for (const worker of this.#workers) void worker.terminate();
  }

  #settle(id: number, segment: Uint8Array | undefined): void {
    this.#pending.get(id)?.resolve(segment);
    this.#pending.delete(id);
  }
}
