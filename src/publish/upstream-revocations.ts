// Tells a registry's maintainers which included items their own repository has revoked. Subscribers read only the
// including registry's list, so a third party cannot turn off a guard without review.
import { listNamedVersions } from '../build/revoked-items.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { IncludeOrigin } from '../format/item.ts';
import { REGISTRY_CONFIG } from '../format/layout.ts';
import { readRevocations } from '../format/read-revocations.ts';
import { createRevocationLookup, type Revocation } from '../format/revocation.ts';
import type { ItemChange } from '../library/changes/item-change.ts';
import { withCheckoutContext } from '../library/includes/checkout-context.ts';
import { fetchInclude, parseIncludeSource } from '../library/includes/include-source.ts';
import type { IncludeContext } from '../library/includes/load-includes.ts';

/** Also checks the items that `changes` removes, because a removal reaches no lock and may be held. */
export async function checkUpstreamRevocations(
  root: string,
  { snapshot, found }: Discovery,
  changes: readonly ItemChange[],
): Promise<Diagnostic[]> {
  const removed = changes.filter(({ change }) => change === 'removed');
  const origins = new Map(
    [...removed, ...found].flatMap(({ includedFrom }) => (includedFrom ? [[includedFrom.name, includedFrom]] : [])),
  );
  const findOwnRevocation = createRevocationLookup((await readRevocations(snapshot)).revoked);
  const diagnostics: Diagnostic[] = [];
  for (const [name, origin] of origins) {
    const revoked = await withCheckoutContext(root, {}, (context) => fetchTipRevocations(origin, context));
    const isFromInclude = ({ includedFrom }: { includedFrom?: IncludeOrigin }): boolean => includedFrom?.name === name;
    const versions = [
      ...(await listNamedVersions({ snapshot, found: found.filter(isFromInclude) }, revoked)),
      // The digest of a removed version is unknown, so each revocation of its id counts.
      ...removed
        .filter(isFromInclude)
        .flatMap(({ type, id }) => revoked.map(({ digest = '' }) => ({ type, id, digest }))),
    ];
    const findRevocation = createRevocationLookup(revoked);
    const unrevoked = versions.filter((version) => !findOwnRevocation(version));
    for (const revocation of new Set(unrevoked.flatMap((version) => findRevocation(version) ?? [])))
      diagnostics.push(createWarning(name, revocation));
  }
  return diagnostics;
}

/** Returns no entry if the tip cannot be read, so that a third party's outage does not affect a pull request. */
async function fetchTipRevocations(origin: IncludeOrigin, context: IncludeContext): Promise<Revocation[]> {
  try {
    const source = { ...parseIncludeSource(origin, context.source), ref: undefined };
    const tip = await fetchInclude(source, undefined, { ...context, unattended: true });
    return (await readRevocations(tip)).revoked ?? [];
  } catch {
    return [];
  }
}

function createWarning(includeName: string, revocation: Revocation): Diagnostic {
  return {
    file: REGISTRY_CONFIG,
    line: 1,
    rule: 'include-revoked',
    severity: 'warning',
    message: `The include "${includeName}" has revoked "${revocation.id}": ${revocation.reason}`,
    text: revocation.id,
    remedy: `To stop it for your subscribers too, add ${JSON.stringify(revocation)} to "revoked".`,
  };
}
