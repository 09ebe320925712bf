import type { CandidateStatus } from '../review/candidate-store.ts';

export interface ImportReport {
  /** `kept`: an earlier import of the lesson differs, and was not overwritten. */
  lessons: { id: string; path: string; outcome: 'added' | 'unchanged' | 'kept' }[];
  /** The rules of instruction files. `outcome` is the status of a candidate that an earlier import added. */
  candidates: { id: string; from: string; summary: string; trigger: string[]; outcome: 'added' | CandidateStatus }[];
  /** The bytes of always-loaded text that candidates with a trigger replace, once the user deletes it from the files. */
  savedBytes: { accepted: number; pending: number };
  /** Features that the conversion dropped, by lesson or file. */
  losses: { from: string; message: string }[];
  /** Files and entries that were not imported. */
  failures: { from: string; message: string }[];
}

export function createImportReport(): ImportReport {
  return { lessons: [], candidates: [], savedBytes: { accepted: 0, pending: 0 }, losses: [], failures: [] };
}
