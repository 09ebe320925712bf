// What a branch changes in a registry's includes.
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import type { Discovery } from '../format/discovery/discover.ts';
import { hasCode } from '../format/errors.ts';
import { REGISTRY_CONFIG } from '../format/layout.ts';
import type { Snapshot } from '../format/snapshot.ts';
import type { IncludeChange } from '../library/changes/item-change.ts';
import { discoverCheckoutItems } from '../library/includes/add-included.ts';
import { readConfigText, readIncludes } from '../library/includes/read-includes.ts';

export interface BaseDiscovery extends Discovery {
  /** The error message for each include that cannot be read, by name. */
  includeErrors: Map<string, string>;
}

/** Omits an include that cannot be read, since the branch may be the one that repairs or removes it. */
export async function discoverBaseItems(
  snapshot: Snapshot,
  directory: string,
  previousHeaders?: Discovery['headerCache'],
): Promise<BaseDiscovery> {
  const includeErrors = new Map<string, string>();
  const onError = ({ message }: { message: string }, { name }: { name: string }): void => {
    includeErrors.set(name, message);
  };
  const discovery = await discoverCheckoutItems(snapshot, directory, onError, previousHeaders).catch((error) => {
    if (!hasCode(error, 'bad-config')) throw error;
    const files = new Map([...snapshot.files].filter(([path]) => path !== REGISTRY_CONFIG));
    return discoverCheckoutItems({ ...snapshot, files }, directory);
  });
  return { ...discovery, includeErrors };
}

/** Returns the files of included items that differ. Git's diff of the checkout does not list them. */
export function listChangedIncludedPaths(before: Discovery, after: Discovery): string[] {
  return [before, after]
    .flatMap(({ found }) => found.flatMap(({ includedFrom, files }) => (includedFrom ? files : [])))
    .map(({ from }) => from)
    .filter((path) => !isDeepStrictEqual(before.snapshot.files.get(path), after.snapshot.files.get(path)));
}

export async function listIncludeChanges(before: BaseDiscovery, after: Discovery): Promise<IncludeChange[]> {
  const [oldIncludes, newIncludes] = [await readIncludes(before.snapshot), await readIncludes(after.snapshot)];
  return [...new Set([...newIncludes, ...oldIncludes].map(({ name }) => name))]
    .map((name) => ({
      name,
      before: oldIncludes.find((include) => include.name === name),
      after: newIncludes.find((include) => include.name === name),
      baseError: before.includeErrors.get(name),
    }))
    .filter((change) => !isDeepStrictEqual(change.before, change.after));
}

/** Returns true if the configs differ in nothing but `includes` and `revoked`. */
export async function hasSameOtherSettings(before: Discovery, after: Discovery): Promise<boolean> {
  const readSettings = async ({ snapshot }: Discovery): Promise<unknown> => ({
    ...parse(await readConfigText(snapshot)),
    includes: undefined,
    revoked: undefined,
  });
  return isDeepStrictEqual(await readSettings(before), await readSettings(after));
}
