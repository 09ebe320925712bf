import { gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';

const GZIP_OS_OFFSET = 9;
const GZIP_OS_UNKNOWN = 255;

/** Compresses `content` with the header's OS field set to "unknown", so that the output is the same on every platform. */
export function gzipReproducibly(content: Uint8Array | string): Uint8Array {
  return gzipSync(content).fill(GZIP_OS_UNKNOWN, GZIP_OS_OFFSET, GZIP_OS_OFFSET + 1);
}

/** Returns a reproducible tar.gz of `files`: mtime, uid and gid are 0. */
export async function createTarball(
  files: readonly { path: string; executable?: boolean; data: Uint8Array }[],
): Promise<Uint8Array> {
  const entries = files.map(({ path, executable, data }) => ({
    header: { name: path, size: data.length, mode: executable ? 0o755 : 0o644, mtime: new Date(0) },
    body: data,
  }));
  return gzipReproducibly(await packTar(entries));
}
