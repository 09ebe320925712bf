// The difference between two versions of an item, in the terms that a reviewer needs.
import type { Include } from '../../format/generated/registry.ts';
import type { CodeFinding } from '../../format/inert-content.ts';
import type { Action, IncludeOrigin, Item, ItemRef, Triggers, When } from '../../format/item.ts';
import type { Revocation } from '../../format/revocation.ts';
import { isGuard, isGuardCovered } from '../guards/coverage.ts';

export interface ItemChange extends ItemRef {
  change: 'added' | 'changed' | 'removed';
  /** Its markdown file. */
  file: string;
  includedFrom?: IncludeOrigin;
  /** Null where it does not fire: it is not active, or cannot be read. */
  action: Action | null;
  triggers: Triggers;
  /** The lesson's top-level `when`. */
  when?: When;
  /** The projects in which it fires. Empty for every project. */
  scope: string[];
  /** It can deny a call that it did not deny before, or denies more firmly. */
  newlyDenies: boolean;
  noLongerDenies: boolean;
  /** Its action is lower, or its rules, `when` or `scope` cannot be shown to match all that they matched before. */
  mayWeakenGuard: boolean;
  /** The files through which this change can run code or grant a permission. */
  executables: string[];
  /** The same files, each with the reason. */
  codeFindings: CodeFinding[];
}

export interface BaseComparison {
  changes: ItemChange[];
  /** The levels of the rules may differ. */
  configChanged: boolean;
  includeChanges?: IncludeChange[];
  revocationChanges?: RevocationChange[];
}

export interface RevocationChange extends Revocation {
  change: 'added' | 'removed';
  isGuard: boolean;
  /** The base or the branch has the item, with `digest` if that is set. */
  isKnownVersion: boolean;
}

export interface IncludeChange {
  name: string;
  before?: Include;
  after?: Include;
  /** Why the items of `before` could not be read. */
  baseError?: string;
}

/** `before` and `after` are undefined where that version is absent or unreadable. */
export function compareItemVersions(
  { change, type, id, file, codeFindings }: Pick<ItemChange, 'change' | 'type' | 'id' | 'file' | 'codeFindings'>,
  before: Item | undefined,
  after: Item | undefined,
): ItemChange {
  const reported = change === 'removed' ? before : after;
  const noLongerDenies = canDenyCalls(before) && !canDenyCalls(after);
  return {
    change,
    type,
    id,
    file,
    action: reported?.status === 'active' ? reported.action : null,
    triggers: reported?.match ?? {},
    when: reported?.when,
    scope: reported?.scope ?? [],
    newlyDenies: hasUncoveredDenials(after, before),
    noLongerDenies,
    mayWeakenGuard:
      !noLongerDenies && before !== undefined && isGuard(before) && !isGuardCovered(before, after ? [after] : []),
    executables: codeFindings.map(({ path }) => path),
    codeFindings,
  };
}

const canDenyCalls = (item: Item | undefined): item is Item =>
  item !== undefined && isGuard(item) && Boolean(item.match.calls?.length);

/** Returns true unless `other` can be shown to deny every call that `item` denies, at least as firmly. */
function hasUncoveredDenials(item: Item | undefined, other: Item | undefined): boolean {
  return canDenyCalls(item) && !isGuardCovered({ ...item, match: { calls: item.match.calls } }, other ? [other] : []);
}
