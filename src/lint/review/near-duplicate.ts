import type { Diagnostic } from '../../format/diagnostic.ts';

/** The sorted, distinct hashes of a text's three-word shingles. */
export type Fingerprint = Int32Array;

export interface Fingerprinted {
  file: string;
  fingerprint: Fingerprint;
}

const MIN_SIMILARITY = 0.7;
const MIN_SHINGLES = 8;
// Two texts at MIN_SIMILARITY share one of this many lowest hashes in all but 1 of 15,000 cases.
const KEY_COUNT = 8;
// A hash that many lessons have comes from a template, and comparing them all would take quadratic time.
const MAX_LESSONS_PER_KEY = 16;

export function splitWords(text: string): string[] {
  return text.toLowerCase().match(/\p{Ideographic}|[\p{L}\p{N}]{1,40}/gu) ?? [];
}

export function computeFingerprint(text: string): Fingerprint {
  const words = splitWords(text).map(hashWord);
  const mixHash = (hash: number, word = 0): number => Math.imul(hash ^ (hash >>> 15) ^ word, 0x2c1b3c6d);
  const shingles = new Int32Array(
    words.slice(2).map((word, index) => mixHash(mixHash(mixHash(1, words[index]), words[index + 1]), word)),
  ).sort();
  let distinct = 0;
  for (const shingle of shingles)
    if (distinct === 0 || shingle !== shingles[distinct - 1]) shingles[distinct++] = shingle;
  return shingles.subarray(0, distinct);
}

function hashWord(word: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash ^ word.charCodeAt(index), 0x01000193);
  return hash;
}

/** Returns the Jaccard similarity of `a` and `b`. */
export function computeSimilarity(a: Fingerprint, b: Fingerprint): number {
  let shared = 0;
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    const order = (a[i] as number) - (b[j] as number);
    if (order === 0) shared++;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return shared / (a.length + b.length - shared || 1);
}

/** Reports each of `lessons` that repeats an earlier one, or one of `others`. */
export function* checkNearDuplicates(lessons: Fingerprinted[], others: Fingerprinted[]): Iterable<Diagnostic> {
  const byKey = new Map<number, Fingerprinted[]>();
  for (const [index, lesson] of [...others, ...lessons].entries()) {
    const { file, fingerprint } = lesson;
    if (fingerprint.length < MIN_SHINGLES) continue;
    const candidates = new Set<Fingerprinted>();
    for (const key of fingerprint.subarray(0, KEY_COUNT)) {
      const earlier = byKey.get(key) ?? [];
      for (const other of earlier) candidates.add(other);
      if (earlier.length < MAX_LESSONS_PER_KEY) byKey.set(key, [...earlier, lesson]);
    }
    if (index < others.length) continue;
    const duplicate = [...candidates].find(
      (other) => computeSimilarity(fingerprint, other.fingerprint) >= MIN_SIMILARITY,
    );
    if (!duplicate) continue;
    const percentage = Math.round(100 * computeSimilarity(fingerprint, duplicate.fingerprint));
    yield {
      file,
      line: 1,
      rule: 'near-duplicate',
      severity: 'warning',
      message: `The lesson shares ${percentage}% of its text with ${duplicate.file}`,
      text: '',
      remedy: 'Keep one, and give it the triggers of both.',
    };
  }
}
