// The bytes of a trigger index. It is a cache for one machine, so numbers are 32-bit words in its byte order.
//
//   header    FORMAT, size in bytes, buckets, clauses, records
//   filter    32 bits per bucket: one for the top bits of each key that a clause is stored under
//   buckets   per bucket, its first clause; then the number of clauses
//   clauses   CLAUSE_KEYS keys that an observation must all have, stored under the first; then twice the item's
//             index, plus NEARLY if the clause can give no more than a near miss
//   offsets   per record, where it starts; then the size
//   records   UTF-8 JSON, defined by the caller

/** Increment when the layout, the hashing or a trigger's required keys change. */
export const FORMAT = 0x4c544908;
export const HEADER_WORDS = 5;
export const CLAUSE_KEYS = 7;
export const CLAUSE_WORDS = CLAUSE_KEYS + 1;
export const NEARLY = 1;

/** The offset of each section, in words. */
export type Layout = Record<'bucketsStart' | 'clausesStart' | 'offsetsStart' | 'recordsStart', number>;

export function computeLayout(buckets: number, clauses: number, records: number): Layout {
  const bucketsStart = HEADER_WORDS + buckets;
  const clausesStart = bucketsStart + buckets + 1;
  const offsetsStart = clausesStart + clauses * CLAUSE_WORDS;
  return { bucketsStart, clausesStart, offsetsStart, recordsStart: offsetsStart + records + 1 };
}

/** `key >>> getHashShift(slots)` is the key's index in a table of `slots` entries, rounded up to a power of two. */
export const getHashShift = (slots: number): number => Math.clz32(slots - 1);
