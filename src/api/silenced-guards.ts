import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { withAllLessons } from '../library/guards/coverage.ts';
import { findSilencedGuards, type SilencedGuard } from '../library/guards/silenced.ts';

export type { SilencedGuard };

/** Lists the silenced guards of the user and of the current project. */
export function listSilencedGuards(options: WorkspaceOptions = {}): Promise<SilencedGuard[]> {
  const workspace = resolveWorkspace(options);
  return withAllLessons(workspace, (lessons) => findSilencedGuards(workspace, lessons));
}
