import { LessonsError } from './errors.ts';
import type { Revocation } from './generated/manifest.ts';
import { formatQualifiedId, type NamedItem } from './ids.ts';
import type { ItemRef } from './item.ts';

export type { Revocation };

/** Returns the revocation that applies to one version of an item, if any. */
export type RevocationLookup = (item: ItemRef & { digest: string }) => Revocation | undefined;

/** Splits the `id` of a revocation. Without the prefix `lesson:` or `skill:`, it names an item of either type. */
export function parseRevokedId(rawId: string): { type?: string; id: string } {
  const [, type, id = rawId] = /^(lesson|skill):(.+)/s.exec(rawId) ?? [];
  return { type, id };
}

export function createRevocationLookup(revocations: readonly Revocation[] = []): RevocationLookup {
  if (revocations.length === 0) return () => undefined;
  const revocationsByKey = new Map(
    revocations.flatMap((revocation) => {
      const { type, id } = parseRevokedId(revocation.id);
      const types = type ? [type] : ['lesson', 'skill'];
      return types.map((itemType) => [`${itemType} ${revocation.digest ?? ''} ${id}`, revocation] as const);
    }),
  );
  return ({ type, id, digest }) =>
    revocationsByKey.get(`${type}  ${id}`) ?? revocationsByKey.get(`${type} ${digest} ${id}`);
}

export function createRevokedError(item: NamedItem, reason: string): LessonsError {
  return new LessonsError('revoked', `${formatQualifiedId(item)} is revoked by its registry: ${reason}`, {
    hint: "Only the registry's maintainers can withdraw a revocation. `lessons sync` then installs the item again.",
  });
}
