// isomorphic-git inflates a pack without limits, so a few kilobytes can consume gigabytes of memory. This module
// measures each entry first, in bounded memory, without resolving deltas or computing object ids.
import { hash } from 'node:crypto';
import { finished } from 'node:stream/promises';
import { createInflate } from 'node:zlib';
import { LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { checkByteLimit, createSizeLimitError, createTruncationError } from '../errors.ts';
import type { InflateCache } from './inflate.ts';

interface PackEntry {
  start: number;
  /** The end offset of the type and size header. */
  headerEnd: number;
  dataStart: number;
  end: number;
  /** For an offset delta, the start offset of its base entry. */
  base: number | undefined;
  isOversized: boolean;
}

/** Includes the pack version, 2. */
const SIGNATURE = 'PACK\0\0\0\x02';
const HEADER_BYTES = 12;
const SHA1_BYTES = 20;
const OBJECT_TYPES = [undefined, 'commit', 'tree', 'blob', 'tag'];
const OFFSET_DELTA = 6;
const REF_DELTA = 7;
/** isomorphic-git allocates a buffer for each delta instruction. */
const MAX_DELTA_INSTRUCTIONS = 1_000_000;

type ObjectListener = (type: string, bytes: Buffer) => void;

/**
 * Throws if `pack` is corrupt or exceeds a limit. Returns it without the entries larger than `limits.fileBytes`.
 * Calls `onObject` for each remaining object that is not a delta.
 */
export async function validatePack(pack: Buffer, cache: InflateCache, onObject?: ObjectListener): Promise<Buffer> {
  const body = pack.subarray(0, -SHA1_BYTES);
  const hasHeader = body.length >= HEADER_BYTES && body.toString('latin1', 0, SIGNATURE.length) === SIGNATURE;
  if (!hasHeader || !hash('sha1', body, 'buffer').equals(pack.subarray(-SHA1_BYTES))) throw createCorruptPackError();
  const objectCount = body.readUInt32BE(8);
  // The count includes tree objects.
  if (objectCount > 2 * limits.registryFiles) throw createSizeLimitError(`The download has ${objectCount} objects`);
  const entries: PackEntry[] = [];
  let totalBytes = 0;
  let deltaBytes = 0;
  try {
    for (let start = HEADER_BYTES; entries.length < objectCount; ) {
      const [entry, size] = await measureEntry(pack, start, cache, onObject);
      totalBytes = checkByteLimit(totalBytes + size, limits.registryBytes, 'The download expands to');
      // isomorphic-git may keep all resolved deltas in memory at once.
      if (entry.dataStart > entry.headerEnd && !entry.isOversized)
        deltaBytes = checkByteLimit(deltaBytes + size, limits.downloadBytes, "The download's deltas expand to");
      entries.push(entry);
      start = entry.end;
    }
  } catch (error) {
    throw error instanceof LessonsError ? error : createCorruptPackError(error);
  }
  return entries.some((entry) => entry.isOversized) ? removeOversizedEntries(body, entries) : pack;
}

async function measureEntry(
  pack: Buffer,
  start: number,
  cache: InflateCache,
  onObject: ObjectListener | undefined,
): Promise<[PackEntry, number]> {
  const firstByte = pack.readUInt8(start);
  const type = (firstByte >> 4) & 7;
  const [high, headerEnd] = firstByte & 0x80 ? readSize(pack, start + 1) : [0, start + 1];
  const declaredSize = checkObjectSize(high * 16 + (firstByte & 15));
  const [distance, dataStart] =
    type === OFFSET_DELTA ? readBaseOffset(pack, headerEnd) : [0, headerEnd + (type === REF_DELTA ? SHA1_BYTES : 0)];
  const data = pack.subarray(dataStart);
  const offsets = { start, headerEnd, dataStart, base: distance ? start - distance : undefined };
  if (declaredSize > limits.fileBytes)
    return [{ ...offsets, end: dataStart + (await skipStream(data, declaredSize)), isOversized: true }, declaredSize];
  const { bytes, compressed } = cache.inflate(data, declaredSize);
  if (bytes.length !== declaredSize) throw createCorruptPackError();
  if (OBJECT_TYPES[type]) onObject?.(OBJECT_TYPES[type], bytes);
  const [size, instructionCount] = type >= OFFSET_DELTA ? measureDelta(bytes) : [declaredSize, 0];
  const isOversized = checkObjectSize(size) > limits.fileBytes || instructionCount > MAX_DELTA_INSTRUCTIONS;
  return [{ ...offsets, end: dataStart + compressed.length, isOversized }, Math.max(size, declaredSize)];
}

function checkObjectSize(size: number): number {
  return checkByteLimit(size, limits.itemBytes, 'The repository contains a file of');
}

/** Returns the compressed length of the zlib stream at the start of `data`, discarding its output. */
async function skipStream(data: Buffer, size: number): Promise<number> {
  let remainingBytes = size;
  const inflate = createInflate({ chunkSize: 1 << 18 }).on('data', (chunk: Buffer) => {
    remainingBytes -= chunk.length;
    if (remainingBytes < 0) inflate.destroy(createCorruptPackError());
  });
  await finished(inflate.end(data), { writable: false });
  return inflate.bytesWritten;
}

function measureDelta(delta: Buffer): [resultSize: number, instructionCount: number] {
  const [, afterBaseSize] = readSize(delta, 0);
  const [size, firstOpcodeOffset] = readSize(delta, afterBaseSize);
  let instructionCount = 0;
  for (let offset = firstOpcodeOffset; offset < delta.length; instructionCount++) {
    const opcode = delta.readUInt8(offset++);
    // An insert opcode is followed by its data; a copy opcode by one byte per set bit.
    if (opcode < 0x80) offset += opcode;
    else for (let bits = opcode & 0x7f; bits; bits >>= 1) offset += bits & 1;
  }
  return [size, instructionCount];
}

function readSize(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let offset = start; offset < start + 8; offset++) {
    const byte = bytes.readUInt8(offset);
    value += (byte & 0x7f) * 128 ** (offset - start);
    if (byte < 0x80) return [value, offset + 1];
  }
  throw createCorruptPackError();
}

