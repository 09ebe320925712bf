// Plans a sync without writing anything. The action for an install path follows from three versions: `expected` (the
// registry's), `recorded` (the last one installed) and `actual` (the one on disk).
import { getBaseName, getParentPath } from '../format/discovery/paths.ts';
import { hasCode, toFailure } from '../format/errors.ts';
import type { InstalledItem, InstallRecord, ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { chooseLocalPath } from './contributions.ts';
import { type ActualState, inspectInstallPath, matchesStatSignatures, matchesVersion } from './inspect.ts';
import { type Change, createChange, type Outcome } from './report.ts';
import type { TargetState } from './target-state.ts';

type SyncAction =
  /** `actual` already equals `expected`, so only the record changes. */
  | 'record'
  | 'adopt'
  | 'create'
  | 'update'
  | 'remove'
  /** The item is no longer expected, and its files are already deleted. */
  | 'forget'
  /** The item is no longer expected, and its files stay as a local item. */
  | 'release'
  /** The subscription ended, and the user's contribution becomes a local item at `localPath`. */
  | 'return'
  | Extract<Outcome, 'edited' | 'conflict' | 'clash' | 'held' | 'failed'>;

export interface Step {
  installPath: string;
  action: SyncAction;
  expected?: RegistryItem;
  recorded?: InstalledItem;
  actual?: ActualState;
  /** Also set for a `conflict` or `clash` whose incoming version would be held. */
  holdReason?: string;
  /** Relative to `home.dir`. */
  localPath?: string;
  error?: unknown;
}

export interface PlanOptions {
  /** Names of the subscriptions. An edited item of any other registry is released. */
  subscribed: ReadonlySet<string>;
  /** An item for which it returns a reason is not written or removed. */
  getHoldReason?: (step: Step) => string | undefined;
  /** Hashes every file instead of comparing stat signatures. */
  verifyContent?: boolean;
}

export const isWrite = ({ action }: Step): boolean => action === 'create' || action === 'update';
export const hasLocalChanges = ({ action }: Step): boolean => ['edited', 'conflict', 'clash'].includes(action);

/** Returns a step for each install path that is not up to date. */
export function planSync(home: Home, target: TargetState, { items }: InstallRecord, options: PlanOptions): Step[] {
  const steps: Step[] = [];
  for (const [installPath, recorded] of items) {
    if (!target.items.has(installPath) && !target.skippedPaths.has(installPath))
      steps.push(planStep(home, { installPath, recorded }, options));
  }
  for (const [installPath, expected] of target.items) {
    const recorded = items.get(installPath);
    const isSameVersion = recorded?.digest === expected.digest && recorded.registry === expected.registry;
    if (isSameVersion && !options.verifyContent && matchesStatSignatures(home, recorded)) continue;
    const step = planStep(home, { installPath, expected, recorded }, options);
    // The item of an ended subscription is uninstalled even if its replacement is held.
    if (step.action === 'held' && recorded && !options.subscribed.has(recorded.registry))
      steps.push(planStep(home, { installPath, recorded }, options));
    steps.push(step);
  }
  return keepRenamedSkills(steps);
}

/** A skill that was installed under its directory's name stays while the same skill is held under its declared name. */
function keepRenamedSkills(steps: Step[]): Step[] {
  const heldKeys = new Set(
    steps.flatMap(({ action, expected }) =>
      action === 'held' && expected?.type === 'skill'
        ? `${expected.registry}:${getBaseName(getParentPath(expected.main))}`
        : [],
    ),
  );
  return steps.filter(
    ({ action, recorded }) =>
      !(action === 'remove' && recorded?.type === 'skill' && heldKeys.has(`${recorded.registry}:${recorded.id}`)),
  );
}

export function planStep(home: Home, versions: Omit<Step, 'action'>, options: PlanOptions): Step {
  const { installPath, expected, recorded } = versions;
  try {
    const actual = inspectInstallPath(home, expected, recorded);
    const action = determineSyncAction(expected, recorded, actual);
    const step: Step = { installPath, action, expected, recorded, actual };
    if (!expected && recorded && !options.subscribed.has(recorded.registry)) {
      if (recorded.contributed && action !== 'forget')
        return { ...step, action: 'return', localPath: chooseLocalPath(home, recorded, actual) };
      if (action === 'conflict') step.action = 'release';
    } else if (isWrite(step) || ['remove', 'conflict', 'clash'].includes(action)) {
      step.holdReason = options.getHoldReason?.(step);
      if (step.holdReason && !hasLocalChanges(step)) step.action = 'held';
    }
    return step;
  } catch (error) {
    if (hasCode(error, 'damaged-cache')) throw error;
    return { ...versions, action: 'failed', error };
  }
}

function determineSyncAction(expected: Step['expected'], recorded: Step['recorded'], actual: ActualState): SyncAction {
  const isMissing = actual.files.size === 0 && !actual.isBlocked && !actual.isLink;
  if (!expected) {
    if (isMissing) return 'forget';
    if (recorded?.adopted || actual.isLink) return 'release';
    return recorded && matchesVersion(actual, recorded) ? 'remove' : 'conflict';
  }
  if (matchesVersion(actual, expected)) return recorded ? 'record' : 'adopt';
  if (isMissing) return 'create';
  if (!recorded) return 'clash';
  if (expected.digest === recorded.digest) return 'edited';
  return !actual.isLink && matchesVersion(actual, recorded, expected) ? 'update' : 'conflict';
}

/** Returns the change to report for `step`, or undefined if only its stat signatures are updated. */
export function describeStep(step: Step): Change | undefined {
  const { installPath, action, expected, recorded } = step;
  if (action === 'record' && expected?.digest === recorded?.digest) return undefined;
  const extras = step.actual?.extras ?? [];
  const extrasList = `${extras.slice(0, 3).join(', ')}${extras.length > 3 ? ', …' : ''}`;
  const extrasNote = extrasList && `your own files in it stay: ${extrasList}`;
  const descriptions: Record<SyncAction, [Outcome, detail: string]> = {
    record: ['updated', 'your copy already had this change'],
    adopt: ['adopted', 'an equal copy was already there; it is never deleted'],
    create: ['added', extrasNote],
    update: ['updated', extrasNote],
    remove: ['removed', extrasNote],
    forget: ['removed', extrasNote],
    release: ['kept', `no longer synced, and ${installPath} is yours`],
    return: ['kept', `you contributed it, so it is your own again, at ${step.localPath}`],
    edited: ['edited', 'your edit is kept'],
    conflict: [
      'conflict',
      `your edit is kept, but the item ${expected ? 'changed upstream' : 'was removed or left out'}`,
    ],
    clash: ['clash', `not installed: ${installPath} exists and was not created by sync`],
    held: ['held', `${step.holdReason}; run \`lessons sync\` to ${expected ? 'install' : 'remove'} it`],
    failed: ['failed', action === 'failed' ? toFailure(step.error).message : ''],
  };
  const [outcome, detail] = descriptions[action];
  return createChange(outcome, (expected ?? recorded) as ItemVersion, detail);
}
