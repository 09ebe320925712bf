import type { Diagnostic } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { getStampFile } from '../home/stamp.ts';
import { isTrusted } from '../home/trust.ts';
import type { Mirror } from '../store/mirror.ts';
import { SummaryLoader } from './bucket-summary.ts';
import { findGuardErrors } from './guards/errors.ts';
import { resolveInstalledPaths } from './installed-directories.ts';
import { getInstalledMainFile } from './library.ts';
import { loadSources, type SourceState, toViewSource } from './loaded-source.ts';
import { LocalItemSnapshot, scanRoot } from './local-items.ts';
import { applyPrecedence, type PrecedenceEntry } from './precedence.ts';
import { reportRevokedGuards } from './revocations/locked-items.ts';
import { createScanContext, listRoots } from './roots.ts';
import { getHomeOrigin, loadSyncedState } from './synced-state.ts';
import { type GuardError, getViewFormat, type Origin, type View } from './view.ts';

export interface LocalMirror {
  dir: string;
  mirror: Mirror;
}

/** Indexes `snapshot` in place. `name` identifies its mirror among those of `home`. */
type LocalMirrorUpdater = (home: Home, name: string, snapshot: LocalItemSnapshot) => Promise<LocalMirror>;

export async function buildView(workspace: Workspace, updateLocalMirror: LocalMirrorUpdater): Promise<View> {
  const context = createScanContext(workspace);
  const { tracker, problems } = context;
  const loadLocalSource = async (home: Home, name: string, snapshot: LocalItemSnapshot, origin: Origin) => {
    if (snapshot.files.size === 0) return [];
    const { dir, mirror } = await updateLocalMirror(home, name, snapshot);
    problems.push(...mirror.buckets.flatMap(({ unreadable }) => unreadable.map(({ error }) => error)));
    const buckets = mirror.buckets.map((bucket) => ({ ...bucket, hidden: [], archived: [], uninstalled: [] }));
    return [{ origin, dir, buckets }];
  };

  tracker.track(getStampFile(workspace.user));
  const guardErrors: GuardError[] = [];
  const localSources: SourceState[] = [];
  const syncedSources: SourceState[] = [];
  const summaryLoader = new SummaryLoader(workspace);
  const synced = loadSyncedState(workspace, summaryLoader);
  problems.push(...synced.problems);
  const syncedPaths = [...resolveInstalledPaths(synced.directories), ...synced.revokedFiles.map(({ path }) => path)];
  guardErrors.push(...reportRevokedGuards(synced.revokedFiles));
  for (const { home, level, registries } of synced.homes) {
    const homeContext = isTrusted(home) ? context : { ...context, boundary: home.root };
    const visitedPaths = new Set(syncedPaths);
    const earlierProblemCount = problems.length;
    const roots = await listRoots(home, homeContext);
    // A directory of the setting `dirs` that cannot be resolved may hold guards.
    if (home.scope === 'user') guardErrors.push(...problems.slice(earlierProblemCount).map((error) => ({ error })));
    for (const root of roots) {
      const origin: Origin = { ...getHomeOrigin(home, level), registry: null, location: root.dir, commit: null };
      const problemCount = problems.length;
      const snapshot = scanRoot(root, homeContext, visitedPaths);
      // A lessons directory that cannot be listed may hold guards.
      if (root.lessons === 'all') guardErrors.push(...problems.slice(problemCount).map((error) => ({ error })));
      localSources.push(...(await loadLocalSource(home, root.dir, snapshot, origin)));
    }

    for (const { name, mirrored, editedFiles, editedOrigin } of registries) {
      const [edited, held] = [new LocalItemSnapshot(home.dir), new LocalItemSnapshot(home.dir)];
      for (const item of editedFiles) {
        const stats = tracker.track(item.file);
        if (stats) (item.isHeld ? held : edited).add(item, item.file, stats);
      }
      // The version that stays while its change is held is no edit, and is not from the mirror's commit.
      const heldOrigin: Origin = { ...editedOrigin, edited: undefined, commit: null };
      syncedSources.push(
        ...(await loadLocalSource(home, name, edited, editedOrigin)),
        ...(await loadLocalSource(home, `${name} held`, held, heldOrigin)),
        ...(mirrored ? [mirrored] : []),
      );
    }
  }

  const loadedSources = loadSources([...localSources, ...syncedSources], summaryLoader);
  summaryLoader.pruneUnused();
  const entries = loadedSources.flatMap(({ bucketEntries }) => bucketEntries.flat());
  applyPrecedence(entries);
  const sources = loadedSources.map(toViewSource);
  return {
    format: getViewFormat(workspace),
    key: computeSha256(JSON.stringify(sources)),
    // For a path in both lists, the earlier signature is kept.
    dependencies: [...new Map([...tracker.listDependencies(), ...synced.dependencies])],
    sources,
    problems: [...problems, ...entries.flatMap(listItemErrors)],
    guardErrors: [...guardErrors, ...findGuardErrors(loadedSources)],
    locks: synced.locks,
  };
}

/** Returns the errors of a partially loaded item that is in use, each with the local path of its file. */
function listItemErrors({ item, origin, installed, hidden }: PrecedenceEntry): Diagnostic[] {
  if (!item.errors || !installed || hidden) return [];
  return item.errors.map((error) => ({ ...error, file: getInstalledMainFile(item, origin) ?? error.file }));
}
