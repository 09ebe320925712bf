// A fast prefilter that rejects the lessons that cannot be near-duplicates, which is almost all of them.
import { splitWords } from '../lint/review/near-duplicate.ts';

// A near-duplicate shares 70% of a text's word trigrams, so it misses all samples with probability 1 in 2 million.
const TRIGRAM_SAMPLE_COUNT = 12;

/** Returns a predicate that tests whether a file contains any word trigram sampled evenly from `texts`. */
export function createTrigramFilter(texts: string[]): (bytes: Uint8Array) => boolean {
  const samples = texts.flatMap((text) => {
    const words = splitWords(text);
    const trigrams = [...new Set(words.slice(2).map((_, index) => words.slice(index, index + 3).join(' ')))];
    const step = Math.max(1, Math.floor(trigrams.length / TRIGRAM_SAMPLE_COUNT));
    return trigrams.filter((_, index) => index % step === 0);
  });
  const pattern = new RegExp(samples.join('|').replaceAll(' ', '[^\\p{L}\\p{N}]*'), 'u');
  const decoder = new TextDecoder();
  return (bytes) => samples.length > 0 && pattern.test(decoder.decode(bytes).toLowerCase());
}
