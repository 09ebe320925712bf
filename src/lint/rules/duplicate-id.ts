import type { Diagnostic } from '../../format/diagnostic.ts';
import type { PassedOverItem } from '../../format/discovery/types.ts';
import type { FoundItem } from '../../format/layout.ts';

/** `items` have the same id, ignoring case. Exact copies count as one item; otherwise all are errors. */
export function checkDuplicateIds(items: readonly { found: FoundItem; digest: string }[]): Diagnostic[] {
  const [first, second] = items;
  if (!first || !second) return [];
  const areCopies = items.every(({ found, digest }) => digest === first.digest && found.id === first.found.id);
  return items.slice(areCopies ? 1 : 0).map(({ found }) => {
    const other = (found === first.found ? second : first).found.main;
    return {
      file: found.main,
      line: 1,
      rule: 'duplicate-id',
      severity: areCopies ? 'warning' : 'error',
      message: areCopies ? `This is an exact copy of ${other}` : `The id "${found.id}" is also that of ${other}`,
      text: found.id,
      remedy: 'Rename or remove one of them.',
    };
  });
}

/** Outside `registry/`, one of several published items with the same name is installed. */
export function checkPassedOverDuplicates(passedOver: readonly PassedOverItem[]): Diagnostic[] {
  return passedOver
    .filter(({ reason }) => reason === 'duplicate')
    .map(({ type, id, main, preferredPath }) => ({
      file: main,
      line: 1,
      rule: type === 'skill' && !preferredPath?.endsWith(`/${id}`) ? 'duplicate-name' : 'duplicate-id',
      severity: 'warning',
      message: `${preferredPath} has the same id or name, and is installed instead`,
      text: id,
      remedy: 'Rename or remove one of them.',
    }));
}
