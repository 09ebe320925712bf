// Finds the revoked items that a project's lock lists. git can restore their files at any time, without a sync.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { declaresGuard } from '../../format/declares-guard.ts';
import { formatQualifiedId } from '../../format/ids.ts';
import { createRevocationLookup } from '../../format/revocation.ts';
import { getInstallDirectory, type ItemVersion } from '../../home/installed.ts';
import type { LockedRegistries } from '../../home/lock.ts';
import { type Home, isInside, resolveRealPath } from '../../home/paths.ts';
import { tryStat } from '../../home/read-file.ts';
import { isTrusted } from '../../home/trust.ts';
import { hasLockedContent, listLockedItems } from '../../store/install-record.ts';
import type { DependencyTracker } from '../roots.ts';
import type { GuardError } from '../view.ts';
import { readKnownRevocations } from './known-lists.ts';

export interface RevokedFile {
  /** `SOURCE:ID`. */
  key: string;
  /** The real path of a lesson's file or a skill's directory. */
  path: string;
  reason: string;
  /** The root of the project that holds the file. */
  root: string;
  isTrusted: boolean;
}

type LockedItem = Omit<ItemVersion, 'files'>;

/** Returns the revoked entries of `lock`, each with its reason. */
export function listRevokedLockEntries(
  user: Home,
  project: Home,
  lock: LockedRegistries,
): (LockedItem & { reason: string })[] {
  return [...lock].flatMap(([registry, locked]) => {
    const revoked = readKnownRevocations(user, project, locked);
    const findRevocation = createRevocationLookup(revoked);
    return (revoked.length > 0 ? listLockedItems(locked) : []).flatMap((item) => {
      const reason = findRevocation(item)?.reason;
      return reason ? [{ ...item, registry, reason }] : [];
    });
  });
}

/** A skill directory with other content may be the project's own. */
export function listRevokedFiles(
  project: Home,
  item: LockedItem & { reason: string },
  tracker: DependencyTracker,
): RevokedFile[] {
  const directory = join(project.dir, getInstallDirectory(item));
  const paths =
    item.type === 'skill' ? [directory] : ['md', 'mdc'].map((suffix) => join(directory, `${item.id}.${suffix}`));
  for (const path of paths) tracker.trackSignature(path);
  return paths
    .filter(existsSync)
    .map(resolveRealPath)
    .filter((path) => isInside(path, project.root) && (item.type === 'lesson' || hasLockedContent(project, item)))
    .map((path) => ({
      key: formatQualifiedId({ source: item.registry, id: item.id }),
      path,
      reason: item.reason,
      root: project.root,
      isTrusted: isTrusted(project),
    }));
}

/** Reports the guards among `files`, that are in an untrusted project, where no sync records their absence. */
export function reportRevokedGuards(files: readonly RevokedFile[]): GuardError[] {
  return files
    .filter(({ path, isTrusted }) => !isTrusted && tryStat(path)?.isFile() && declaresGuard(readFileSync(path)))
    .map(({ key, path, reason }) => ({
      key,
      error: {
        file: path,
        line: 1,
        rule: 'revoked',
        severity: 'error',
        message: `Its registry revoked it: ${reason}`,
        text: '',
        remedy: 'Run `lessons sync`, and commit the removal.',
      },
    }));
}
