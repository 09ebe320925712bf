// The first line of a manifest lists the hash and size of each following part, so an update downloads only new parts.
import { computeSha256 } from '../../format/digest.ts';
import { parseManifest } from '../../format/manifest.ts';

type Part = { sha256: string; start: number; end: number };

/** Requests bytes [`start`, `end`). The result is unverified: the server may ignore the range. */
type ReadRange = (start: number, end: number) => Promise<Uint8Array>;

// Below this size, a second request costs more than downloading the whole manifest.
const MIN_PARTIAL_DOWNLOAD_BYTES = 256 * 1024;

/** Returns the number of bytes of the new manifest to request first, or undefined to request all of it. */
export function getHeadLength(stored: Uint8Array): number | undefined {
  const start = stored.length > MIN_PARTIAL_DOWNLOAD_BYTES ? parseParts(stored)[0]?.start : undefined;
  return start && 2 * start;
}

/** Assembles the manifest that begins with `head`. Returns undefined if a full download is needed or cheaper. */
export async function patchManifest(
  stored: Uint8Array,
  head: Uint8Array,
  readRange: ReadRange,
): Promise<Buffer | undefined> {
  const storedParts = new Map(parseParts(stored).map((part) => [part.sha256, stored.subarray(part.start, part.end)]));
  const parts = parseParts(head);
  const isMostlyNew = parts.filter((part) => !storedParts.has(part.sha256)).length > storedParts.size / 2;
  if (!parts[0] || isMostlyNew || (parts.at(-1) as Part).end > 2 * stored.length) return undefined;
  const contents = await Promise.all(
    parts.map((part) => storedParts.get(part.sha256) ?? readRange(part.start, part.end)),
  );
  const isValid = parts.every(
    (part, index) =>
      contents[index]?.length === part.end - part.start && computeSha256(contents[index]) === part.sha256,
  );
  return isValid ? Buffer.concat([head.subarray(0, parts[0].start), ...contents]) : undefined;
}

function parseParts(bytes: Uint8Array): Part[] {
  let end = bytes.indexOf(10) + 1;
  try {
    const headerJson = Buffer.concat([bytes.subarray(0, end), Buffer.from('"items":[],"index":[]}')]);
    return (parseManifest(headerJson, '').parts ?? []).map(({ sha256, size }) => {
      end += size;
      return { sha256, start: end - size, end };
    });
  } catch {
    // The first line is truncated, or the file was reformatted or compressed.
    return [];
  }
}
