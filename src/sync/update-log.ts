// updates.jsonl records what each sync changed in a home, one line per registry.
import { join } from 'node:path';
import type { ItemRef } from '../format/item.ts';
import { quoteShellArgument } from '../format/shell-quote.ts';
import { isRunByAgent } from '../home/agent.ts';
import type { Subscription } from '../home/config.ts';
import { getHeldKey, type HeldChanges } from '../home/held.ts';
import { appendToLog, readLog } from '../home/log-file.ts';
import type { Home } from '../home/paths.ts';
import { tryStat } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import type { Registry } from '../library/registries/registry.ts';
import { parseSubscriptionSource } from '../library/registries/subscription.ts';
import type { HomeReport } from './report.ts';
import type { SyncState } from './resolve-sync-state.ts';

const LOGGED_ACTIONS = ['added', 'updated', 'removed'] as const;
const MAX_LOG_BYTES = 4 * 1024 * 1024;

export interface UpdateLogEntry {
  /** ISO 8601. */
  time: string;
  home: Home['scope'];
  registry: string;
  /** Null if the source has no commits, if the subscription ended, and for revocations. */
  commit: string | null;
  unattended: boolean;
  byAgent: boolean;
  changes: (ItemRef & { action: (typeof LOGGED_ACTIONS)[number] | 'revoked'; reason?: string })[];
  /** The command that goes back, or null if there is no earlier commit. */
  undo: string | null;
}

interface StoredEntry extends UpdateLogEntry {
  /** The command that pins the last commit of which nothing was held. It is the `undo` of the next entry. */
  checkpoint: string | null;
}

const getLogFile = (home: Home): string => join(home.state, 'updates.jsonl');
const readEntries = (home: Home): StoredEntry[] => readLog<StoredEntry>(getLogFile(home)).filter(isValidEntry);

function isValidEntry({ time, registry, commit, undo, changes }: StoredEntry): boolean {
  if (!Array.isArray(changes)) return false;
  const changeTexts = changes.flatMap((change) => [change?.action, change?.id, change?.reason ?? '']);
  return [time, registry, commit ?? '', undo ?? '', ...changeTexts].every((text) => typeof text === 'string');
}

/** Returns the entries in which an item changed, oldest first. */
export function readUpdateLog(home: Home): UpdateLogEntry[] {
  return readEntries(home)
    .filter(({ changes }) => changes.length > 0)
    .map(({ checkpoint: _, ...entry }) => entry);
}

interface SyncResult {
  report: HomeReport;
  held: HeldChanges;
  previouslyHeld: HeldChanges;
  unattended: boolean;
}

/** A sync that only starts to hold a change is recorded too, because it moves the lock past the checkpoint. */
export function appendToUpdateLog(home: Home, state: SyncState, result: SyncResult): void {
  const { report, held, previouslyHeld, unattended } = result;
  const arrivals = report.changes.filter(({ action }) => LOGGED_ACTIONS.some((logged) => logged === action));
  const newlyHeld = [...held.values()].filter((change) => !previouslyHeld.has(getHeldKey(change)));
  const names = new Set([...arrivals, ...newlyHeld].map(({ registry }) => registry));
  if (names.size === 0) return;
  const [file, entries] = [getLogFile(home), readEntries(home)];
  if ((tryStat(file)?.size ?? 0) > MAX_LOG_BYTES) {
    const lines = entries.slice(Math.ceil(entries.length / 2)).map((entry) => JSON.stringify(entry));
    writeAtomic(file, lines.join('\n'));
  }
  for (const name of names) {
    const registry = state.selections.find((selection) => selection.registry.subscription.name === name)?.registry;
    const commit = report.registries.find((other) => other.name === name)?.commit ?? null;
    const locked = state.lock.get(name);
    const hasHistory = registry !== undefined && hasGitHistory(registry);
    const current = hasHistory ? formatPinCommand(home, registry.subscription, commit) : null;
    const previous = !locked
      ? `lessons registry remove ${name}${formatScopeFlag(home)}`
      : (entries.findLast((entry) => entry.registry === name)?.checkpoint ??
        (hasHistory ? formatPinCommand(home, { ...locked, name }, locked.commit) : null));
    const hasHeldChanges = [...held.values()].some((change) => change.registry === name && !change.isBlocked);
    const changes = arrivals
      .filter((change) => change.registry === name)
      .map(({ action, type, id }) => ({ action, type, id }));
    appendToLog(file, {
      ...{ time: new Date().toISOString(), home: home.scope, registry: name, commit },
      ...{ unattended, byAgent: !unattended && isRunByAgent(), changes },
      undo: previous === current ? null : previous,
      checkpoint: !registry ? null : hasHeldChanges ? previous : current,
    });
  }
}

/** Revocations have their own entry, because going back to an earlier commit does not undo them. */
export function appendRevocationsToLog(
  home: Home,
  registry: string,
  items: (ItemRef & { reason: string })[],
  unattended: boolean,
): void {
  const checkpoint = readEntries(home).findLast((entry) => entry.registry === registry)?.checkpoint ?? null;
  const changes = items.map(({ type, id, reason }) => ({ action: 'revoked' as const, type, id, reason }));
  appendToLog(getLogFile(home), {
    ...{ time: new Date().toISOString(), home: home.scope, registry, commit: null },
    ...{ unattended, byAgent: !unattended && isRunByAgent(), changes, undo: null, checkpoint },
  } satisfies StoredEntry);
}

/** A static build names the commit that it was built from, but cannot serve another. */
const hasGitHistory = ({ mirror }: Registry): boolean =>
  mirror !== undefined && (mirror.revision === undefined || mirror.revision === mirror.commit);

const formatScopeFlag = ({ scope }: Home): string => (scope === 'project' ? ' --project' : '');

function formatPinCommand(home: Home, subscription: Subscription, commit: string | null): string | null {
  const source = parseSubscriptionSource(subscription, home);
  if (!source || !commit) return null;
  const address = source.ref ? source.text.replace(/#[^#]*$/, '') : source.text;
  const path = subscription.path ? ` --path ${quoteShellArgument(subscription.path)}` : '';
  return `lessons sync ${quoteShellArgument(`${address}#${commit}`)}${path} --name ${subscription.name}${formatScopeFlag(home)}`;
}
