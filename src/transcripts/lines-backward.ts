import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { parseLine, type RawRecord } from './events.ts';

const TAIL_CHUNK_BYTES = 64 * 1024;
const MAX_TAIL_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

/** Lazily yields the records of `file` whose line matches `filter`, newest first. Yields none for a missing file. */
export function* readRecordsBackward(file: string | null | undefined, filter: RegExp): Generator<RawRecord> {
  for (const line of file ? readLinesBackward(file) : []) {
    const record = filter.test(line) && parseLine(line);
    if (record) yield record;
  }
}

function* readLinesBackward(file: string): Generator<string> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  const descriptor = openSync(file, 'r');
  try {
    let parts: Buffer[] = [];
    for (let end = stats.size; end > Math.max(0, stats.size - MAX_TAIL_BYTES); end -= TAIL_CHUNK_BYTES) {
      let chunk = Buffer.allocUnsafe(Math.min(end, TAIL_CHUNK_BYTES));
      readSync(descriptor, chunk, 0, chunk.length, end - chunk.length);
      for (let index = chunk.lastIndexOf(NEWLINE); index >= 0; index = chunk.lastIndexOf(NEWLINE)) {
        yield Buffer.concat([chunk.subarray(index + 1), ...parts]).toString();
        parts = [];
        chunk = chunk.subarray(0, index);
      }
      parts.unshift(chunk);
    }
    yield Buffer.concat(parts).toString();
  } finally {
    closeSync(descriptor);
  }
}
