import type { Action, Item } from '../format/item.ts';

/**
 * Returns the strongest action that `item` can take, or null if it never fires. Only a call rule can deny, so a lesson
 * with any other trigger advises, whatever its `action` is.
 */
export function getEffectiveAction({ type, status, action, match: { calls = [], ...others } }: Item): Action | null {
  if (status !== 'active') return null;
  const hasCondition = calls.some(({ unless, ignoreQuoted, ...conditions }) => Object.values(conditions).some(Boolean));
  if (hasCondition) return action;
  return type === 'skill' || Object.keys(others).length > 0 ? 'advise' : null;
}
