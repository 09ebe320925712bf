// A redacted trigger would match different calls than its author intended, so triggers are kept verbatim or rejected.
import { LessonsError } from '../format/errors.ts';
import { replaceMatches, type SecretMatch } from './redact.ts';

/** Frontmatter keys and input fields that determine when a lesson fires, or that test it. */
const TRIGGER_KEYS = new Set(['match', 'examples', 'when', 'scope', 'globs', 'trigger', 'unless']);

export const isTriggerKey = (key: string): boolean => TRIGGER_KEYS.has(key);

/** Throws if `matches` include a credential. The message quotes `text` with the credential masked. */
export function assertNoCredential(text: string, matches: readonly SecretMatch[], location: string): void {
  const credentials = matches.filter(({ kind }) => kind === 'credential');
  if (credentials.length === 0) return;
  throw new LessonsError(
    'credential-in-trigger',
    `A trigger or its example contains a credential, in ${location}: ${replaceMatches(text, credentials).trim()}`,
    { hint: 'Remove the value shown as [REDACTED], and match on the rest of the command.' },
  );
}

/** True for an address or home path that a trigger contains. Replacing it elsewhere in the lesson would hide nothing. */
export function isUsedByTrigger(text: string, match: SecretMatch, triggerTexts: readonly string[]): boolean {
  const value = text.slice(match.start, match.end);
  return (
    (match.kind === 'email' || match.kind === 'home-path') && triggerTexts.some((trigger) => trigger.includes(value))
  );
}
