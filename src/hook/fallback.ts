// Evaluates a call against the guards' markdown files, when the trigger index or one of its inputs has failed. It needs
// no mirror, lock or installed.json.
import { join, relative, sep } from 'node:path';
import { declaresGuard } from '../format/declares-guard.ts';
import { isFatal } from '../format/diagnostic.ts';
import { toFailure } from '../format/errors.ts';
import { formatQualifiedId } from '../format/ids.ts';
import type { FoundItem } from '../format/layout.ts';
import { readItem } from '../format/read-item.ts';
import { readValidConfig } from '../home/config.ts';
import type { Home, Workspace } from '../home/paths.ts';
import { listProjectHomes, listProjects } from '../home/projects.ts';
import { isTrusted } from '../home/trust.ts';
import { readRootLessons } from '../library/local-items.ts';
import { createStateLoader, getMatchOptions } from '../library/match-candidates.ts';
import { createScanContext, listRoots } from '../library/roots.ts';
import { type MatchInput, matchEntries } from '../match/match.ts';
import type { Observation } from '../match/observation.ts';
import type { Injectable } from '../match/select.ts';
import type { StateLoader } from '../match/state.ts';
import type { HookResponse } from './event.ts';
import { type HookContext, pauseUnevaluatedCall, selectResponse } from './select-response.ts';

export async function respondFromFiles(context: HookContext, observations: Observation[]): Promise<HookResponse> {
  const { workspace } = context;
  const { inputError } = context.hookEvent;
  try {
    const options = getMatchOptions(workspace);
    const guards = await readGuards(workspace, options.loadState);
    if (guards.length === 0) return {};
    const response = selectResponse(context, await matchEntries(guards, observations, options));
    return response.denial || !inputError ? response : pauseUnevaluatedCall(context, inputError);
  } catch (error) {
    return pauseUnevaluatedCall(context, toFailure(error).message);
  }
}

/** Returns the active guards, local and synced, the user's first. Precedence is not applied, so none is shadowed. */
async function readGuards(workspace: Workspace, loadUserState: StateLoader): Promise<MatchInput<Injectable>[]> {
  const context = createScanContext(workspace);
  const visitedPaths = new Set<string>();
  const guards: MatchInput<Injectable>[] = [];
  for (const home of [workspace.user, ...listProjectHomes(workspace)]) {
    const homeContext = isTrusted(home) ? context : { ...context, boundary: home.root };
    // Before the first sync, the library reads a vendored registry's files as local items.
    const registryNames = (isTrusted(home) && readValidConfig(home).registries?.map(({ name }) => name)) || [];
    const level = listProjects(workspace).findIndex((project) => project.home === home || project.main === home);
    const loadState = createStateLoader(workspace, level === -1 ? [] : [level], loadUserState);
    const parseGuard = (found: FoundItem, bytes: Uint8Array): MatchInput<Injectable>[] => {
      if (!declaresGuard(bytes)) return [];
      const { item, body, problems } = readItem(found, bytes);
      if (problems.some(isFatal) || !item || item.action === 'advise' || item.status !== 'active') return [];
      const key = getGuardKey(found, home, registryNames);
      return [{ item, data: { key, source: key, path: found.main, body }, loadState }];
    };
    for (const root of await listRoots(home, homeContext))
      guards.push(...readRootLessons(root, homeContext, parseGuard, visitedPaths));
  }
  return guards;
}

/** Returns the key that the file has in the library, so that a spent pause stays spent. */
function getGuardKey({ id, main }: FoundItem, home: Home, registryNames: string[]): string {
  const [directory = ''] = relative(join(home.dir, 'lessons'), main).split(sep);
  return registryNames.includes(directory)
    ? formatQualifiedId({ source: directory, id: id.slice(directory.length + 1) })
    : formatQualifiedId({ source: home.scope, id });
}
