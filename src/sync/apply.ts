import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { hasCode, LessonsError } from '../format/errors.ts';
import { getInstalledFilePath, type InstalledItem, type InstallRecord, type ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { getStatSignature, tryStat } from '../home/read-file.ts';
import type { Progress, RegistryItem } from '../library/registries/registry.ts';
import { loadInstallRecord, writeInstallRecord } from '../store/install-record.ts';
import { backUpItem } from './backup.ts';
import { moveToLocalPath } from './contributions.ts';
import { type ActualState, inspectInstallPath, matchesVersion } from './inspect.ts';
import type { SkillLinks } from './links.ts';
import { recoverStaging, Staging } from './staging.ts';
import { hasLocalChanges, isWrite, type PlanOptions, planStep, type Step } from './steps.ts';
import { getInstallRoot, stageItem } from './write-item.ts';

export interface ApplyOptions extends PlanOptions {
  links: SkillLinks;
  onProgress?: (progress: Progress) => void;
}

/** Loads the install record, and adds each pending item that an interrupted sync wrote completely. */
export function recoverInstallRecord(home: Home, { readOnly = false } = {}): InstallRecord {
  const installed = loadInstallRecord(home);
  if (!readOnly) recoverStaging(home, [...installed.pending.values()].map(getInstallRoot));
  for (const [installPath, item] of installed.pending) {
    if (matchesVersion(inspectInstallPath(home, item, installed.items.get(installPath)), item))
      installed.items.set(installPath, item);
  }
  return installed;
}

/** Executes `steps` and returns them with their final actions. A failed step does not stop the others. */
export async function applySync(
  home: Home,
  steps: Step[],
  { items, pending: interrupted }: InstallRecord,
  options: ApplyOptions,
): Promise<Step[]> {
  if (interrupted.size === 0 && steps.every((step) => hasLocalChanges(step) || step.action === 'held')) return steps;
  const staging = new Staging(home);
  const results: Step[] = [];
  const applySteps = async (batch: Step[]): Promise<void> => {
    for (const step of batch) {
      results.push(applyStep(home, step, items, staging, options.links));
      if (results.length % 100 !== 0) continue;
      options.onProgress?.({ phase: 'installing', done: results.length, total: steps.length });
      await yieldToEventLoop();
    }
  };
  try {
    await applySteps(steps.filter(({ expected }) => !expected));
    // On a case-insensitive file system, a removal can free the install path of a renamed item.
    const replanStep = (step: Step): Step =>
      results.length > 0 && !step.recorded && !isWrite(step) ? planStep(home, step, options) : step;
    const remaining = steps.filter(({ expected }) => expected).map(replanStep);
    const pending = new Map(remaining.filter(isWrite).map((step) => [step.installPath, createRecord(step)]));
    if (pending.size > 0) writeInstallRecord(home, { items, pending });
    await applySteps(remaining);
  } finally {
    staging.clear();
  }
  writeInstallRecord(home, { items, pending: new Map() });
  return results;
}

function applyStep(home: Home, step: Step, items: InstallRecord['items'], staging: Staging, links: SkillLinks): Step {
  const { installPath, action, expected, recorded, actual } = step;
  const item = (expected ?? recorded) as ItemVersion;
  const getSignature = (path: string): string | undefined =>
    isWrite(step)
      ? getStatSignature(tryStat(getInstalledFilePath(home.dir, item, path)))
      : actual?.files.get(path)?.signature;
  try {
    if (action === 'remove' || action === 'forget') links.remove(item);
    if (isWrite(step) || action === 'remove') {
      const commit = stageItem(home, staging, item, expected, actual as ActualState);
      if (!isDeepStrictEqual(inspectInstallPath(home, expected, recorded), actual)) {
        const message = `${installPath} was modified during sync and was not overwritten; run \`lessons sync\` again`;
        throw new LessonsError('changed-meanwhile', message);
      }
      if (action === 'remove' && recorded?.recovered) backUpItem(home, installPath);
      commit();
    }
    if (action === 'return') moveToLocalPath(home, item, step.localPath as string);
    if (['remove', 'forget', 'release', 'return'].includes(action)) items.delete(installPath);
    if (isWrite(step) || ['record', 'adopt'].includes(action)) items.set(installPath, createRecord(step, getSignature));
    return step;
  } catch (error) {
    if (hasCode(error, 'damaged-cache', 'ENOSPC', 'EDQUOT')) throw error;
    return { ...step, action: 'failed', error };
  }
}

function createRecord(step: Step, getSignature?: (path: string) => string | undefined): InstalledItem {
  const { action, recorded } = step;
  const { registry, type, id, digest, files, includedFrom } = step.expected as RegistryItem;
  const adopted = action === 'adopt' || (action !== 'create' && recorded?.adopted);
  return {
    registry,
    type,
    id,
    digest,
    files: files.map((file) => Object.assign({}, file, { signature: getSignature?.(file.path) })),
    ...(includedFrom && { includedFrom }),
    ...(adopted && { adopted }),
    ...(recorded?.contributed && { contributed: true }),
    ...(action !== 'create' && recorded?.recovered && { recovered: true }),
  };
}
