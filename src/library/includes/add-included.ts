// The one step at which includes are composed, for sync and for the commands that read a checkout.
import { type Discovery, discoverItems } from '../../format/discovery/discover.ts';
import { getItemKey } from '../../format/item.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import type { IncludeContext } from './load-includes.ts';
import { readIncludes } from './read-includes.ts';

/** Returns `discovery` with the items that the registry includes. Without includes, it loads no further code. */
export async function addIncludedItems(discovery: Discovery, context: IncludeContext): Promise<Discovery> {
  const { includeOrigins } = discovery.snapshot;
  if (includeOrigins?.size) {
    const found = discovery.found.map((item) => ({ ...item, includedFrom: includeOrigins.get(getItemKey(item)) }));
    return { ...discovery, found };
  }
  const includes = await readIncludes(discovery.snapshot);
  if (includes.length === 0) return discovery;
  return (await import('./load-includes.ts')).loadIncludes(discovery, includes, context);
}

/** Discovers the own and included items of `snapshot`, which is a version of the registry in `directory`. */
export async function discoverCheckoutItems(
  snapshot: Snapshot,
  directory: string,
  onError?: IncludeContext['onError'],
  previousHeaders?: Discovery['headerCache'],
): Promise<Discovery> {
  const discovery = await discoverItems(snapshot, previousHeaders);
  if ((await readIncludes(discovery.snapshot)).length === 0) return discovery;
  const { withCheckoutContext } = await import('./checkout-context.ts');
  return withCheckoutContext(directory, {}, (context) => addIncludedItems(discovery, { ...context, onError }));
}
