import type { RegistryItem } from '../library/registries/registry.ts';
import type { Selection } from '../library/registries/select.ts';
import { type Change, createChange } from './report.ts';

/**
 * Adds to `selections` every skill that a selected skill depends on, from the dependent's registry or else from the
 * first registry that has it. Returns the cycles, and the missing dependencies that are not among `localSkills`.
 */
export function addDependencies(selections: readonly Selection[], localSkills: Map<string, string>): Change[] {
  const providers = new Map<string, { item: RegistryItem; selection: Selection }>();
  for (const selection of selections.toReversed()) {
    for (const item of selection.registry.items) {
      if (item.type !== 'skill' || selection.excludes(item)) continue;
      for (const key of [item.id, `${item.registry}:${item.id}`]) providers.set(key, { item, selection });
    }
  }

  const changes: Change[] = [];
  // The depth-first search uses an explicit stack, because a long chain would overflow the call stack.
  const stack: RegistryItem[] = [];
  // An item keeps its entry, as undefined, after it leaves the stack.
  const pendingIds = new Map<RegistryItem, string[] | undefined>();
  const visit = (item: RegistryItem): void => {
    if (pendingIds.has(item) || !item.depends?.length) return;
    pendingIds.set(item, item.depends.toReversed());
    stack.push(item);
  };
  for (const root of selections.flatMap(({ items }) => [...items])) {
    visit(root);
    for (let item = stack.at(-1); item; item = stack.at(-1)) {
      const id = pendingIds.get(item)?.pop();
      if (id === undefined) {
        pendingIds.set(item, undefined);
        stack.pop();
        continue;
      }
      const provider = providers.get(`${item.registry}:${id}`) ?? providers.get(id);
      if (provider && pendingIds.get(provider.item)) {
        changes.push(createChange('cycle', item, `needs "${id}", which leads back to it`));
      } else if (provider) {
        provider.selection.items.add(provider.item);
        visit(provider.item);
      } else if (!localSkills.has(id)) {
        const detail = `needs "${id}", which no registry has or which is left out`;
        changes.push(createChange('missing-dependency', item, detail));
      }
    }
  }
  return changes;
}
