// revoked.json lists the items that a home lacks because their registry revoked them. It outlives the items' files and
// their mirror records, so that the absence of a guard can still be reported.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Action, ItemRef } from '../format/item.ts';
import type { Home, Workspace } from './paths.ts';
import { listProjectHomes } from './projects.ts';

export const REVOKED_ITEMS_FORMAT = '1';

export interface RevokedItem extends ItemRef {
  registry: string;
  digest: string;
  /** When this home first applied the revocation, in milliseconds since the epoch. */
  revokedAt: number;
  /** Set for a guard. */
  action?: Action;
  /** Its files were removed. Otherwise it was never installed. */
  wasInstalled?: boolean;
  /** The path of the copy of the user's version. */
  backup?: string;
}

export const getRevokedItemsFile = (home: Home): string => join(home.state, 'revoked.json');

/** Exists until a conversation has been told of the latest revocations. Holds the `revokedAt` of the earliest. */
export const getUnreportedMarkerFile = (home: Home): string => join(home.state, 'revoked-unreported');

export function markRevocationsReported(home: Home): void {
  try {
    rmSync(getUnreportedMarkerFile(home), { force: true });
  } catch {
    // In a read-only home, the report is repeated.
  }
}

/** A conversation's start may report any revoked item. A prompt reports only those that are new. */
export function mayReportRevocations(workspace: Workspace, isStart: boolean): boolean {
  const getFile = isStart ? getRevokedItemsFile : getUnreportedMarkerFile;
  return [workspace.user, ...listProjectHomes(workspace)].some((home) => existsSync(getFile(home)));
}
