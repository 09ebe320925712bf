import { hash } from 'node:crypto';
import { compareText, type ItemFile } from './item.ts';

export function computeSha256(data: Uint8Array | string): string {
  return hash('sha256', data);
}

/** Covers the paths, bytes and executable bits of an item. The manifest schema specifies it. */
export function computeItemDigest(files: readonly Omit<ItemFile, 'size'>[]): string {
  const lines = files
    .toSorted((a, b) => compareText(a.path, b.path))
    .map((file) => `${file.sha256} ${file.executable ? 755 : 644} ${file.path}\n`);
  return `sha256:${computeSha256(lines.join(''))}`;
}
