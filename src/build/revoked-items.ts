// Applies a registry's revocations to the items of a snapshot.
import type { FoundItem } from '../format/layout.ts';
import { createRevocationLookup, parseRevokedId, type Revocation } from '../format/revocation.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { FileLoader } from './load-files.ts';

export interface NamedVersion {
  found: FoundItem;
  type: FoundItem['type'];
  id: string;
  digest: string;
}

/** Returns the items whose id one of `revoked` names, each with its digest. Reads no other item. */
export async function listNamedVersions(
  { snapshot, found }: { snapshot: Snapshot; found: readonly FoundItem[] },
  revoked: readonly Revocation[],
): Promise<NamedVersion[]> {
  const ids = new Set(revoked.map(({ id }) => parseRevokedId(id).id));
  const groups = found.filter(({ id }) => ids.has(id)).map((item): [FoundItem] => [item]);
  const versions: NamedVersion[] = [];
  for await (const group of new FileLoader(snapshot).load(groups))
    versions.push(...group.map(({ found: item, digest }) => ({ found: item, type: item.type, id: item.id, digest })));
  return versions;
}

/** Returns `items.found` without the versions that `revoked` names. */
export async function omitRevokedItems(
  items: { snapshot: Snapshot; found: readonly FoundItem[] },
  revoked: readonly Revocation[] = [],
): Promise<FoundItem[]> {
  const versions = (await listNamedVersions(items, revoked)).filter(createRevocationLookup(revoked));
  const omitted = new Set(versions.map(({ found }) => found));
  return items.found.filter((item) => !omitted.has(item));
}
