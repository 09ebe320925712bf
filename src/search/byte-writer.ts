/** A growable buffer. Numbers are little-endian. */
export class ByteWriter {
  length = 0;
  #bytes = new Uint8Array(1 << 16);

  /** Writes the byte length of the encoded `numbers`, then each of them, all as LEB128 varints. */
  writeRecord(numbers: readonly number[]): void {
    let size = 0;
    for (const value of numbers) size += value < 128 ? 1 : Math.ceil((32 - Math.clz32(value)) / 7);
    this.#reserve(size + 5);
    this.#writeVarint(size);
    for (const value of numbers) this.#writeVarint(value);
  }

  writeUint32(value: number): void {
    this.#reserve(4);
    for (let shift = 0; shift < 32; shift += 8) this.#bytes[this.length++] = value >>> shift;
  }

  append(bytes: ArrayLike<number>): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  toBytes(): Uint8Array {
    return this.#bytes.slice(0, this.length);
  }

  #writeVarint(value: number): void {
    let rest = value;
    for (; rest > 127; rest >>>= 7) this.#bytes[this.length++] = (rest & 127) | 128;
    this.#bytes[this.length++] = rest;
  }

  #reserve(byteCount: number): void {
    if (this.length + byteCount <= this.#bytes.length) return;
    const resized = new Uint8Array(2 * (this.length + byteCount));
    resized.set(this.#bytes);
    this.#bytes = resized;
  }
}
