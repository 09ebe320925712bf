import type { Item } from '../format/item.ts';

/** `project` is the name of the current project, or a list of all its names. */
export function isInScope({ scope }: Pick<Item, 'scope'>, project: string | readonly string[] = []): boolean {
  if (scope.length === 0) return true;
  const names = [project].flat().map((name) => name.toLowerCase());
  return scope.some((name) => names.includes(name.toLowerCase()));
}
