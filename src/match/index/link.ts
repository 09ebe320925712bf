import { CLAUSE_KEYS, CLAUSE_WORDS, computeLayout, FORMAT, getHashShift, HEADER_WORDS } from './layout.ts';

/** The output of `compileClauses` for `count` items. */
export interface Part {
  clauses: Int32Array;
  count: number;
}

/** Builds one index from `parts`, numbering their items consecutively. `records` must be serializable as JSON. */
export function linkIndex(parts: readonly Part[], records: readonly unknown[]): Uint8Array {
  const unsorted = joinParts(parts);
  const clauses = unsorted.length / CLAUSE_WORDS;
  const buckets = 2 ** (32 - getHashShift(2 + (clauses >> 1)));
  const { bucketsStart, clausesStart, offsetsStart, recordsStart } = computeLayout(buckets, clauses, records.length);
  const encoded = records.map((record) => new TextEncoder().encode(JSON.stringify(record)));
  const bytes = new Uint8Array(encoded.reduce((size, record) => size + record.length, 4 * recordsStart));
  const words = new Int32Array(bytes.buffer, 0, recordsStart);
  words.set([FORMAT, bytes.length, buckets, clauses, records.length]);
  sortClauses(
    unsorted,
    words.subarray(HEADER_WORDS, bucketsStart),
    words.subarray(bucketsStart, clausesStart),
    words.subarray(clausesStart),
  );
  let offset = 4 * recordsStart;
  for (const [index, record] of [...encoded, []].entries()) {
    words[offsetsStart + index] = offset;
    bytes.set(record, offset);
    offset += record.length;
  }
  return bytes;
}

function joinParts(parts: readonly Part[]): Int32Array {
  const joined = new Int32Array(parts.reduce((sum, { clauses }) => sum + clauses.length, 0));
  let [offset, firstItemIndex] = [0, 0];
  for (const { clauses, count } of parts) {
    joined.set(clauses, offset);
    for (const end = offset + clauses.length; offset < end; offset += CLAUSE_WORDS)
      (joined[offset + CLAUSE_KEYS] as number) += 2 * firstItemIndex;
    firstItemIndex += count;
  }
  return joined;
}

/**
 * Moves the least frequent key of each clause to the front, so that a lookup scans few clauses. Items are assigned to
 * parts by hash, so the frequencies within one part stand for those of the index.
 */
export function moveRarestKeysFirst(clauses: Int32Array): void {
  const shift = getHashShift(2 + 2 * clauses.length);
  const counts = new Uint32Array(2 ** (32 - shift));
  const getFrequency = (offset: number): number => counts[(clauses[offset] as number) >>> shift] as number;
  for (let offset = 0; offset < clauses.length; offset++) {
    const key = clauses[offset] as number;
    if (offset % CLAUSE_WORDS < CLAUSE_KEYS && key !== clauses[offset - 1]) (counts[key >>> shift] as number)++;
  }
  for (let offset = 0; offset < clauses.length; offset += CLAUSE_WORDS) {
    let rarest = offset;
    for (let other = offset + 1; other < offset + CLAUSE_KEYS; other++)
      if (getFrequency(other) < getFrequency(rarest)) rarest = other;
    const rarestKey = clauses[rarest] as number;
    clauses[rarest] = clauses[offset] as number;
    clauses[offset] = rarestKey;
  }
}

/** A counting sort: `starts` holds each bucket's size, then its end, and finally its start. */
function sortClauses(clauses: Int32Array, filter: Int32Array, starts: Int32Array, table: Int32Array): void {
  const shift = getHashShift(32 * filter.length);
  for (let offset = 0; offset < clauses.length; offset += CLAUSE_WORDS) {
    const bit = (clauses[offset] as number) >>> shift;
    (filter[bit >>> 5] as number) |= 1 << bit;
    (starts[bit >>> 5] as number)++;
  }
  for (let bucket = 1; bucket < starts.length; bucket++) (starts[bucket] as number) += starts[bucket - 1] as number;
  for (let offset = 0; offset < clauses.length; offset += CLAUSE_WORDS) {
    const index = --(starts[(clauses[offset] as number) >>> (shift + 5)] as number);
    for (let word = 0; word < CLAUSE_WORDS; word++)
      table[index * CLAUSE_WORDS + word] = clauses[offset + word] as number;
  }
}
