import { computeSha256 } from '../../format/digest.ts';
import { LessonsError } from '../../format/errors.ts';
import { getItemKey, type ItemFile } from '../../format/item.ts';
import { limits } from '../../format/limits.ts';
import { getContentPath, getSegmentPath, MANIFEST_FILE, type Manifest, parseManifest } from '../../format/manifest.ts';
import type { SnapshotFile } from '../../format/snapshot.ts';
import {
  checkByteLimit,
  checkFileCount,
  createFileTooLargeError,
  getReadableFile,
  sanitizeErrorText,
} from '../errors.ts';
import { createSegmentLookup } from '../published-index.ts';
import type { FetchResult } from '../source.ts';

export type ExpectedContent = Pick<ItemFile, 'sha256' | 'size'>;

/** A build on a web server or in a directory. */
export interface Build {
  origin: string;
  manifest: Uint8Array;
  /** Need not verify the result; the caller compares it with `expected`. */
  read(path: string, expected: ExpectedContent): Promise<Uint8Array>;
  /** Called after the manifest passes validation, with the hash of every file that it lists. */
  onAccepted?(hashes: Set<string>): void;
}

export function openBuild(build: Build, knownRevision: string | undefined): FetchResult {
  const revision = computeSha256(build.manifest);
  if (revision === knownRevision) return 'unchanged';
  const manifest = parseManifest(build.manifest, `${build.origin}/${MANIFEST_FILE}`);
  const itemFiles = listFiles(manifest, build.origin);
  build.onAccepted?.(new Set([...itemFiles.values(), ...manifest.index].map((file) => file.sha256)));
  const files = new Map<string, SnapshotFile>();
  for (const [path, { executable, sha256 }] of itemFiles)
    files.set(path, { kind: 'file', executable, version: sha256 });

  const readVerified = async (name: string, path: string, expected: ExpectedContent): Promise<Uint8Array> => {
    if (expected.size > limits.fileBytes) throw createFileTooLargeError(name);
    const bytes = await build.read(path, expected);
    if (matchesExpected(bytes, expected)) return bytes;
    throw createDigestMismatchError(`${build.origin}/${path}`);
  };
  const read = async (path: string): Promise<Uint8Array> =>
    readVerified(path, getContentPath(getReadableFile(files, path).version), itemFiles.get(path) as ItemFile);
  const includeOrigins = new Map(
    manifest.items.flatMap((item) => (item.includedFrom ? [[getItemKey(item), item.includedFrom]] : [])),
  );
  return {
    revision,
    // A constant location, because manifest paths are complete and must not be interpreted relative to the URL.
    snapshot: { commit: manifest.commit, location: 'build', files, read, includeOrigins, revoked: manifest.revoked },
    prebuilt: async () =>
      createSegmentLookup(manifest, (part) => readVerified(part.key, getSegmentPath(part.key), part)),
    close() {},
  };
}

export function matchesExpected(bytes: Uint8Array, expected: ExpectedContent): boolean {
  return bytes.length === expected.size && computeSha256(bytes) === expected.sha256;
}

export function createDigestMismatchError(address: string): LessonsError {
  return new LessonsError('digest-mismatch', `${address} does not match the manifest`, {
    hint: 'Upload the whole build again, and check that the server does not rewrite files.',
  });
}

function listFiles({ items }: Manifest, origin: string): Map<string, ItemFile> {
  const itemFiles = new Map<string, ItemFile>();
  let totalBytes = 0;
  for (const { type, id, files } of items) {
    for (const file of files) {
      const path = type === 'skill' ? `registry/skills/${id}/${file.path}` : `registry/lessons/${file.path}`;
      if (itemFiles.has(path))
        throw new LessonsError('bad-manifest', `${origin} lists ${sanitizeErrorText(path)} twice`);
      checkFileCount(itemFiles.set(path, file).size);
      if (file.size <= limits.fileBytes) totalBytes += file.size;
    }
  }
  checkByteLimit(totalBytes, limits.registryBytes, `${origin} contains`);
  return itemFiles;
}
