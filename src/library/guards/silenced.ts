// Finds the guards that do not deny because of the state of this machine, for `status` and `doctor`.
import { existsSync } from 'node:fs';
import { formatExactPattern } from '../../format/ids.ts';
import type { Action } from '../../format/item.ts';
import { getMainFile } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import { quoteShellArgument } from '../../format/shell-quote.ts';
import { readConfig } from '../../home/config.ts';
import { getHeldKey, readHeldChanges } from '../../home/held.ts';
import { getInstalledFilePath } from '../../home/installed.ts';
import { readLock } from '../../home/lock.ts';
import type { Home, Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import { explainSettings } from '../../home/settings.ts';
import type { LibraryEntry } from '../library.ts';
import type { RegistryItem } from '../registries/registry.ts';
import { selectItems } from '../registries/select.ts';
import {
  describeRevokedItem,
  findRevocationReason,
  isAbsentGuard,
  listRevokedItems,
} from '../revocations/revoked-items.ts';
import { findUncoveredGuards, getEnforcedGuards, getQualifiedId, isGuard, isGuardCovered } from './coverage.ts';

export interface SilencedGuard {
  id: string;
  /** The registry's name, or `user` or `project`. */
  source: string;
  /** The action that the guard would have. */
  action: Action;
  cause: 'archived' | 'excluded' | 'not-installed' | 'edited' | 'shadowed' | 'disabled' | 'revoked';
  message: string;
  remedy: string;
}

type Explanation = [cause: SilencedGuard['cause'], reason: string, remedy: string];
type DeclaredEntry = LibraryEntry & { isArchived?: boolean };

/** A guard that another guard covers is not silenced. `lessons` comes from `withAllLessons`. */
export function findSilencedGuards(workspace: Workspace, lessons: LibraryEntry[]): SilencedGuard[] {
  const enforced = getEnforcedGuards(lessons.filter(({ path }) => path !== null));
  const enforcedPaths = new Set(enforced.map(({ path }) => path));
  // A held version has never been in force, and is reported as held.
  const held = readHeldChanges(workspace.user);
  const isHeld = ({ item: { type, id }, source, path, origin }: LibraryEntry): boolean => {
    const change = path === null && origin.home === 'user' && held.get(getHeldKey({ registry: source, type, id }));
    return change ? !change.isBlocked : false;
  };
  const guards = lessons
    .filter((entry) => !isHeld(entry))
    .map(readDeclaredEntry)
    .filter((entry) => isGuard(entry.item) && (entry.path || !findRevocationReason(workspace, entry)));
  const uncovered = new Set(findUncoveredGuards(guards, enforced));
  const disabled = explainDisabled(workspace);
  const silenced = guards.flatMap((guard): SilencedGuard[] => {
    const explanation = uncovered.has(guard)
      ? explainUncovered(guard, lessons, workspace)
      : enforcedPaths.has(guard.path) && disabled;
    if (!explanation) return [];
    const [cause, reason, remedy] = explanation;
    const message = `The guard ${getQualifiedId(guard)} is silenced: ${reason}.`;
    return [{ id: guard.item.id, source: guard.source, action: guard.item.action, cause, message, remedy }];
  });
  return [...silenced, ...listRevokedGuards(workspace)];
}

/** Several homes, or several versions, of one guard give one entry. */
function listRevokedGuards(workspace: Workspace): SilencedGuard[] {
  const remedy = "If you still need it, ask the registry's maintainers, or write your own with `lessons add`.";
  const guards = listRevokedItems(workspace)
    .filter(isAbsentGuard)
    .map((item): SilencedGuard => {
      const { id, registry: source, action } = item;
      return { id, source, action: action as Action, cause: 'revoked', message: describeRevokedItem(item), remedy };
    });
  return [...new Map(guards.map((guard) => [`${guard.source}:${guard.id}`, guard])).values()];
}

/** Returns `entry` as it would be after `restore`. A registry's own status stays. */
function readDeclaredEntry(entry: LibraryEntry): DeclaredEntry {
  const { item, origin } = entry;
  const isArchived = item.status === 'archived' && !origin.edited;
  if (!(item.match.calls || item.match.finish) || !isArchived) return entry;
  const file = readItem({ type: 'lesson', id: item.id, main: getMainFile(item).path }, entry.readMarkdown());
  const declared = file.item ?? item;
  const isLocalArchive = origin.registry === null;
  const status = isLocalArchive ? String(file.frontmatter?.data.archivedFrom ?? 'active') : declared.status;
  return { ...entry, item: { ...item, action: declared.action, status }, isArchived };
}

function explainDisabled(workspace: Workspace): Explanation | undefined {
  const setting = explainSettings(workspace).find(({ name }) => name === 'enabled');
  if (setting?.value !== false) return undefined;
  return setting.from === 'environment'
    ? ['disabled', `the variable ${setting.variable} is false`, `Unset ${setting.variable}.`]
    : ['disabled', 'the setting `enabled` is false', 'Run `lessons config set enabled true`.'];
}

function explainUncovered(
  guard: DeclaredEntry,
  lessons: LibraryEntry[],
  workspace: Workspace,
): Explanation | undefined {
  const { item, origin, path } = guard;
  const argument = quoteShellArgument(getQualifiedId(guard));
  if (guard.isArchived) return ['archived', 'it is archived', `Run \`lessons restore ${argument}\`.`];
  const installed = lessons.filter((other) => other.item.id === item.id && other.path !== null);
  if (path !== null) {
    const shadowingPath = installed.find((other) => other.path !== path)?.path ?? 'another lesson';
    return ['shadowed', `${shadowingPath} shadows it`, `Rename or delete ${shadowingPath}.`];
  }
  const edited = installed.find(
    (other) => other.origin.registry === origin.registry && other.origin.home === origin.home,
  );
  const home = listProjectHomes(workspace).find(({ dir }) => dir === origin.installedIn) ?? workspace[origin.home];
  if (!edited && isRemovedFromLock(guard, home as Home)) return undefined;
  if (!edited) return explainUninstalled(guard, lessons, home as Home);
  // An installed file that covers the registry's version is shadowed, and is reported itself.
  if (isGuardCovered(item, [edited.item])) return undefined;
  const remedy = `See \`lessons diff ${argument}\`, then run \`lessons reset ${argument}\`.`;
  return ['edited', `${edited.path} is weaker than the registry's version`, remedy];
}

/** True if git has replaced a project's lock with that of another commit, which no longer lists the guard. */
function isRemovedFromLock({ item, origin, source }: LibraryEntry, home: Home): boolean {
  try {
    const locked = home.scope === 'project' ? readLock(home).get(source) : undefined;
    return locked !== undefined && locked.commit !== origin.commit && !Object.hasOwn(locked.lessons, item.id);
  } catch {
    // The view reports an unreadable lock.
    return false;
  }
}

function explainUninstalled({ item, source }: LibraryEntry, lessons: LibraryEntry[], home: Home): Explanation {
  const subscription = readConfig(home).registries?.find(({ name }) => name === source);
  const items = lessons.filter((other) => other.source === source).map((other) => other.item as RegistryItem);
  const command = home.scope === 'project' ? 'lessons sync --project' : 'lessons sync';
  if (subscription && !selectItems({ subscription, items }).includes(item)) {
    const remedy = `Run \`${command} --name ${quoteShellArgument(source)} --include ${quoteShellArgument(formatExactPattern(item))}\`.`;
    return ['excluded', `the subscription's \`only\` or \`except\` excludes it`, remedy];
  }
  const file = getInstalledFilePath(home.dir, { ...item, registry: source }, getMainFile(item).path);
  if (!existsSync(file)) return ['not-installed', 'it is not installed', `Run \`${command}\`.`];
  const argument = quoteShellArgument(`${source}:${item.id}`);
  return ['edited', `${file} is not a readable copy of it`, `Run \`lessons reset ${argument}\`.`];
}
