import type { ErrorCode } from '../../format/error-codes.ts';
import { LessonsError } from '../../format/errors.ts';
import { formatBytes, limits } from '../../format/limits.ts';
import { createSizeLimitError, sanitizeErrorText } from '../errors.ts';

/** Matched in order against git's stderr in the C locale. */
const ERROR_PATTERNS: [RegExp, ErrorCode][] = [
  [/mismatched (algorithms|object format)|does not support (this repository's object format|shallow)/i, 'unsupported'],
  // The dumb protocol does not announce its object format.
  [/bad revision '[0-9a-f]{64}'/, 'unsupported'],
  [/couldn't find remote ref|not our ref|unadvertised object|no such remote ref/i, 'unknown-ref'],
  [/cannot (run|spawn) ssh|\bssh: (command )?not found/, 'no-ssh'],
  [/returned error: 30\d/, 'bad-redirect'],
  [/returned error: 407|from proxy after CONNECT|CONNECT tunnel failed|SOCKS/, 'proxy'],
  [/returned error: 403|HTTP 403/, 'forbidden'],
  [
    /Authentication failed|could not read (Username|Password)|unable to get password|error: 401|Permission denied \(|Host key verification/i,
    'auth',
  ],
  [/(returned error:|HTTP) (408|429|5\d\d)|corruption on the remote side/, 'server-error'],
  [/returned error: 4|RPC failed; HTTP 4/, 'refused'],
  [/unable to access '.*': .*certificate/i, 'certificate'],
  [/Operation too slow|timed out/i, 'timeout'],
  [/not appear to be a git repo|is this a git repo|not found|not be found|not exported/i, 'not-found'],
  [/remote error:/, 'refused'],
  [/unable to (access|connect|look up)|Could not read from remote/i, 'unreachable'],
  [/early EOF|unexpected disconnect|hung up unexpectedly/, 'cut-off'],
];
const NOISE_LINE = /^(hint:|Please make sure you|and the repository exists).*|^.*(\d+% \(|objects: \d|Total \d).*$/gm;

export function createTransferError(address: string, stderr: string, authHint?: string): LessonsError {
  if (/attempting to allocate \d+ over limit/.test(stderr))
    return createSizeLimitError(`The repository contains a file of more than ${formatBytes(limits.itemBytes)}`);
  const text = stderr.replace(NOISE_LINE, '');
  const code = ERROR_PATTERNS.find(([pattern]) => pattern.test(text))?.[1] ?? 'git-failed';
  const hint = (code === 'auth' && authHint) || 'Check that `git ls-remote` can read it without prompting.';
  return new LessonsError(code, `Cannot read ${address} with git: ${sanitizeErrorText(text) || 'no reason given'}`, {
    hint,
  });
}
