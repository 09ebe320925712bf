// A worktree shares its main checkout's downloads. The git store is shared in place, whereas a mirror is copied, because
// each working tree may lock another commit.
import { constants, cpSync, rmSync } from 'node:fs';
import { readLock } from '../home/lock.ts';
import { getMirrorDirectory, type Home } from '../home/paths.ts';
import { getSharedHome, isTrusted } from '../home/trust.ts';
import { loadInstallRecord } from '../store/install-record.ts';
import { readVerifiedMirror } from '../store/verified-mirror.ts';

/** Copies each mirror of the main checkout that has the commit which `project` locks. The caller holds the mutex. */
export function copyMainMirrors(project: Home): void {
  const main = getSharedHome(project);
  if (main === project || !isTrusted(project)) return;
  for (const [name, { commit }] of readLock(project)) {
    const [source, destination] = [getMirrorDirectory(main, name), getMirrorDirectory(project, name)];
    if (readVerifiedMirror(destination)?.commit === commit || readVerifiedMirror(source)?.commit !== commit) continue;
    rmSync(destination, { recursive: true, force: true });
    cpSync(source, destination, { recursive: true, mode: constants.COPYFILE_FICLONE });
  }
}

/** Returns the digests that `project` or its main checkout has installed, whose code the user has already accepted. */
export function listAcceptedDigests(project: Home): Set<string> {
  const records = [...new Set([project, getSharedHome(project)])].map(loadInstallRecord);
  return new Set(records.flatMap(({ items }) => [...items.values()].map(({ digest }) => digest)));
}
