// A key is the hash of one feature of an observation, such as "the path contains `.tsx`". The compiler computes the
// keys that a trigger requires, and the reader those that an observation has. Tables use a key's well-mixed high bits.

/** The part of an observation that a key refers to. */
export const Channel = {
  prose: 1,
  failure: 2,
  line: 3,
  path: 4,
  content: 5,
  token: 6,
  tool: 7,
  start: 8,
  expansion: 9,
} as const;
export type Channel = (typeof Channel)[keyof typeof Channel];

export const MIXER = 0x9e3779b1 | 0;
const WORD_MIXER = 0x01000193;
/** The space character. Lower byte values are whitespace or control characters. */
export const MAX_WHITESPACE_BYTE = 32;

/** Returns the key of `word`. The key of the empty word means that the observation has `channel`. */
export function hashWord(channel: Channel, word = ''): number {
  let hash: number = channel;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash, WORD_MIXER) ^ word.charCodeAt(index);
  return Math.imul(hash, MIXER);
}

const encodeUtf8 = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Maps a byte to its lowercase word character, or to 0. */
const TOKEN_BYTES = new Uint8Array(256);
for (const char of 'abcdefghijklmnopqrstuvwxyz0123456789_')
  TOKEN_BYTES[char.charCodeAt(0)] = TOKEN_BYTES[char.toUpperCase().charCodeAt(0)] = char.charCodeAt(0);

/** Returns the key of each token. Allocates no substrings, because a process's first garbage collections are slow. */
export function hashTextTokens(text: string): Int32Array {
  const bytes = encodeUtf8(`${text} `);
  const keys = new Int32Array(bytes.length >> 1);
  return keys.subarray(0, hashTokens(bytes, TOKEN_BYTES, Channel.token, keys));
}

function hashTokens(bytes: Uint8Array, tokenBytes: Uint8Array, seed: number, keys: Int32Array): number {
  const { imul } = Math;
  let count = 0;
  for (let index = 0, hash = seed, end = bytes.length; index < end; index++) {
    const code = tokenBytes[bytes[index] as number];
    if (code) hash = imul(hash, WORD_MIXER) ^ code;
    else if (hash !== seed) {
      keys[count++] = imul(hash, MIXER);
      hash = seed;
    }
  }
  return count;
}

/** Normalizes case and whitespace, so that one key covers every way in which a trigger may match. */
export const foldText = (text: string): Uint8Array => encodeUtf8(text.toLowerCase().replace(/[^\S\t-\r ]/g, ' '));

/** `gram` is 4, 2 or 1 consecutive non-whitespace bytes of a folded text, packed into an integer. */
export const hashGram = (channel: Channel, gram: number): number => Math.imul(gram ^ getChannelSalt(channel), MIXER);

export const getChannelSalt = (channel: Channel): number => Math.imul(channel, 0x85ebca6b);

/** Returns the keys of the longest n-grams in `literal`. Any text that contains `literal` has them all. */
export function hashLiteral(channel: Channel, literal: string): number[] {
  const bytes = foldText(literal).filter((byte) => byte > MAX_WHITESPACE_BYTE);
  const size = bytes.length >= 4 ? 4 : Math.min(bytes.length, 2);
  const keys: number[] = [];
  let gram = 0;
  bytes.forEach((byte, index) => {
    gram = ((gram << 8) | byte) & (-1 >>> (32 - 8 * size));
    if (index >= size - 1) keys.push(hashGram(channel, gram));
  });
  return keys;
}
