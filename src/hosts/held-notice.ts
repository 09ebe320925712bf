// Tells the user about the changes that unattended syncs have held.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatList } from '../format/format-list.ts';
import { formatQualifiedId } from '../format/ids.ts';
import { getHeldKey, type HeldChange, readHeldChanges } from '../home/held.ts';
import type { Home } from '../home/paths.ts';
import { readText } from '../home/read-file.ts';
import { toSingleLine } from '../match/frame.ts';

const MAX_LISTED_IDS = 5;

export const HELD_REMEDY = 'Read them with `lessons diff`, and run `lessons sync` to install.';

export function listHeldChanges(user: Home): HeldChange[] {
  return [...readHeldChanges(user).values()].filter(({ isBlocked }) => !isBlocked);
}

export function describeHeldChanges(changes: readonly HeldChange[]): string {
  const ids = changes.map(({ registry, id }) => toSingleLine(formatQualifiedId({ source: registry, id }), 200));
  return `Updates held for your review: ${formatList(ids, MAX_LISTED_IDS)}.`;
}

/** Returns one line for the held changes that no earlier call returned, or undefined if there are none. */
export function takeHeldNotice(user: Home): string | undefined {
  const changes = listHeldChanges(user);
  if (changes.length === 0) return undefined;
  const file = join(user.state, 'held-announced');
  const getVersionKey = (change: HeldChange): string =>
    `${getHeldKey(change)} ${change.installed?.digest} ${change.digest}`;
  const announced = new Set(readText(file)?.split('\n'));
  const unannounced = changes.filter((change) => !announced.has(getVersionKey(change)));
  if (unannounced.length === 0) return undefined;
  try {
    writeFileSync(file, changes.map(getVersionKey).join('\n'));
  } catch {
    // The next conversation repeats the notice.
  }
  return `lessons: ${describeHeldChanges(unannounced)} ${HELD_REMEDY}`;
}
