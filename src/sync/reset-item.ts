import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError, toFailure } from '../format/errors.ts';
import { getInstallPath, type InstallRecord, type ItemVersion } from '../home/installed.ts';
import type { Home, Workspace } from '../home/paths.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { type ApplyOptions, applySync } from './apply.ts';
import { backUpItem } from './backup.ts';
import { assertConfined } from './confine.ts';
import { inspectInstallPath } from './inspect.ts';
import { SkillLinks } from './links.ts';
import { hasLocalChanges, planStep } from './steps.ts';

/**
 * Replaces `item` with `expected`, or removes it if `expected` is undefined. Returns the path of the backup, or null if
 * there were no local changes.
 */
export async function resetItem(
  home: Home,
  expected: RegistryItem | undefined,
  installed: InstallRecord,
  item: ItemVersion,
  options: ApplyOptions,
): Promise<string | null> {
  const installPath = getInstallPath(item);
  const recorded = installed.items.get(installPath);
  let step = planStep(home, { installPath, expected, recorded }, options);
  const backup = hasLocalChanges(step) ? backUpItem(home, installPath) : null;
  if (backup) {
    // The backup is complete, so a blocking entry can be deleted. Otherwise the extra files stay.
    if (step.actual?.isBlocked || step.actual?.isLink) rmSync(join(home.dir, installPath), { recursive: true });
    step = { ...step, action: expected ? 'update' : 'remove', actual: inspectInstallPath(home, expected, recorded) };
  }
  const [result] = await applySync(home, [step], installed, options);
  if (result?.action !== 'failed') return backup;
  throw new LessonsError('reset-failed', `${installPath}: ${toFailure(result.error).message}`, { cause: result.error });
}

/** Returns the options for writing only `item`. Throws if a project's path for it leads outside the project. */
export function createApplyOptions(home: Home, item: ItemVersion, { user }: Workspace): ApplyOptions {
  const links = new SkillLinks(home, user);
  if (home.scope === 'project') assertConfined(home, [item], links.dir);
  return { links, subscribed: new Set([item.registry]) };
}
