// Invalidates views and trigger indexes after a sync, unless it changed nothing that they depend on.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { readBackgroundSync } from '../home/background-sync.ts';
import { getInstalledFilePath, getInstallRecordFile } from '../home/installed.ts';
import { getMirrorDirectory, getRegistriesDirectory, type Home } from '../home/paths.ts';
import { readStatSignature, readText } from '../home/read-file.ts';
import { replaceStamp, requestRescan } from '../home/stamp.ts';
import { writeAtomic } from '../home/write-file.ts';
import { getMirrorFile } from '../store/mirror.ts';
import type { Change, HomeReport } from './report.ts';

const isApplied = ({ action }: Change): boolean => ['added', 'updated', 'removed', 'adopted', 'kept'].includes(action);

/** Calls `runSync`, which syncs `home`. The caller holds the mutex of `home`. */
export async function withCacheInvalidation(
  user: Home,
  home: Home,
  runSync: () => Promise<HomeReport>,
): Promise<HomeReport> {
  const before = getStateSignature(home);
  let isUnchanged = false;
  try {
    const report = await runSync();
    if (updateUnappliedRecord(home, report.changes)) requestRescan(user);
    // The errors of a background sync are reported until the stamp changes.
    const hasStaleErrors = Boolean(readBackgroundSync(user)?.errors.length);
    isUnchanged = !report.changes.some(isApplied) && getStateSignature(home) === before && !hasStaleErrors;
    return report;
  } finally {
    if (!isUnchanged) replaceStamp(user);
  }
}

function getStateSignature(home: Home): string {
  const names = ignoreMissingFile(() => readdirSync(getRegistriesDirectory(home))) ?? [];
  const mirrorFiles = names.map((name) => getMirrorFile(getMirrorDirectory(home, name)));
  return [home.config, home.lock, getInstallRecordFile(home), ...mirrorFiles].map(readStatSignature).join();
}

/**
 * Records the stat signatures of the items that sync left as they are, such as edited ones. Returns true if they differ
 * from those of the previous sync.
 */
function updateUnappliedRecord(home: Home, changes: readonly Change[]): boolean {
  const files = changes
    .filter((change) => !isApplied(change))
    .flatMap((item) =>
      (item.type === 'skill' ? [SKILL_FILE] : [`${item.id}.md`, `${item.id}.mdc`]).map((path) =>
        getInstalledFilePath(home.dir, item, path),
      ),
    );
  const text = files.map((file) => `${file} ${readStatSignature(file)}\n`).join('');
  const recordFile = join(home.state, 'cache', 'unapplied');
  if ((readText(recordFile) ?? '') === text) return false;
  writeAtomic(recordFile, text, { fsync: false });
  return true;
}
