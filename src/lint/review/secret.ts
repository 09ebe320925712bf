import type { Problem } from '../../format/diagnostic.ts';
import { createLineCounter } from '../../format/line-counter.ts';
import { findSecrets } from '../../redact/redact.ts';
import { isRandom } from '../../redact/values.ts';
import type { TextFile } from './review-rule.ts';

export async function* checkSecrets({ text }: TextFile): AsyncIterable<Problem> {
  const getLine = createLineCounter(text);
  for (const { start, end } of await findSecrets(text)) {
    if (!isIssuedCredential(text.slice(start, end))) continue;
    // A .NET assembly name includes a public token, and an ellipsis marks a truncated value.
    if (text.endsWith('PublicKeyToken=', start) || text.startsWith('...', end)) continue;
    yield {
      rule: 'secret',
      severity: 'error',
      line: getLine(start),
      message: 'The line holds what looks like a real credential',
      remedy: 'Put a placeholder such as $TOKEN in its place. If it was ever pushed, revoke it.',
    };
  }
}

/** Documentation is full of sample values such as `secret123`. A credential that a service issued has a random part. */
function isIssuedCredential(value: string): boolean {
  if (value.startsWith('-----BEGIN')) return true;
  if (/example|password|abc123|12345678|xxxx|\.\.\.|\s|\$\{|^\$|(.)\1{9}/i.test(value)) return false;
  return (
    /[A-Za-z\d]{32}|^A[KS]IA/.test(value) ||
    (value.match(/[^_.:-]{10,}/g) ?? []).some((part) => /\d/.test(part) && isRandom(part))
  );
}
