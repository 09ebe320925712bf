// Reads a trigger index by offset to find the items that may match. A truncated index, or one of another version,
// throws `bad-index` and must be recompiled.
import { LessonsError } from '../../format/errors.ts';
import type { MatchInput, MatchOptions, MatchResult } from '../match.ts';
import type { Observation } from '../observation.ts';
import { CLAUSE_KEYS, CLAUSE_WORDS, computeLayout, FORMAT, getHashShift, HEADER_WORDS, NEARLY } from './layout.ts';
import { collectObservedKeys } from './observed.ts';

export interface IndexSource {
  size: number;
  /** The bytes must stay valid after the next read. */
  read(offset: number, length: number): Uint8Array;
}

/** The overhead of one read, expressed in bytes. */
const BYTES_PER_READ = 16 * 1024;

/** Equivalent to `matchEntries` on the entries that were passed to `compileIndex`. */
export async function matchIndex<Data>(
  source: IndexSource,
  observations: readonly Observation[],
  options: MatchOptions = {},
): Promise<MatchResult<Data>> {
  const index = new TriggerIndex(source);
  const entries = index.candidates(observations).map((itemIndex) => index.record<MatchInput<Data>>(itemIndex));
  return (await import('../match.ts')).matchEntries(entries, observations, options);
}

export class TriggerIndex {
  readonly #source: IndexSource;
  readonly #layout: ReturnType<typeof computeLayout>;

  constructor(source: IndexSource) {
    this.#source = source;
    const [format, size, buckets = 0, clauses = 0, records = 0] =
      source.size < 4 * HEADER_WORDS ? [] : this.#readWords(0, HEADER_WORDS);
    if (format !== FORMAT || size !== source.size)
      throw new LessonsError('bad-index', 'The trigger index is damaged, or from another version');
    this.#layout = computeLayout(buckets, clauses, records);
  }

  /** Returns the sorted indexes of all items that may match and, with `nearly`, of all possible near misses. */
  candidates(observations: readonly Observation[], { nearly = false } = {}): number[] {
    const { bucketsStart, clausesStart, offsetsStart } = this.#layout;
    const filter = this.#readWords(HEADER_WORDS, bucketsStart - HEADER_WORDS);
    const shift = getHashShift(filter.length);
    const keys = collectObservedKeys(observations, filter);
    const shouldReadAll = keys.leadingKeys.length * BYTES_PER_READ > this.#source.size;
    const allWords = shouldReadAll ? this.#readWords(0, offsetsStart) : undefined;
    const getBucketStart = (bucket: number): number =>
      clausesStart +
      CLAUSE_WORDS * ((allWords?.[bucketsStart + bucket] ?? this.#readWords(bucketsStart + bucket, 1)[0]) as number);
    const indexes = new Set<number>();
    keys.leadingKeys.forEach((key) => {
      const start = getBucketStart(key >>> shift);
      const length = getBucketStart((key >>> shift) + 1) - start;
      const words = allWords ?? this.#readWords(start, length);
      for (let offset = allWords ? start : 0, end = offset + length; offset < end; offset += CLAUSE_WORDS) {
        if (words[offset] !== key) continue;
        let matchedCount = 1;
        while (matchedCount < CLAUSE_KEYS && keys.has(words[offset + matchedCount] as number)) matchedCount++;
        const target = words[offset + CLAUSE_KEYS] as number;
        if (matchedCount === CLAUSE_KEYS && (nearly || !(target & NEARLY))) indexes.add(target >>> 1);
      }
    });
    return [...indexes].sort((a, b) => a - b);
  }

  record<T>(itemIndex: number): T {
    const [start = 0, end = 0] = this.#readWords(this.#layout.offsetsStart + itemIndex, 2);
    return JSON.parse(new TextDecoder().decode(this.#source.read(start, end - start)));
  }

  #readWords(offset: number, count: number): Int32Array {
    const bytes = this.#source.read(4 * offset, 4 * count);
    const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
    return new Int32Array(aligned.buffer, aligned.byteOffset, count);
  }
}
