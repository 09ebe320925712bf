import { type Diagnostic, isError } from '../format/diagnostic.ts';
import { redactText } from '../redact/redact.ts';

/**
 * Diagnostics appear in CI logs. A line in `secrets` is not quoted, because redaction may miss a truncated secret.
 * Every error is redacted, because its file may not have been scanned for secrets.
 */
export async function redactDiagnostics(diagnostics: Diagnostic[], secrets: Diagnostic[] = []): Promise<Diagnostic[]> {
  const getLocation = ({ file, line }: Diagnostic): string => `${line}:${file}`;
  const secretLines = new Set(secrets.map(getLocation));
  for (const diagnostic of diagnostics) {
    const isSecret = secretLines.has(getLocation(diagnostic));
    if (!isSecret && !isError(diagnostic)) continue;
    diagnostic.text = isSecret ? '' : (await redactText(diagnostic.text)).text;
    diagnostic.message = (await redactText(diagnostic.message)).text;
  }
  return diagnostics;
}
