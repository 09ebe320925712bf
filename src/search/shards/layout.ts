// The format of the sharded index, shared by the writer and the reader.

import type { DocumentLengths } from '../invert.ts';
import { ARCHIVED_TERM } from '../layout.ts';

export interface ShardIndexHeader extends DocumentLengths {
  /** The term shards, sorted by term, so a word and its completions are in the same or adjacent shards. */
  runs: { lastTerm: string; size: number; bundle: number }[];
  /** The numbers of the non-empty pages. */
  wordPages: number[];
  tailPages: number[];
}

/**
 * - `terms`: consecutive term records.
 * - `bundle`: consecutive `terms` shards concatenated: all those of one first letter, up to a size limit.
 * - `words`: one word page.
 * - `tails`: words grouped by their second letter, for correcting the first.
 */
export const getShardName = (kind: 'terms' | 'bundle' | 'words' | 'tails', index: number): string => `${kind}-${index}`;

export const COMMON_SHARD = 'common';

/** True for the terms that every query, or the first keystroke of a word, looks up. */
export const isCommonTerm = (term: string): boolean => term === ARCHIVED_TERM || /^[a-z\d]$/.test(term);
