import { getHeldKey, isHeldListComplete, readHeldChanges } from '../home/held.ts';
import type { Home } from '../home/paths.ts';
import { getLockedDigest } from '../library/registries/lock-entries.ts';
import { createPolicyCheck, getHoldReason } from './hold.ts';
import type { SyncState } from './resolve-sync-state.ts';
import { hasLocalChanges, planStep, type Step } from './steps.ts';
import { getStepItem } from './update-policy.ts';

/**
 * Returns why only a manual sync may change `installPath` to its target state, or undefined. held.json is not enough:
 * it may be missing, and a rebuilt mirror has the newest commit that `diff` or `status` downloaded.
 */
export function findUnreviewedReason(
  home: Home,
  state: SyncState,
  installPath: string,
  { wasArchived = false } = {},
): string | undefined {
  const [expected, recorded] = [state.target.items.get(installPath), state.installed.items.get(installPath)];
  const item = getStepItem({ expected, recorded });
  const held = readHeldChanges(home);
  const heldChange = held.get(getHeldKey(item));
  if (heldChange) return heldChange.reason;
  const isLockedVersion = getLockedDigest(state.lock, item) === expected?.digest;
  const checkStep = (step: Step): string | undefined => {
    // A sync that accepts a version installs it, unless the item is edited or archived.
    if (!isLockedVersion || !(wasArchived || hasLocalChanges(step))) return createPolicyCheck(home, state, held)(step);
    // Version 0.1.0 held only code, and wrote no held.json.
    return expected && !isHeldListComplete(home) ? getHoldReason(expected, step.actual?.files.values()) : undefined;
  };
  const options = { subscribed: new Set([item.registry]), getHoldReason: checkStep };
  return planStep(home, { installPath, expected, recorded }, options).holdReason;
}
