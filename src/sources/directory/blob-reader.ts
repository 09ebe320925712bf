import type { Socket } from 'node:net';
import { LessonsError } from '../../format/errors.ts';
import { spawnGit } from '../git/subprocess.ts';

type ReadBlob = (oid: string) => Promise<Uint8Array>;

const IDLE_TIMEOUT_MS = 200;

/** Reads objects through one `git cat-file` process, which exits when idle and does not keep the event loop alive. */
export function createBlobReader(directory: string): ReadBlob {
  let batch: ReturnType<typeof startCatFile> | undefined;
  return (oid) => {
    if (!batch?.isOpen()) batch = startCatFile(directory);
    return batch.readBlob(oid);
  };
}

function startCatFile(cwd: string): { isOpen(): boolean; readBlob: ReadBlob } {
  const child = spawnGit(['--no-replace-objects', 'cat-file', '--batch'], { cwd });
  const handles = [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
  const pending: { resolve(bytes: Uint8Array): void; reject(error: Error): void }[] = [];
  const idleTimer = setTimeout(() => pending.length === 0 && child.stdin.end(), IDLE_TIMEOUT_MS).unref();
  let chunks: Buffer[] = [];
  let missingBytes = 1;

  /** Settles each complete `OID TYPE SIZE\nBYTES\n` or `OID missing\n` response. Returns the unconsumed bytes. */
  const consumeResponses = (output: Buffer): Buffer => {
    for (let rest = output; ; ) {
      const start = rest.indexOf('\n') + 1;
      const [oid, , size] = rest.toString('latin1', 0, start).split(' ');
      const end = start === 0 ? rest.length + 1 : start + (size ? Number(size) + 1 : 0);
      missingBytes = end - rest.length;
      if (missingBytes > 0) return rest;
      if (size) pending.shift()?.resolve(rest.subarray(start, end - 1));
      else pending.shift()?.reject(new LessonsError('git-failed', `Object ${oid} is missing from the repository`));
      rest = rest.subarray(end);
    }
  };
  const rejectPending = (): void => {
    child.stdin.destroy();
    const hint = 'Run `git fsck` in the repository.';
    for (const { reject } of pending.splice(0))
      reject(new LessonsError('git-failed', 'git cat-file exited unexpectedly', { hint }));
  };
  child.on('error', rejectPending).on('close', rejectPending).stderr.resume();
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    missingBytes -= chunk.length;
    if (missingBytes > 0) return;
    chunks = [consumeResponses(Buffer.concat(chunks))];
    if (pending.length > 0) return;
    for (const handle of handles) handle.unref();
    idleTimer.refresh();
  });
  const readBlob: ReadBlob = (oid) =>
    new Promise((resolve, reject) => {
      if (pending.push({ resolve, reject }) === 1) for (const handle of handles) handle.ref();
      // Sends the requests of one tick in one system call.
      child.stdin.cork();
      process.nextTick(() => child.stdin.uncork());
      child.stdin.write(`${oid}\n`);
    });
  return { isOpen: () => child.stdin.writable, readBlob };
}
