import { hasCode, LessonsError } from '../format/errors.ts';
import type { ItemFile, Triggers, When } from '../format/item.ts';
import { extractBody } from '../format/markdown.ts';
import { createRevokedError } from '../format/revocation.ts';
import { getHeldKey, readHeldChanges } from '../home/held.ts';
import { type Home, resolveWorkspace, type Workspace, type WorkspaceOptions } from '../home/paths.ts';
import type { LibraryEntry } from '../library/library.ts';
import { type Listing, toListing } from '../library/listing.ts';
import { withLibrary } from '../library/open-library.ts';
import { findRevocationReason } from '../library/revocations/revoked-items.ts';
import { loadInstallRecord } from '../store/install-record.ts';

export interface ShownItem extends Listing {
  /** The registry's source, or the directory of local items. */
  location: string;
  /** Another item takes precedence. */
  shadowed: boolean;
  /** Why a change to the item is held. An installed item is shown without that change. */
  held?: string;
  /** The item is in the registry, and no sync has downloaded it yet. */
  incoming?: true;
  /** Why its registry revoked this version. */
  revoked?: string;
  /** Identifies this version in a lock or a revocation. For an edited item, the version that sync installed. */
  digest?: string;
  confidence: number;
  scope: string[];
  when?: When;
  match: Triggers;
  depends: string[];
  /** For a local or edited skill, only SKILL.md. */
  files: ItemFile[];
  body: string;
}

export interface ShowOptions extends WorkspaceOptions {
  /** Never fetches, and does not return a version that is held or revoked. */
  acceptedOnly?: boolean;
}

/**
 * Returns the item for `id`, which is `SOURCE:ID`, an id or an unambiguous suffix of an id. An id that is unknown on
 * this machine is looked up at the registries' newest commits.
 */
export async function showItem(id: string, options: ShowOptions = {}): Promise<ShownItem> {
  const workspace = resolveWorkspace(options);
  try {
    const item = await withLibrary(options, (library) => toShownItem(library.findEntry(id), workspace));
    if (options.acceptedOnly && item.revoked) throw createRevokedError(item, item.revoked);
    if (!options.acceptedOnly || item.installed || !item.held) return item;
    throw new LessonsError('held', `${item.source}:${item.id} is held until the user has reviewed it`);
  } catch (error) {
    if (options.acceptedOnly || !hasCode(error, 'unknown-id')) throw error;
    const entry = await (await import('../sync/find-incoming.ts')).findIncomingEntry(workspace, id);
    if (!entry) throw error;
    return { ...toShownItem(entry, workspace), incoming: true };
  }
}

function getSyncedDigest(home: Home, { item, origin }: LibraryEntry): string | undefined {
  if (!origin.edited) return item.digest;
  return [...loadInstallRecord(home).items.values()].find(
    ({ registry, type, id }) => registry === origin.registry && type === item.type && id === item.id,
  )?.digest;
}

function toShownItem(entry: LibraryEntry, workspace: Workspace): ShownItem {
  const { type, id, confidence, scope, when, match, depends = [], files } = entry.item;
  const { location, registry } = entry.origin;
  const home = registry && workspace[entry.origin.home];
  const change = home ? readHeldChanges(home).get(getHeldKey({ registry, type, id })) : undefined;
  const revoked = findRevocationReason(workspace, entry);
  return {
    ...toListing(entry),
    location,
    // The library hides a held or revoked version in the way that it hides a shadowed item.
    shadowed: entry.shadowed && !((change || revoked) && entry.path === null),
    ...(revoked && { revoked }),
    ...(home && { digest: getSyncedDigest(home, entry) }),
    ...(change && { held: change.reason }),
    ...{ confidence, scope, when, match, depends, files },
    body: extractBody(entry.readMarkdown()),
  };
}
