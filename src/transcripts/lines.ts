import { closeSync, openSync, readSync } from 'node:fs';

interface FileLine {
  text: string;
  offset: number;
  /** Where the next line starts. Undefined for a last line with no line end, which may still be growing. */
  next?: number;
}

/** A longer line holds an image or a dump, and is skipped. */
export const MAX_LINE_BYTES = 8 * 1024 * 1024;
const READ_BYTES = 256 * 1024;
const NEWLINE = 10;

let pooledBuffer: Buffer | undefined;

/** Yields the lines of `file` from the byte offset `from`, in bounded memory. */
export function* readLines(file: string, from: number): Generator<FileLine> {
  const descriptor = openSync(file, 'r');
  const buffer = pooledBuffer ?? Buffer.allocUnsafe(MAX_LINE_BYTES + READ_BYTES);
  pooledBuffer = undefined;
  try {
    let [offset, position, bufferedBytes] = [from, from, 0];
    for (;;) {
      const read = readSync(descriptor, buffer, bufferedBytes, READ_BYTES, position);
      const filled = buffer.subarray(0, bufferedBytes + read);
      const base = position - bufferedBytes;
      const decodeRange = (start: number, end: number): string =>
        offset < base + start ? '' : filled.toString('utf8', start, end);
      if (read === 0) return yield { text: decodeRange(0, bufferedBytes), offset };
      let start = 0;
      for (let end = filled.indexOf(NEWLINE, bufferedBytes); end !== -1; end = filled.indexOf(NEWLINE, start)) {
        yield { text: decodeRange(start, end), offset, next: base + end + 1 };
        start = end + 1;
        offset = base + start;
      }
      position += read;
      bufferedBytes = filled.length - start > MAX_LINE_BYTES ? 0 : filled.length - start;
      if (start > 0) buffer.copyWithin(0, start, filled.length);
    }
  } finally {
    pooledBuffer = buffer;
    closeSync(descriptor);
  }
}
