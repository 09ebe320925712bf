// `setup` without `--project`: the hosts' user-level files.
import { sync } from '../../api/index.ts';
import { resolveWorkspace } from '../../home/paths.ts';
import { tryStat } from '../../home/read-file.ts';
import { deleteSetupTime, recordSetupTime } from '../../home/setup-time.ts';
import { assertGuardsPreserved, removeAllLessons } from '../../library/guards/agent-check.ts';
import type { Host } from '../host.ts';
import { getLauncher } from './launcher.ts';
import { type HostSetup, mayBeConfigured, setUpHost } from './setup.ts';

export interface UserSetup {
  hosts: HostSetup[];
  hasSynced: boolean;
  /** The skills could not be linked for a host that needs links. */
  hasLinkFailure: boolean;
  /** The hooks start a copy of `lessons` that npx may delete. */
  isInNpxCache: boolean;
}

export async function setUpUser(hosts: Host[], allHosts: Host[]): Promise<UserSetup> {
  const { user } = resolveWorkspace();
  const launcher = getLauncher();
  const isFirstSetup = !allHosts.some(mayBeConfigured);
  const setups = hosts.map((host) => setUpHost(host, launcher, allHosts));
  const changedHosts = hosts.filter((_, index) => setups[index]?.status === 'changed');
  if (isFirstSetup && changedHosts.length > 0) recordSetupTime(user, Date.now());
  const hasSynced = tryStat(user.config) !== undefined;
  let hasLinkFailure = false;
  try {
    // Sync links skills into a host's directory only once that directory exists.
    if (hasSynced && changedHosts.some((host) => host.needsSkillLinks)) await sync({ unattended: true, offline: true });
  } catch {
    hasLinkFailure = true;
  }
  return { hosts: setups, hasSynced, hasLinkFailure, isInNpxCache: launcher[1].includes('_npx') };
}

export async function removeUserSetup(hosts: Host[], allHosts: Host[]): Promise<HostSetup[]> {
  const workspace = resolveWorkspace();
  if (hosts.some(mayBeConfigured)) await assertGuardsPreserved(workspace, removeAllLessons, { allProjects: true });
  const setups = hosts.map((host) => setUpHost(host, undefined, allHosts));
  if (!allHosts.some(mayBeConfigured)) deleteSetupTime(workspace.user);
  return setups;
}
