// Reads and writes a static build. The manifest is written after the files that it lists, and unused files are deleted
// after the manifest, so a web server never serves an incomplete build.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { ignoreMissingFile, LessonsError } from '../format/errors.ts';
import {
  getContentPath,
  getLunrPath,
  getSegmentPath,
  MANIFEST_FILE,
  type Manifest,
  parseManifest,
} from '../format/manifest.ts';
import type { SegmentLookup, Snapshot } from '../format/snapshot.ts';
import { writeAtomic } from '../home/write-file.ts';
import type { Build, PreviousBuild } from './build-registry.ts';
import { serializeManifest } from './serialize-manifest.ts';

export function readBuild(outputDirectory: string): PreviousBuild | undefined {
  const file = join(outputDirectory, MANIFEST_FILE);
  const bytes = ignoreMissingFile(() => readFileSync(file));
  if (!bytes) return undefined;
  const createLookup = (entries: Manifest['index'], getPath: typeof getSegmentPath): SegmentLookup => {
    const hashes = new Map(entries.map((entry) => [entry.key, entry.sha256]));
    return async (key) => readVerifiedFile(join(outputDirectory, getPath(key)), hashes.get(key));
  };
  try {
    const manifest = parseManifest(bytes, file);
    const { index, lunr = [] } = manifest;
    return { manifest, segment: createLookup(index, getSegmentPath), lunrIndex: createLookup(lunr, getLunrPath) };
  } catch (cause) {
    const hint = 'Delete it, or choose another directory for --out.';
    const message = `${file} is not a build manifest and was not overwritten`;
    throw new LessonsError('foreign-output', message, { hint, cause });
  }
}

export async function writeBuild(outputDirectory: string, build: Build, snapshot: Snapshot): Promise<void> {
  const { manifest, segments, lunrIndexes, sources } = build;
  const existingFiles = new Set<string>();
  for (const getPath of [getContentPath, getSegmentPath, getLunrPath]) {
    const directory = join(outputDirectory, dirname(getPath('hash')));
    mkdirSync(directory, { recursive: true });
    for (const name of readdirSync(directory))
      if (/^[0-9a-f]{64}(\.json)?$/.test(name)) existingFiles.add(join(directory, name));
  }
  // What remains in `existingFiles` afterwards is unused.
  const updateFile = async (path: string, hash: string, read: () => Uint8Array | Promise<Uint8Array>) => {
    const file = join(outputDirectory, path);
    if (!(existingFiles.delete(file) && readVerifiedFile(file, hash))) writeFileSync(file, await read());
  };
  for (const [hash, sourcePath] of sources) {
    await updateFile(getContentPath(hash), hash, async () => {
      const bytes = await snapshot.read(sourcePath);
      if (computeSha256(bytes) === hash) return bytes;
      throw new LessonsError('source-changed', `${sourcePath} changed during the build`, { hint: 'Build again.' });
    });
  }
  for (const [key, bytes] of segments) await updateFile(getSegmentPath(key), computeSha256(bytes), () => bytes);
  for (const [key, bytes] of lunrIndexes) await updateFile(getLunrPath(key), computeSha256(bytes), () => bytes);
  writeAtomic(join(outputDirectory, MANIFEST_FILE), serializeManifest(manifest));
  for (const file of existingFiles) rmSync(file);
}

/** Returns undefined if `file` is missing or its SHA-256 is not `expectedHash`. */
function readVerifiedFile(file: string, expectedHash: string | undefined): Uint8Array | undefined {
  const bytes = ignoreMissingFile(() => readFileSync(file));
  return bytes && computeSha256(bytes) === expectedHash ? bytes : undefined;
}
