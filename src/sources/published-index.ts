import { computeSha256 } from '../format/digest.ts';
import { getSegmentPath, MANIFEST_FILE, type Manifest, parseManifest } from '../format/manifest.ts';
import type { SegmentLookup, Snapshot } from '../format/snapshot.ts';

type Segment = Manifest['index'][number];

// The published index is only a cache. On any error the lookup returns undefined and the client builds the segment.

export async function loadPublishedSegments(
  loadIndexBranch: () => Promise<Snapshot | undefined>,
): Promise<SegmentLookup> {
  try {
    const branch = await loadIndexBranch();
    if (branch) {
      const manifest = parseManifest(await branch.read(MANIFEST_FILE), branch.location);
      return createSegmentLookup(manifest, ({ key }) => branch.read(getSegmentPath(key)));
    }
  } catch {}
  return async () => undefined;
}

export function createSegmentLookup(
  { index }: Manifest,
  read: (segment: Segment) => Promise<Uint8Array>,
): SegmentLookup {
  const segments = new Map(index.map((segment) => [segment.key, segment]));
  return async (key) => {
    const segment = segments.get(key);
    const bytes = segment && (await read(segment).catch(() => undefined));
    return bytes && computeSha256(bytes) === segment?.sha256 ? bytes : undefined;
  };
}
