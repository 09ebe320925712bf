// Checks for what redaction cannot replace: names, and values that may or may not be credentials.
import { LessonsError } from '../format/errors.ts';
import { decodeText } from '../format/markdown.ts';
import { isText } from '../lint/review/review-rule.ts';
import { findSecrets } from '../redact/redact.ts';
import type { ItemFiles } from './records.ts';
import type { Redaction } from './redact-files.ts';

/** An id keeps only the lower-case letters and digits of a value, and may truncate it to a prefix. */
const normalizeName = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const COMPARED_PREFIX_LENGTH = 16;
const MIN_COMPARED_LENGTH = 8;

/**
 * Throws if `id` or a file name is a credential, or repeats one from `files`. The id becomes the branch name, the commit
 * subject and the pull request's title. Names in `publishedFiles` are already in the registry and are not checked.
 */
export async function assertNoCredentialInNames(
  id: string,
  files: ItemFiles,
  publishedFiles: ItemFiles,
): Promise<void> {
  const names = [
    ...(publishedFiles.size === 0 ? [id] : []),
    ...[...files.keys()].filter((path) => !publishedFiles.has(path)),
  ];
  const prefixes = new Set<string>();
  for (const { bytes } of names.length > 0 ? files.values() : []) {
    const text = isText(bytes) ? decodeText(bytes) : '';
    for (const { start, end } of await findSecrets(text)) {
      const value = text.slice(start, end);
      // A dictionary word in a name is a coincidence.
      if (/[^a-z]/.test(value)) prefixes.add(normalizeName(value).slice(0, COMPARED_PREFIX_LENGTH));
    }
  }
  for (const name of names) {
    if (!containsPrefix(normalizeName(name), prefixes) && (await findSecrets(name)).length === 0) continue;
    const subject = name === id ? 'The id' : 'A file name';
    throw new LessonsError('credential-in-name', `${subject} contains a credential, so nothing was sent`, {
      hint: 'Rename the file or directory, and propose it again.',
    });
  }
}

function containsPrefix(name: string, prefixes: ReadonlySet<string>): boolean {
  for (let start = 0; start < name.length; start++)
    for (let length = MIN_COMPARED_LENGTH; length <= Math.min(COMPARED_PREFIX_LENGTH, name.length - start); length++)
      if (prefixes.has(name.slice(start, start + length))) return true;
  return false;
}

/** Call before sending a proposal that no person has confirmed. */
export function assertNoDoubtfulValues(id: string, redactions: readonly Redaction[]): void {
  const doubtfulValues = redactions.filter(({ kind }) => kind === 'doubtful');
  if (doubtfulValues.length === 0) return;
  const locations = new Set(doubtfulValues.map(({ path, line }) => `line ${line}${path && ` of ${path}`}`));
  throw new LessonsError(
    'doubtful-value',
    `"${id}" was not sent: a value on ${[...locations].join(', ')} may be a credential`,
    {
      hint: `Replace it with a placeholder such as $TOKEN. If it is not secret, run \`lessons propose ${id}\` in a terminal, without --yes or --json, and confirm the preview.`,
    },
  );
}
