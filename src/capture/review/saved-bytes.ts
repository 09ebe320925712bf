// Accounts for the always-loaded context that accepted rules of an instruction file replace.
import type { Triggers } from '../../format/item.ts';
import type { Candidate } from './candidates.ts';

/** Returns 0 if the lesson never fires or is `always` itself, because its text must then stay in context. */
export function getSavedBytes({ source }: Candidate, match: Triggers): number {
  return source && Object.keys(match).length > 0 && !match.always ? source.bytes : 0;
}

export function describeSavedBytes({ source }: Candidate, savedBytes: number): string[] {
  return source && savedBytes > 0
    ? [`Delete the rule at ${source.file}:${source.line} to save ${savedBytes} bytes in every conversation.`]
    : [];
}
