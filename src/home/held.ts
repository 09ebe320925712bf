// held.json lists the incoming changes that the user has not accepted. A mirror and a user's lock already have those
// versions, so every command that installs from a mirror consults this file.
import { join } from 'node:path';
import type { ItemRef } from '../format/item.ts';
import type { ItemVersion } from './installed.ts';
import type { Home } from './paths.ts';
import { readCache } from './read-file.ts';

type SyncedRef = ItemRef & { registry: string };

export interface HeldChange extends SyncedRef {
  /** The incoming version, or null for a removal. */
  digest: string | null;
  reason: string;
  /** A sync would not install it either, because the item is edited, archived or clashes. */
  isBlocked?: true;
  /** The version that stays in force. Neither the lock nor the mirror has it, should installed.json be lost. */
  installed?: ItemVersion;
}

/** By `getHeldKey`. */
export type HeldChanges = Map<string, HeldChange>;

const FORMAT = '1';

export const getHeldFile = (home: Home): string => join(home.state, 'held.json');
export const getHeldKey = ({ registry, type, id }: SyncedRef): string => `${registry}:${type}:${id}`;

function isValidChange(change: HeldChange | null): boolean {
  const { registry, type, id, digest, installed } = change ?? {};
  return [registry, type, id, digest ?? '', installed?.digest ?? ''].every((text) => typeof text === 'string');
}

const readStoredChanges = (home: Home): HeldChange[] | undefined =>
  readCache<{ format: string; changes: HeldChange[] }>(getHeldFile(home), FORMAT)?.changes;

/** False if held.json is missing or damaged, so that a change that it does not list may still be unreviewed. */
export function isHeldListComplete(home: Home): boolean {
  const changes = readStoredChanges(home);
  return Array.isArray(changes) && changes.every(isValidChange);
}

export function readHeldChanges(home: Home): HeldChanges {
  const changes = readStoredChanges(home);
  const validChanges = Array.isArray(changes) ? changes.filter(isValidChange) : [];
  return new Map(validChanges.map((change) => [getHeldKey(change), change]));
}

/** An empty list is written too, because a missing file means that the list is unknown. The caller holds the mutex. */
export async function writeHeldChanges(home: Home, held: HeldChanges): Promise<void> {
  // Loaded lazily, because hooks only read the file.
  const { writeIfChanged } = await import('./write-file.ts');
  writeIfChanged(getHeldFile(home), JSON.stringify({ format: FORMAT, changes: [...held.values()] }));
}
