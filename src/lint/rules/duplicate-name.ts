import type { Diagnostic } from '../../format/diagnostic.ts';
import type { Item } from '../../format/item.ts';
import { foldPath } from '../../format/safe-path.ts';

/** Reports skills in different directories that hosts would list under one name. */
export function* checkDuplicateNames(
  skills: readonly { item: Item; file: string; nameLine: number }[],
): Iterable<Diagnostic> {
  const firstWithName = new Map<string, string>();
  for (const { item, file, nameLine } of skills) {
    const name = item.name ?? item.id;
    const other = firstWithName.get(foldPath(name));
    firstWithName.set(foldPath(name), other ?? file);
    if (!other) continue;
    const message = `The name "${name}" is also that of ${other}, so some hosts list only one of them`;
    const remedy = 'Rename one of them.';
    yield { file, line: nameLine, rule: 'duplicate-name', severity: 'warning', message, text: name, remedy };
  }
}
