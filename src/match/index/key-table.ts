// An open-addressing hash set of keys, which is much faster to fill than a Set.
import { type Channel, getChannelSalt, hashGram, MAX_WHITESPACE_BYTE, MIXER } from './keys.ts';
import { getHashShift } from './layout.ts';

const PAIRS = 2 ** 16;

/** An upper bound on the number of keys that `addGrams` adds for a text. */
export const getMaxGramKeyCount = ({ length }: Uint8Array): number =>
  length + Math.min(length, PAIRS) + Math.min(length, 2 ** 8);

export class KeyTable {
  /** The keys that pass the index's filter, and so may be the first key of a clause. */
  readonly leadingKeys: number[] = [];
  readonly #slots: Int32Array;
  readonly #shift: number;
  readonly #filter: Int32Array;
  readonly #filterShift: number;

  constructor(maxKeyCount: number, filter: Int32Array) {
    this.#shift = getHashShift(2 + Math.ceil(1.2 * maxKeyCount));
    this.#slots = new Int32Array(2 ** (32 - this.#shift));
    this.#filter = filter;
    this.#filterShift = getHashShift(32 * filter.length);
  }

  has(key: number): boolean {
    return this.#slots[this.#findSlot(key)] === key;
  }

  add(key: number): void {
    this.#slots[this.#findSlot(key)] = key;
    const bit = key >>> this.#filterShift;
    if ((this.#filter[bit >>> 5] as number) & (1 << bit)) this.leadingKeys.push(key);
  }

  addGrams(channel: Channel, folded: Uint8Array): void {
    const pairs = new Uint8Array(PAIRS);
    const salt = getChannelSalt(channel);
    addLongGrams(folded, salt, this.#slots, this.#shift, this.#filter, this.#filterShift, this.leadingKeys, pairs);
    const singles = new Set<number>();
    for (let pair = pairs.indexOf(1); pair >= 0; pair = pairs.indexOf(1, pair + 1)) {
      this.add(hashGram(channel, pair));
      singles.add(pair & 0xff);
    }
    for (const single of singles) this.add(hashGram(channel, single));
  }

  #findSlot(key: number): number {
    const slots = this.#slots;
    let slot = key >>> this.#shift;
    while (slots[slot] !== key && slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
    return slot;
  }
}

/**
 * Inlines `add(hashGram(…))` for each 4-byte n-gram, and marks each 2-byte n-gram in `pairs`. It calls no other
 * function, because a hook process waits for V8 to optimize a hot loop together with its callees.
 */
function addLongGrams(
  folded: Uint8Array,
  salt: number,
  slots: Int32Array,
  shift: number,
  filter: Int32Array,
  filterShift: number,
  leadingKeys: number[],
  pairs: Uint8Array,
): void {
  const { imul } = Math;
  const mask = slots.length - 1;
  for (let index = 0, gram = 0, end = folded.length; index < end; index++) {
    const byte = folded[index] as number;
    if (byte <= MAX_WHITESPACE_BYTE) continue;
    gram = (gram << 8) | byte;
    const key = imul(gram ^ salt, MIXER);
    let slot = key >>> shift;
    let storedKey = slots[slot];
    while (storedKey !== key && storedKey !== 0) {
      slot = (slot + 1) & mask;
      storedKey = slots[slot];
    }
    if (storedKey === key) continue;
    slots[slot] = key;
    pairs[gram & 0xffff] = 1;
    const bit = key >>> filterShift;
    if ((filter[bit >>> 5] as number) & (1 << bit)) leadingKeys.push(key);
  }
}
