// A network round trip exceeds the latency budget of a keystroke, so shards are prefetched between keystrokes.

import { getWordPage, HEAD_MARK } from '../layout.ts';
import { parseQuery } from '../query.ts';
import { stemWord } from '../stemmer.ts';
import { splitRuns, splitWords } from '../tokenizer.ts';
import { COMMON_SHARD } from './layout.ts';
import type { ShardStore } from './store.ts';

const MAX_PREFETCHED_CORRECTIONS = 4;

/** Loads the shards that the next keystroke may need. `queryPrefix` is the query up to the cursor. */
export async function prefetchShards(store: ShardStore, queryPrefix: string): Promise<void> {
  const [word] = splitWords(splitRuns(queryPrefix).at(-1) ?? '');
  if (!word) return store.load([COMMON_SHARD]);
  // Completions and most corrections keep the first letter.
  const wordShards = store.listWordShards(getWordPage(word));
  const canCorrectFirstLetter = parseQuery(queryPrefix).trailingWord !== undefined && /^[a-z]{2,}$/.test(word);
  const tailShards = canCorrectFirstLetter ? store.listTailShards(word) : [];
  await Promise.all([store.loadBundle(word), store.load([COMMON_SHARD, ...wordShards, ...tailShards])]);
  if (!canCorrectFirstLetter || new RegExp(`\n${word}.*${HEAD_MARK}`).test(store.readText(wordShards))) return;
  const corrections = predictTypoCorrections(word, store.readText(tailShards)).slice(0, MAX_PREFETCHED_CORRECTIONS);
  await store.load(corrections.flatMap((correction) => store.listTermShards(stemWord(correction))));
}

/**
 * Returns the words of `wordList` that `word` plus one letter would match after a first-letter correction. Words in a
 * head field come first.
 */
function predictTypoCorrections(word: string, wordList: string): string[] {
  const swapped = word.charAt(1) + word.charAt(0) + word.slice(2);
  const pattern = new RegExp(`\n((?:.${word}|.?${word.slice(1)}|${swapped})[a-z])(${HEAD_MARK}?)(?=\n|$)`, 'g');
  return [...wordList.matchAll(pattern)].sort((a, b) => Number(!a[2]) - Number(!b[2])).map(([, found = '']) => found);
}
