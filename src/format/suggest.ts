import { distance } from 'fastest-levenshtein';

const normalizeWord = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

/** Returns the candidate of which `input` is most likely a misspelling, or undefined if none is close. */
export function findClosestMatch(input: string, candidates: Iterable<string>): string | undefined {
  const word = normalizeWord(input);
  let best: string | undefined;
  let bestDistance = (word.length > 7 ? 2 : 1) + 1;
  for (const candidate of candidates) {
    const other = normalizeWord(candidate);
    const edits = distance(word, other);
    const isTransposition = edits === 2 && [...word].sort().join() === [...other].sort().join();
    const cost = isTransposition ? 1 : edits;
    if (cost < bestDistance) [best, bestDistance] = [candidate, cost];
  }
  return best;
}
