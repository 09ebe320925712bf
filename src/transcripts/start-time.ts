import { statSync } from 'node:fs';
import { parseLine } from './events.ts';
import { readLines } from './lines.ts';

/** Claude Code may write summaries, which have no timestamp, before the first message. */
const MAX_HEADER_LINES = 50;

/** Returns the first timestamp in the transcript `file` in epoch milliseconds, or its mtime if it has none. */
export function readStartTime(file: string): number {
  let lineCount = 0;
  for (const { text } of readLines(file, 0)) {
    const line = parseLine(text);
    const time = Date.parse(line?.startTime ?? line?.timestamp);
    if (!Number.isNaN(time)) return time;
    if (++lineCount === MAX_HEADER_LINES) break;
  }
  return statSync(file).mtimeMs;
}
