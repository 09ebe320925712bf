// `process.stdout` takes milliseconds to initialize, so output to a pipe or a file is written to the descriptor.
import { fstatSync, writeSync } from 'node:fs';
import { hasCode } from '../format/errors.ts';

export interface OutputStream {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

let stream: NodeJS.WriteStream | undefined;

/** Returns `process.stdout`, on which an error then ends the process. */
export function openStdoutStream(): NodeJS.WriteStream {
  // EPIPE means that the reader, such as `head`, closed the pipe, which is not a failure.
  stream ??= process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? process.exitCode : 1));
  return stream;
}

export function openStdout(): OutputStream {
  return isRedirected() ? { write: writeToDescriptor } : openStdoutStream();
}

function isRedirected(): boolean {
  try {
    const stats = fstatSync(1);
    return stats.isFIFO() || stats.isSocket() || stats.isFile();
  } catch {
    return false;
  }
}

function writeToDescriptor(text: string): void {
  let bytes = Buffer.from(text);
  try {
    while (!stream && bytes.length > 0) bytes = bytes.subarray(writeSync(1, bytes));
  } catch {
    // The stream waits for a full non-blocking pipe, and reports any other error.
  }
  if (bytes.length > 0) openStdoutStream().write(bytes);
}
