// The guard check for `config set`. Only `enabled` and `dirs` affect guards; the other settings limit advice.
import { readConfig } from '../../home/config.ts';
import type { Workspace } from '../../home/paths.ts';
import type { Setting } from '../../home/settings.ts';
import { readRootLessons } from '../local-items.ts';
import { createScanContext, resolveConfiguredRoots } from '../roots.ts';
import {
  assertGuardsPreserved,
  createLocalOrigin,
  type LibraryChange,
  parseLessonEntry,
  removeAllLessons,
} from './agent-check.ts';

/** Throws `needs-person` if an agent sets the user's setting `name` to a `value` that weakens a guard. */
export async function assertSettingPreservesGuards(workspace: Workspace, { name, value }: Setting): Promise<void> {
  if (name === 'enabled' && value === false && readConfig(workspace.user).enabled !== false)
    await assertGuardsPreserved(workspace, removeAllLessons, { allProjects: true });
  if (name === 'dirs')
    await assertGuardsPreserved(workspace, planDirectories(workspace, value as string[]), { allProjects: true });
}

/** Replaces the lessons of the configured `dirs` with those of `directories`, which follow all other local lessons. */
function planDirectories(workspace: Workspace, directories: string[]): LibraryChange {
  const { user } = workspace;
  const context = createScanContext(workspace);
  const oldLocations = new Set(resolveConfiguredRoots(readConfig(user).dirs ?? [], context).map(({ dir }) => dir));
  const added = resolveConfiguredRoots(directories, context).flatMap((root) =>
    readRootLessons(root, context, ({ id, main }, bytes) =>
      parseLessonEntry(id, main, bytes, createLocalOrigin(user, root.dir)),
    ),
  );
  return (lessons) => [
    ...lessons.filter(
      ({ origin }) => origin.registry === null && (origin.home === 'project' || !oldLocations.has(origin.location)),
    ),
    ...added,
    ...lessons.filter(({ origin }) => origin.registry !== null),
  ];
}