function readBaseOffset(bytes: Buffer, start: number): [value: number, end: number] {
  let value = -1;
  for (let offset = start; ; offset++) {
    const byte = bytes.readUInt8(offset);
    value = (value + 1) * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, offset + 1];
  }
}

function encodeBaseOffset(distance: number): Buffer {
  const bytes = [distance & 0x7f];
  for (let rest = distance >> 7; rest > 0; rest = (rest - 1) >> 7) bytes.unshift(0x80 | ((rest - 1) & 0x7f));
  return Buffer.from(bytes);
}

function removeOversizedEntries(body: Buffer, entries: PackEntry[]): Buffer {
  const header = Buffer.from(body.subarray(0, HEADER_BYTES));
  const parts: Buffer[] = [header];
  const newOffsets = new Map<number, number>();
  let length = HEADER_BYTES;
  for (const { start, headerEnd, dataStart, end, base, isOversized } of entries) {
    const newBase = base === undefined ? undefined : newOffsets.get(base);
    if (isOversized || (base !== undefined && newBase === undefined)) continue;
    newOffsets.set(start, length);
    const reference = newBase === undefined ? body.subarray(headerEnd, dataStart) : encodeBaseOffset(length - newBase);
    parts.push(body.subarray(start, headerEnd), reference, body.subarray(dataStart, end));
    length += headerEnd - start + reference.length + end - dataStart;
  }
  header.writeUInt32BE(newOffsets.size, 8);
  const trimmed = Buffer.concat(parts, length + SHA1_BYTES);
  hash('sha1', trimmed.subarray(0, length), 'buffer').copy(trimmed, length);
  return trimmed;
}

function createCorruptPackError(cause?: unknown): LessonsError {
  return createTruncationError('The download', cause);
}
