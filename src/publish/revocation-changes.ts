// The revocations that a branch adds or withdraws, for the summary of its pull request.
import { listNamedVersions } from '../build/revoked-items.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import { readItem } from '../format/read-item.ts';
import { readRevocations } from '../format/read-revocations.ts';
import type { Revocation } from '../format/revocation.ts';
import type { RevocationChange } from '../library/changes/item-change.ts';
import { isGuard } from '../library/guards/coverage.ts';
import { listMatches } from './check-revocations.ts';

export async function listRevocationChanges(before: Discovery, after: Discovery): Promise<RevocationChange[]> {
  const [oldList = [], newList = []] = await Promise.all(
    [before, after].map(async ({ snapshot }) => (await readRevocations(snapshot)).revoked),
  );
  const subtractList = (list: Revocation[], other: Revocation[]): Revocation[] => {
    const keys = new Set(other.map(({ id, digest }) => `${digest} ${id}`));
    return list.filter(({ id, digest }) => !keys.has(`${digest} ${id}`));
  };
  const entries = [
    ...subtractList(newList, oldList).map((revocation) => ({ ...revocation, change: 'added' as const })),
    ...subtractList(oldList, newList).map((revocation) => ({ ...revocation, change: 'removed' as const })),
  ];
  const changes: RevocationChange[] = entries.map((entry) => ({ ...entry, isGuard: false, isKnownVersion: false }));
  // The same branch may delete or correct the item.
  for (const discovery of [before, after]) {
    const versions = await listNamedVersions(discovery, entries);
    for (const change of changes) {
      for (const { found, digest } of listMatches(change, versions)) {
        const bytes = await discovery.snapshot.read(found.main).catch(() => undefined);
        const item = bytes && readItem(found, bytes).item;
        change.isGuard ||= item !== undefined && isGuard(item);
        change.isKnownVersion ||= digest === (change.digest ?? digest);
      }
    }
  }
  return changes;
}
