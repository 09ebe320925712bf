// What sync reports about the items and files that it does not install.
import { getBaseName } from '../format/discovery/paths.ts';
import type { PassedOverItem } from '../format/discovery/types.ts';
import { getItemKey, type ItemRef } from '../format/item.ts';
import { quoteShellArgument } from '../format/shell-quote.ts';
import type { Registry } from '../library/registries/registry.ts';
import type { Selection } from '../library/registries/select.ts';
import type { Change, RegistryState } from './report.ts';

const MAX_LISTED_FILES = 3;

/** Returns a lookup of the source path of an installed item that `registry` now passes over, or has under another id. */
export function createDroppedItemLookup({ mirror, items }: Registry): (item: ItemRef) => string | undefined {
  const paths = new Map<string, string>();
  for (const item of mirror?.discovery?.passedOver.toReversed() ?? []) {
    paths.set(getItemKey(item), item.path);
    if (item.type === 'skill') paths.set(getItemKey({ type: 'skill', id: getBaseName(item.path) }), item.path);
  }
  if (paths.size > 0) for (const item of items) paths.delete(getItemKey(item));
  return (item) => paths.get(getItemKey(item));
}

export function formatIncludeCommand(registry: string, path: string, isProject: boolean): string {
  const pattern = quoteShellArgument(path.includes('/') || path === '.' ? path : `./${path}`);
  return `\`lessons sync ${registry}${isProject ? ' --project' : ''} --include ${pattern}\``;
}

/** Adds to the `detail` of `changes` how to keep a passed-over item, and which files of an item were left out. */
export function explainChanges(changes: Change[], selections: readonly Selection[], isProject: boolean): Change[] {
  for (const { registry } of changes.length > 0 ? selections : []) {
    const { name } = registry.subscription;
    const findDroppedPath = createDroppedItemLookup(registry);
    const omittedFiles = new Map(
      registry.items.flatMap((item) => (item.omittedFiles ? [[getItemKey(item), item.omittedFiles] as const] : [])),
    );
    for (const change of changes.filter((other) => other.registry === name)) {
      const path = change.action === 'removed' && findDroppedPath(change);
      const files = ['added', 'updated'].includes(change.action) && omittedFiles.get(getItemKey(change));
      const details = [
        change.detail,
        path && `the repository does not publish it; keep it with ${formatIncludeCommand(name, path, isProject)}`,
        files && `left out ${files.slice(0, MAX_LISTED_FILES).join(', ')}`,
        files && files.length > MAX_LISTED_FILES && `${files.length - MAX_LISTED_FILES} more left out`,
      ].filter(Boolean);
      if (details.length > 0) change.detail = details.join('; ');
    }
  }
  return changes;
}

/** The `passedOver` and `warnings` of a registry's report. */
export function describeDiscovery(
  { registry, items, includes, warnings: selectionWarnings = [] }: Selection,
  isProject: boolean,
): Pick<RegistryState, 'passedOver' | 'warnings'> {
  const { passedOver: allPassedOver = [], warnings: sourceWarnings = [] } = registry.mirror?.discovery ?? {};
  const mirrored = new Set(registry.items.map(({ main }) => main));
  const selected = new Set([...items].map(({ main }) => main));
  const passedOver = allPassedOver.filter(({ main }) => !mirrored.has(main));
  const isUndecided = (item: PassedOverItem): boolean =>
    item.reason === 'duplicate' &&
    includes(item) &&
    [item.preferredPath, `${item.preferredPath}/SKILL.md`].some((path) => selected.has(path as string));
  const duplicateWarnings = passedOver.filter(isUndecided).map(({ path, preferredPath }) => {
    const command = formatIncludeCommand(registry.subscription.name, path, isProject);
    return `${path} has the same name as ${preferredPath}, which is installed. To install it instead, run ${command}`;
  });
  const platformWarnings = [...items]
    .filter(({ files }) => files.length === 0)
    .map(({ id, omittedFiles }) => `${id} is not installed on this platform: ${omittedFiles?.at(-1)}`);
  const warnings = [
    ...selectionWarnings,
    ...(registry.revocationWarnings ?? []),
    ...sourceWarnings,
    ...duplicateWarnings,
    ...platformWarnings,
  ];
  return {
    ...(passedOver.length > 0 && {
      passedOver: passedOver.map(({ type, id, path, reason }) => ({ type, id, path, reason })),
    }),
    ...(warnings.length > 0 && { warnings }),
  };
}
