// Finds the lines of a failed call's output that state the error.

export const MAX_LINE_LENGTH = 300;

const PYTHON_FRAME = /^\s*File "|", line \d+/;
/** Stack frames, test totals and the trailers of a runtime or a host, which are the same for any cause. */
const BOILERPLATE = /^\s+at |^\s*raise |^Traceback |^Exit code \d|^Node\.js v|^=+ .* in [\d.]+s/;
const ERROR_WORD =
  /error|exception|fatal|fail|denied|refus|reject|cannot|can't|could not|unable|invalid|not found|no such|timed? ?out/i;
const ERROR_CODE = /\bE[A-Z]{4,}\b/;

export const isErrorLine = (line: string): boolean => ERROR_WORD.test(line) || ERROR_CODE.test(line);

/** Returns up to `limit` distinct lines, verbatim: the last that report an error, then the first of the others. */
export function extractErrorLines(output: string, limit: number): string[] {
  const errorLines = new Set<string>();
  const otherLines = new Set<string>();
  let isInFrame = false;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: matches the escape sequences of terminal colours
  for (const wholeLine of output.replace(/\x1b\[[\d;]*m/g, '').split(/[\r\n]+/)) {
    const line = wholeLine.slice(0, MAX_LINE_LENGTH);
    // Python prints the source code of each frame on the indented lines after it.
    isInFrame = PYTHON_FRAME.test(line) || (isInFrame && /^\s/.test(line));
    if (isInFrame || BOILERPLATE.test(line) || !/[A-Za-z]{2}|[\u0370-\u1fff\u3040-\ud7a3]/.test(line)) continue;
    (isErrorLine(line) ? errorLines : otherLines).add(line.trim());
  }
  return [...[...errorLines].slice(-limit), ...otherLines].slice(0, limit);
}
