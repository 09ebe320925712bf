// Reads the last published build from the index branches, which are only a cache: any error means that there is none.
import type { PreviousBuild } from '../build/build-registry.ts';
import {
  getLunrPath,
  getSegmentPath,
  INDEX_BRANCH,
  LUNR_BRANCH,
  MANIFEST_FILE,
  parseManifest,
} from '../format/manifest.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { createSegmentLookup } from '../sources/published-index.ts';
import { findRemote, readIndexCommit } from './push-index.ts';
import { fetchSideBranch } from './side-branch.ts';

/** Each file is verified against the manifest when it is looked up, as a client verifies it. */
export async function fetchPreviousBuild(dir: string, remoteName: string): Promise<PreviousBuild | undefined> {
  const fetchBranch = async (branch: string): Promise<Snapshot | undefined> =>
    readIndexCommit(dir, await fetchSideBranch(await findRemote(dir, remoteName), branch));
  try {
    const index = await fetchBranch(INDEX_BRANCH);
    if (!index) return undefined;
    const manifest = parseManifest(await index.read(MANIFEST_FILE), index.location);
    const lunr = await fetchBranch(LUNR_BRANCH).catch(() => undefined);
    return {
      manifest,
      segment: createSegmentLookup(manifest, ({ key }) => index.read(getSegmentPath(key))),
      lunrIndex:
        lunr &&
        createSegmentLookup({ ...manifest, index: manifest.lunr ?? [] }, ({ key }) => lunr.read(getLunrPath(key))),
    };
  } catch {
    return undefined;
  }
}
