import type { PassedOverItem } from '../format/discovery/types.ts';
import type { Failure } from '../format/errors.ts';
import type { ItemRef } from '../format/item.ts';
import type { Home } from '../home/paths.ts';

/** The result for one item, or the planned result in a dry run. docs/sync.md explains each. */
export type Outcome =
  | 'added'
  | 'updated'
  | 'removed'
  | 'revoked'
  | 'adopted'
  | 'kept'
  | 'edited'
  | 'cycle'
  | 'held'
  | 'conflict'
  | 'clash'
  | 'unreadable'
  | 'missing-dependency'
  | 'failed';

export type SyncedRef = ItemRef & { registry: string };

export interface Change extends SyncedRef {
  action: Outcome;
  detail?: string;
}

export interface RegistryState {
  name: string;
  source: string;
  commit: string | null;
  /** The number of items in the registry, and the number selected. */
  items: number;
  selected: number;
  /** The items in the source that it does not publish and that no pattern reaches. Absent if there are none. */
  passedOver?: Pick<PassedOverItem, 'type' | 'id' | 'path' | 'reason'>[];
  /** Set by `status` if `--update` would change items of a project's lock: the newest commit, and their number. */
  behind?: { commit: string | null; changes: number };
  /** They do not affect the exit status. Absent if there are none. */
  warnings?: string[];
  /** Set if the registry could not be fetched or restored. Its installed items are unchanged. */
  error?: Failure;
}

export interface HomeReport {
  scope: Home['scope'];
  dir: string;
  registries: RegistryState[];
  changes: Change[];
  /** Markdown that summarizes a manual sync or, with `update`, the change to a project's lock. */
  summary?: string;
}

export function needsAttention({ action }: Change): boolean {
  return ['held', 'conflict', 'clash', 'unreadable', 'missing-dependency'].includes(action);
}

export function createChange(action: Outcome, { type, id, registry }: SyncedRef, detail?: string): Change {
  return { action, type, id, registry, ...(detail && { detail }) };
}
