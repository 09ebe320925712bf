// The default export replaces pako in the bundle: the subset that isomorphic-git uses, implemented with node:zlib.
import { constants, deflateSync, inflateSync, type Inflate as ZlibInflate, type ZlibOptions } from 'node:zlib';
import { limits } from '../../format/limits.ts';

type InflateResult = { bytes: Buffer; compressed: Buffer };

export const MAX_CACHE_BYTES = 32 * 1024 * 1024;

let activeCache: WeakRef<InflateCache> | undefined;

/** Inflates the zlib stream at the start of `data` and ignores any trailing bytes. */
function inflateFirstStream(data: Buffer, options: ZlibOptions): InflateResult {
  const cached = activeCache?.deref()?.findResult(data);
  if (cached) return cached;
  const result = inflateSync(data, { ...options, info: true }) as unknown as { buffer: Buffer; engine: ZlibInflate };
  return { bytes: result.buffer, compressed: data.subarray(0, result.engine.bytesWritten) };
}

/**
 * A new pack is inflated three times: for validation, indexing and reading. The most recently constructed cache
 * serves the repeats for as long as its owner holds a reference to it.
 */
export class InflateCache {
  /** Keyed by offset from the end of the pack, which is equal in every copy of the pack. */
  readonly #results = new Map<number, InflateResult>();
  #totalBytes = 0;

  constructor() {
    activeCache = new WeakRef(this);
  }

  /** Throws if the output exceeds `size + 1` bytes. */
  inflate(data: Buffer, size: number): InflateResult {
    const chunkSize = Math.max(size + 1, constants.Z_MIN_CHUNK);
    const result = inflateFirstStream(data, { maxOutputLength: size + 1, chunkSize });
    this.#totalBytes += chunkSize;
    if (this.#totalBytes <= MAX_CACHE_BYTES) this.#results.set(data.length, result);
    return result;
  }

  findResult(data: Buffer): InflateResult | undefined {
    const cached = this.#results.get(data.length);
    return cached?.compressed.equals(data.subarray(0, cached.compressed.length)) ? cached : undefined;
  }
}

/** Requires the complete stream in one `push`, which is how isomorphic-git reads a pack. Throws on invalid data. */
class Inflate {
  readonly strm = { avail_in: 0 };
  result: Buffer | undefined;

  push(data: Buffer): boolean {
    const { bytes, compressed } = inflateFirstStream(data, { maxOutputLength: limits.fileBytes });
    this.result = bytes;
    this.strm.avail_in = data.length - compressed.length;
    return true;
  }
}

export default { Inflate, inflate: inflateSync, deflate: deflateSync };
