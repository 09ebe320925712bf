// Git's default settings make a server compress an index again for each client, which takes seconds. Small files prevent that:
// - A push of fewer than 100 objects (`receive.unpackLimit`) is stored as loose objects. Only packed data is sent as it is.
// - Before sending, git sorts objects by the end of their path, and tries a delta against each of the previous 10
//   (`pack.window`). With 10 small files of the same name after each index file, no two index files are compared.
import { posix } from 'node:path';

const UNPACK_LIMIT = 100;
const DELTA_WINDOW = 10;
// Below this size, compression costs the server less than 0.1 s.
const MIN_PADDED_BYTES = 512 * 1024;

/** Returns the padding for `files`, by path. It differs for each `sourceCommit`, so every push sends all of it. */
export function createPackPadding(
  files: ReadonlyMap<string, Uint8Array>,
  sourceCommit: string,
): [string, Uint8Array][] {
  if ([...files.values()].reduce((sum, { length }) => sum + length, 0) < MIN_PADDED_BYTES) return [];
  const copyCount = Math.max(DELTA_WINDOW, Math.ceil(UNPACK_LIMIT / files.size));
  return [...files.keys()]
    .flatMap((path) => Array.from({ length: copyCount }, (_, index) => `padding/${index}/${posix.basename(path)}`))
    .map((path) => [path, Buffer.from(`${sourceCommit} ${path}\n`)]);
}
