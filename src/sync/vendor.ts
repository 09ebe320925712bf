// In a vendored project, git also writes the synced items: a clone or a pull brings files that no sync here installed.
import { LessonsError } from '../format/errors.ts';
import { readConfig } from '../home/config.ts';
import { getInstallPath, type InstallRecord } from '../home/installed.ts';
import type { LockedRegistries } from '../home/lock.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { hasLockedContent, identifyVersion, listLockedItems } from '../store/install-record.ts';

/** Adds the committed version of each locked item to `installed`, so that sync updates or removes it like its own. */
export function recordVendoredItems(project: Home, lock: LockedRegistries, installed: InstallRecord): void {
  const getKey = ({ registry, type, id }: { registry: string; type: string; id: string }): string =>
    `${registry}:${type}:${id}`;
  const digests = new Map([...installed.items.values()].map((item) => [getKey(item), item.digest]));
  for (const [registry, locked] of lock) {
    for (const item of listLockedItems(locked).map((entry) => ({ registry, ...entry }))) {
      const recordedDigest = digests.get(getKey(item));
      if (recordedDigest === item.digest || (recordedDigest && !hasLockedContent(project, item))) continue;
      const version = identifyVersion(project, item, undefined);
      if (!version) continue;
      installed.items.set(getInstallPath(version), version);
      installed.isRebuilt = true;
    }
  }
}

/** Throws if `vendor` is set with an option that contradicts it, or if an agent would end the vendoring of a guard. */
export async function assertVendorChangeAllowed(
  workspace: Workspace,
  { vendor, project, frozen, unattended }: Partial<Record<'vendor' | 'project' | 'frozen' | 'unattended', boolean>>,
): Promise<void> {
  if (vendor === undefined) return;
  const flag = vendor ? '--vendor' : '--no-vendor';
  if (!project) throw new LessonsError('usage', `${flag} needs --project`);
  if (frozen || unattended)
    throw new LessonsError('usage', `${flag} cannot be combined with ${frozen ? '--frozen' : '--unattended'}`);
  if (vendor || !workspace.project || !readConfig(workspace.project).vendor) return;
  const { assertGuardsPreserved, removeProjectLessons } = await import('../library/guards/agent-check.ts');
  await assertGuardsPreserved(workspace, removeProjectLessons);
}
