import { rmSync } from 'node:fs';
import { readConfig } from '../../home/config.ts';
import { readLock } from '../../home/lock.ts';
import { getMirrorDirectory, type Home } from '../../home/paths.ts';
import { commitVerifiedMirror } from '../../store/verified-mirror.ts';
import { fetchRegistry } from './fetch-registry.ts';
import { findLockEntry } from './lock-entries.ts';

/** Rebuilds the mirrors of `home` offline. If that fails, the installed files replace a mirror until the next sync. */
export async function rebuildMirrors(home: Home): Promise<void> {
  const lock = readLock(home);
  for (const subscription of readConfig(home).registries ?? []) {
    const dir = getMirrorDirectory(home, subscription.name);
    rmSync(dir, { recursive: true, force: true });
    const pin = findLockEntry(subscription, lock);
    const { mirror } = await fetchRegistry(home, subscription, { pin, offline: true, rebuild: true });
    if (mirror) commitVerifiedMirror(dir, mirror);
  }
}
