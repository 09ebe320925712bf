/** An error means that the item, or a part of it, cannot work as written; everything else is a warning. */
export type Severity = 'error' | 'warning';

export interface Diagnostic {
  file: string;
  line: number;
  rule: string;
  severity: Severity;
  message: string;
  /** The offending text. */
  text: string;
  remedy: string;
}

/** A diagnostic whose file and text are implied by where it was found. */
export type Problem = Omit<Diagnostic, 'file' | 'text'>;

export function isError({ severity }: { severity: Severity }): boolean {
  return severity === 'error';
}

const RECOVERABLE_RULES = ['invalid-condition', 'near-miss-key', 'unknown-key', 'unknown-value'];

/** Whether the whole item is unusable. After any other error, clients load the item without the part concerned. */
export function isFatal(diagnostic: Pick<Diagnostic, 'severity' | 'rule'>): boolean {
  return isError(diagnostic) && !RECOVERABLE_RULES.includes(diagnostic.rule);
}
