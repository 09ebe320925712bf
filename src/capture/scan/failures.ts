// Classifies a failed command by its output.
import { stripVTControlCharacters } from 'node:util';

/** `missing`: the program is not installed. `setup`: a wrong invocation or a missing dependency. `code`: a bug in the task's code. */
type Cause = 'missing' | 'setup' | 'code' | 'unknown';

// In order of precedence.
const CAUSES: [Cause, RegExp][] = [
  [
    'code',
    /\b\d+ (?:failed|failing)\b|^FAIL(?:ED)?\b|\bAssertionError\b|^(?:Syntax|Indentation)Error|\berror TS\d|\btests? failed|<tool_use_error>|\[lessons:begin\]/m,
  ],
  ['missing', /command not found|^\S*sh: .*: not found|is not recognized as|python[\d.]*: No module named/m],
  [
    'setup',
    /externally.managed|PEP 668|No module named|Cannot find (?:module|package)|(?:unknown|unrecognized|invalid|illegal|unexpected) (?:option|argument|flag|command|switch)|Missing script|Permission denied|\bE(?:ACCES|RESOLVE|BADENGINE)\b|not a (?:tty|terminal|git repository)|no upstream branch|dubious ownership|out of memory|codec can't/i,
  ],
  ['unknown', /^(?:fatal|error|npm (?:ERR!|error))\b|^[\w.]*(?:Error|Exception): /im],
];
const EXCERPT_LENGTH = 2000;

export interface Diagnosis {
  cause: Cause;
  /** The output line that indicates `cause`. */
  message: string;
}

export function diagnoseFailure(output: string): Diagnosis {
  const text = stripVTControlCharacters(extractHeadAndTail(output))
    .replace(/^Exit code:? \d+$/gim, '')
    .trimEnd();
  const getLineAt = (index: number): string =>
    text
      .slice(text.lastIndexOf('\n', index) + 1)
      .split('\n', 1)
      .join()
      .trim();
  for (const [cause, pattern] of CAUSES) {
    const index = text.search(pattern);
    if (index >= 0) return { cause, message: getLineAt(index) };
  }
  return { cause: 'unknown', message: getLineAt(text.length) };
}

/** Keeps only whole lines, because redaction could miss a truncated secret. */
function extractHeadAndTail(output: string): string {
  if (output.length <= 2 * EXCERPT_LENGTH) return output;
  const tail = output.indexOf('\n', output.length - EXCERPT_LENGTH);
  return output.slice(0, output.lastIndexOf('\n', EXCERPT_LENGTH) + 1) + (tail < 0 ? '' : output.slice(tail));
}

/** Returns the longest stable segment of `message`, without paths, line numbers or shell prefix. */
export function getErrorSignature(message: string): string {
  const segments = message.split(/^hint:|(?:^| )(?:\S*[/\\]\S*|(?:line )?\d+:|\w*sh:)(?= |$)|s? in position .*/);
  return segments.reduce((longest, segment) => (segment.trim().length > longest.length ? segment.trim() : longest), '');
}
